import type { VNode } from "preact";
import type { Answer, Field, ShownCall } from "../protocol.ts";
import { isWaiting, type ToolPart } from "../turns.ts";
import { Diffs } from "./diff.tsx";
import { Icon } from "./icons.tsx";
import { Fold, LongText } from "./widgets.tsx";
import { reveal } from "./words.ts";

export type OnAnswer = (key: string, answer: Answer) => void;

const WISHES = {
  read: "read a file",
  edit: "change a file",
  execute: "run a command",
  search: "search",
  fetch: "fetch an address",
  other: "use a tool",
};

const EDIT_WISHES: Record<string, string> = {
  added: "make a new file",
  replaced: "replace a file",
  deleted: "delete a file",
};

function wishOf({ kind, diffs }: ShownCall): string {
  const files = new Set(diffs.map(({ path }) => path)).size;
  return files > 1 ? `change ${files} files` : (EDIT_WISHES[diffs[0]?.status ?? ""] ?? WISHES[kind]);
}

function stateOf({ result, answer, isCutShort }: ToolPart, hasEnded: boolean): string {
  if (result?.denied || answer?.approved === false) return "Denied";
  if (isCutShort) return "Stopped";
  if (result?.isError) return "Failed";
  if (result) return answer?.approved ? "Approved" : "Done";
  return hasEnded ? "Unfinished" : "Running";
}

export function Fields({ fields }: { fields: Field[] }): VNode | null {
  if (fields.length === 0) return null;
  return (
    <dl class="fields">
      {fields.map(([label, text], index) => (
        <div key={index}>
          <dt>{label}</dt>
          <dd>
            <LongText text={text} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

interface ToolProps {
  part: ToolPart;
  /** The agent's. */
  name: string;
  hasEnded: boolean;
  onAnswer: OnAnswer;
}

function Approval({ part: { call, key = "", locked }, name, onAnswer }: ToolProps): VNode {
  // The second half of a double click could land on the next question.
  const approve = ({ detail }: MouseEvent): unknown => detail < 2 && onAnswer(key, { approved: true });
  return (
    <section class="approval" aria-label="Approval">
      <header>
        <Icon name="shield" />
        <strong role="alert">
          {name} wants to {wishOf(call)}
        </strong>
        <code>{call.name}</code>
      </header>
      <Diffs diffs={call.diffs} />
      <Fields fields={call.fields.map(([label, text]) => [label, reveal(text)])} />
      <footer>
        <p>{locked ?? "This goes past the posture. Your answer holds for this call alone."}</p>
        <button type="button" onClick={() => onAnswer(key, { approved: false })}>
          Deny
        </button>
        <button type="button" class="primary" disabled={Boolean(locked)} onClick={approve}>
          Approve
        </button>
      </footer>
    </section>
  );
}

export function Tool(props: ToolProps): VNode {
  const { part, hasEnded } = props;
  const { call, result, locked, answer } = part;
  if (isWaiting(part)) return <Approval {...props} />;
  const state = stateOf(part, hasEnded);
  const output = answer?.approved === false ? "" : result?.output || (result && call.diffs.length === 0 && "(none)");
  const summary = (
    <>
      <Icon name={call.kind} />
      <strong>{call.name}</strong>
      <code title={call.gist}>{call.gist}</code>
      <span class={`badge ${state.toLowerCase()}`}>{state}</span>
    </>
  );
  return (
    <>
      <Fold class={call.parentId ? "tool nested" : "tool"} summary={summary}>
        <Diffs diffs={call.diffs} />
        <Fields fields={call.fields} />
        {output && <Fields fields={[["output", output]]} />}
      </Fold>
      {locked && <p class="notice">{locked}</p>}
    </>
  );
}
