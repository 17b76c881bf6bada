// The parts of a reply other than its text and its tool calls.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PlanStep } from "../../../types.ts";
import type { CheckPart, QuestionPart } from "../turns.ts";
import { Icon } from "./icons.tsx";
import { Fields, type OnAnswer } from "./tool.tsx";
import { Fold, LongText } from "./widgets.tsx";

export function Plan({ steps }: { steps: PlanStep[] }): VNode {
  return (
    <ul class="plan" aria-label="Plan">
      {steps.map(({ text, status }, index) => (
        <li key={index} class={status} aria-current={status === "in-progress" && "step"}>
          <label>
            <input type="checkbox" checked={status === "completed"} disabled />
            {text}
          </label>
        </li>
      ))}
    </ul>
  );
}

export function Question({ part, name, onAnswer }: { part: QuestionPart; name: string; onAnswer: OnAnswer }): VNode {
  const { key, question, options, answer } = part;
  const [draft, setDraft] = useState("");
  function submit(event: Event): void {
    event.preventDefault();
    onAnswer(key, { text: draft });
  }
  return (
    <section class={answer ? "question" : "question approval"} aria-label="Question">
      <header>
        <Icon name="chat" />
        <strong role={answer ? undefined : "alert"}>{answer ? `${name} asked` : `${name} asks`}</strong>
      </header>
      <p class="plain">
        <LongText text={question} />
      </p>
      {answer ? (
        <p class="notice">{answer.text ? `You answered: ${answer.text}` : "It got no answer."}</p>
      ) : (
        <form onSubmit={submit}>
          {options.map((option, index) => (
            <button key={index} type="button" onClick={() => onAnswer(key, { text: option })}>
              {option}
            </button>
          ))}
          <input
            aria-label="Your answer"
            placeholder="Your own answer"
            value={draft}
            onInput={(event) => setDraft(event.currentTarget.value)}
          />
          <button type="submit" class="primary" disabled={!draft.trim()}>
            Answer
          </button>
        </form>
      )}
    </section>
  );
}

/** Only the last attempt's output is kept. */
export function Check({ part, hasEnded, output }: { part: CheckPart; hasEnded: boolean; output?: string }): VNode {
  const { command, attempt, passed } = part;
  const state = passed === undefined ? (hasEnded ? "Unfinished" : "Running") : passed ? "Passed" : "Failed";
  const summary = (
    <>
      <Icon name="check" />
      <strong>{attempt > 1 ? `Check, attempt ${attempt}` : "Check"}</strong>
      <code>{command}</code>
      <span class={`badge ${state.toLowerCase()}`}>{state}</span>
    </>
  );
  return (
    <Fold class="tool" summary={summary}>
      <Fields fields={[["command", command]]} />
      {output && <Fields fields={[["output", output]]} />}
    </Fold>
  );
}
