import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { TurnEnd } from "../protocol.ts";
import { answerOf, isWaiting, type Part, type Turn, withoutScript } from "../turns.ts";
import { useOutage } from "./api.ts";
import { ChangesPanel } from "./changes.tsx";
import { CodeDialog } from "./code-dialog.tsx";
import { useShared } from "./context.ts";
import { useNow } from "./hooks.ts";
import { Icon } from "./icons.tsx";
import { Markdown } from "./markdown.tsx";
import { Check, Plan, Question } from "./parts.tsx";
import { type OnAnswer, Tool } from "./tool.tsx";
import { Alert, Avatar, CopyButton, Fold, LongText } from "./widgets.tsx";
import { cost, duration, ENDINGS, relativeTime, TROUBLES, tokens } from "./words.ts";

export function Prompt({ text }: { text: string }): VNode {
  const words = withoutScript(text);
  return (
    <p class="prompt">
      <LongText text={words} /> {words !== text.trim() && <span class="badge scripted">Scripted</span>}
    </p>
  );
}

/** `column` is a turn's place in a comparison. */
export function Byline({ turn, column }: { turn: Turn; column?: number }): VNode {
  const { agent, effort, permission, workspace } = turn.settings;
  const model = turn.end?.model ?? turn.ready?.model ?? turn.settings.model;
  const posture = column === undefined ? [permission, workspace === "copy" && "on a copy"] : [];
  const details = turn.startedAt ? [model, effort, ...posture] : ["from history"];
  return (
    <header class="byline">
      <Avatar agent={agent} column={column} />
      <strong>
        {useShared().nameOf(agent)} {turn.isBest && <span class="badge passed">Best</span>}
      </strong>
      <span>{details.filter((detail) => detail && detail !== "default").join(" · ")}</span>
    </header>
  );
}

function PartView({
  part,
  name,
  end,
  onAnswer,
}: {
  part: Part;
  name: string;
  end?: TurnEnd;
  onAnswer: OnAnswer;
}): VNode {
  return useMemo(() => {
    const hasEnded = Boolean(end);
    switch (part.type) {
      case "tool":
        return <Tool part={part} name={name} hasEnded={hasEnded} onAnswer={onAnswer} />;
      case "question":
        return <Question part={part} name={name} onAnswer={onAnswer} />;
      case "plan":
        return <Plan steps={part.steps} />;
      case "check":
        return (
          <Check
            part={part}
            hasEnded={hasEnded}
            output={end?.check?.attempts === part.attempt ? end.check.output : undefined}
          />
        );
      case "message":
        return <Markdown text={part.text} />;
      case "notice":
        return (
          <p class="notice">
            <LongText text={part.text} />
          </p>
        );
      case "reasoning":
        return (
          <Fold class="reasoning" summary="Reasoning">
            <Markdown text={part.text} />
          </Fold>
        );
    }
  }, [part, end]);
}

/** A failure's message says what happened and what to do next. */
function Failure({ name, end: { status, error } }: { name: string; end: TurnEnd }): VNode | null {
  const [ending, retry] = [
    ENDINGS[status]?.(name),
    error?.retryAt && `It takes requests again ${relativeTime(error.retryAt)}.`,
  ];
  const [title, ...rest] = [ending, error?.message, retry].filter((text): text is string => Boolean(text));
  if (!title || status === "cancelled") return null;
  return (
    <Alert title={title}>
      {rest.map((text) => (
        <p key={text}>
          <LongText text={text} />
        </p>
      ))}
    </Alert>
  );
}

function activityOf({ parts, trouble, ready }: Turn): string {
  if (parts.some(isWaiting)) return "Waiting for you";
  if (trouble) return `${TROUBLES[trouble] ?? "A request failed"}, and the agent is trying again`;
  return ready ? "Working" : "Starting";
}

function Progress({ turn }: { turn: Turn }): VNode {
  const isOut = Boolean(useOutage());
  const now = useNow(!isOut);
  if (isOut) return <footer class="figures">The connection to Reins was lost during this turn.</footer>;
  return (
    <footer class="figures working">
      <span>{activityOf(turn)}</span>
      <span aria-hidden="true">{duration(now - (turn.startedAt ?? now))}</span>
    </footer>
  );
}

interface ReplyProps {
  turn: Turn;
  /** Where the server has the turn's code. */
  codePath: string;
  onAnswer: OnAnswer;
  /** Whether another turn's changes are more likely to be wanted. */
  isMinor?: boolean;
  /** Further buttons for a turn that has ended. */
  children?: ComponentChildren;
}

function Figures({ turn, codePath, children }: ReplyProps): VNode {
  const [showsCode, showCode] = useState(false);
  const { durationMs, usage, status } = turn.end as TurnEnd;
  const figures = [durationMs !== undefined && duration(durationMs), ...tokens(usage), cost(usage)];
  const answer = answerOf(turn);
  return (
    <footer class="figures">
      {status === "cancelled" && <span class="badge">Stopped</span>}
      <span class="usage">{figures.filter(Boolean).join(" · ")}</span>
      <span class="actions">
        {children}
        {answer && <CopyButton text={answer} label="Copy answer" />}
        <button type="button" class="quiet small" onClick={() => showCode(true)}>
          <Icon name="code" />
          Copy as code
        </button>
      </span>
      {showsCode && <CodeDialog path={codePath} onClose={() => showCode(false)} />}
    </footer>
  );
}

/** All that an agent did in one turn. */
export function Reply(props: ReplyProps): VNode {
  const { turn, onAnswer, isMinor } = props;
  const { end, parts } = turn;
  const name = useShared().nameOf(turn.settings.agent);
  return (
    <div class="reply" aria-busy={!end && !parts.some(isWaiting)}>
      {parts.map((part, index) => (
        <PartView key={index} part={part} name={name} end={end} onAnswer={onAnswer} />
      ))}
      {end && <Failure name={name} end={end} />}
      {end?.changes && <ChangesPanel id={end.changes} isMinor={isMinor} />}
      {end ? <Figures {...props} /> : <Progress turn={turn} />}
    </div>
  );
}
