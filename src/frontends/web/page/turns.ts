import type { ToolCall, ToolResult } from "../../../types.ts";
import type { Entry, Question, TurnEnd, TurnStart } from "../protocol.ts";

export interface ToolPart {
  type: "tool";
  call: ToolCall;
  result?: ToolResult;
  question?: Question;
  approved?: boolean;
}

export type Part = ToolPart | { type: "message" | "reasoning" | "notice"; text: string };

export interface Turn extends TurnStart {
  parts: Part[];
  end?: TurnEnd;
}

export const isWaiting = (part: Part): boolean =>
  part.type === "tool" && part.question !== undefined && part.approved === undefined;

function changeTool(parts: Part[], isIt: (part: ToolPart) => boolean, change: Partial<ToolPart>): void {
  const at = parts.findLastIndex((part) => part.type === "tool" && isIt(part));
  if (at >= 0) parts[at] = { ...(parts[at] as ToolPart), ...change };
  else if (change.call) parts.push({ type: "tool", ...change, call: change.call });
}

/** Removes the last `length` characters of the messages, which notices may have split into several parts. */
function withdraw(parts: Part[], length: number): void {
  const at = parts.findLastIndex(({ type }) => type === "message");
  const part = parts[at];
  if (part?.type !== "message") return;
  const kept = part.text.slice(0, Math.max(0, part.text.length - length)).trimEnd();
  parts.splice(at, 1, ...(kept ? [{ ...part, text: kept }] : []));
  if (part.text.length < length) withdraw(parts, length - part.text.length);
}

function apply(turn: Turn, entry: Entry): void {
  const { parts } = turn;
  const last = parts.at(-1);
  switch (entry.type) {
    case "message":
    case "reasoning":
      if (last?.type !== entry.type) parts.push({ type: entry.type, text: entry.text });
      else parts[parts.length - 1] = { ...last, text: last.text + (entry.delta ? "" : "\n\n") + entry.text };
      break;
    case "message.withdrawn":
      withdraw(parts, entry.text.length);
      break;
    case "notice":
      parts.push({ type: "notice", text: entry.message });
      break;
    case "tool.call":
      // A question can come ahead of its call, and then the input that was asked about stays on show.
      if (!parts.some((part) => part.type === "tool" && part.call.id === entry.id && part.question && !part.result))
        parts.push({ type: "tool", call: entry });
      break;
    case "tool.result":
      changeTool(parts, ({ call }) => call.id === entry.id, { result: entry });
      break;
    case "question": {
      const isAskedAbout = (part: ToolPart): boolean =>
        part.call.id === entry.call.id && !part.result && !isWaiting(part);
      changeTool(parts, isAskedAbout, { call: entry.call, question: entry, approved: undefined });
      break;
    }
    case "answer":
      changeTool(parts, ({ question }) => question?.key === entry.key, { approved: entry.approved });
      break;
    case "end":
      turn.end = entry;
  }
}

/** The turns after further entries. What did not change keeps its identity, so it is not drawn again. */
export function advance(before: Turn[], entries: Entry[]): Turn[] {
  const turns = [...before];
  for (const entry of entries) {
    if (entry.type === "start") {
      turns[entry.turn] = { ...entry, parts: [] };
      continue;
    }
    const turn = turns[entry.turn] as Turn;
    if (turn === before[entry.turn]) turns[entry.turn] = { ...turn, parts: [...turn.parts] };
    apply(turns[entry.turn] as Turn, entry);
  }
  return turns;
}
