// A thread's log as turns. The page bundles this file too.
import type { ErrorKind, PlanStep, Question, ToolResult } from "../../types.ts";
import type { Answer, Entry, ShownCall, TurnEnd, TurnReady, TurnStart } from "./protocol.ts";

/** What was put to the user under `key`. */
interface Asked {
  key: string;
  answer?: Answer;
}

export interface ToolPart extends Partial<Asked> {
  type: "tool";
  call: ShownCall;
  result?: ToolResult;
  /** Why it can only be denied. */
  locked?: string;
  /** Whether it was under way at a stop. The result that a vendor gives then tells nothing. */
  isCutShort?: boolean;
}

export interface QuestionPart extends Question, Asked {
  type: "question";
}

export interface CheckPart {
  type: "check";
  command: string;
  attempt: number;
  passed?: boolean;
}

export type Part =
  | ToolPart
  | QuestionPart
  | CheckPart
  | { type: "plan"; steps: PlanStep[] }
  | { type: "message" | "reasoning" | "notice"; text: string };

export interface Turn extends TurnStart {
  parts: Part[];
  ready?: TurnReady;
  /** What the vendor is trying to get past, until it has. */
  trouble?: ErrorKind;
  end?: TurnEnd;
  isBest?: boolean;
}

export const isWaiting = (part: Part): part is Part & Asked => "key" in part && !part.answer;

export const answerOf = ({ parts }: Turn): string =>
  parts.flatMap((part) => (part.type === "message" ? part.text : [])).join("\n\n");

/** A prompt without what is meant for the scripted model. A title may end in the middle of that. */
export const withoutScript = (prompt: string): string => prompt.replace(/<<script \{.*?(\}>>|$)/gs, "").trim();

/** Returns whether there was such a part. */
function change(parts: Part[], isIt: (part: Part) => boolean, fields: Partial<Part>): boolean {
  const at = parts.findLastIndex(isIt);
  if (at >= 0) parts[at] = { ...parts[at], ...fields } as Part;
  return at >= 0;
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

const isOpenCall = (part: Part, id: string): part is ToolPart =>
  part.type === "tool" && part.call.id === id && !part.result;

function apply(turn: Turn, entry: Entry): void {
  const { parts } = turn;
  const last = parts.at(-1);
  if (entry.type !== "notice") turn.trouble = undefined;
  switch (entry.type) {
    case "ready":
      turn.ready = entry;
      break;
    case "message":
    case "reasoning":
      if (last?.type !== entry.type) parts.push({ type: entry.type, text: entry.text });
      else parts[parts.length - 1] = { ...last, text: last.text + (entry.delta ? "" : "\n\n") + entry.text };
      break;
    case "message.withdrawn":
      withdraw(parts, entry.text.length);
      break;
    case "notice":
      if (entry.trouble) turn.trouble = entry.trouble;
      else parts.push({ type: "notice", text: entry.message });
      break;
    case "tool.call":
      // An approval can come ahead of its call, and then the input that was asked about stays on show.
      if (!parts.some((part) => isOpenCall(part, entry.id) && part.key)) parts.push({ type: "tool", call: entry });
      break;
    case "tool.result":
      change(parts, (part) => part.type === "tool" && part.call.id === entry.id, { result: entry });
      break;
    case "approval": {
      const asked: ToolPart = {
        type: "tool",
        call: entry.call,
        key: entry.key,
        locked: entry.locked,
        answer: undefined,
      };
      if (!change(parts, (part) => isOpenCall(part, entry.call.id) && !isWaiting(part), asked)) parts.push(asked);
      break;
    }
    case "question": {
      const isItsCall =
        last?.type === "tool" && !last.result && last.call.fields.some(([, text]) => text === entry.question);
      parts.splice(parts.length - Number(isItsCall), 1, entry);
      break;
    }
    case "answer":
      change(parts, (part) => "key" in part && part.key === entry.key, { answer: entry });
      break;
    case "plan":
      if (!change(parts, ({ type }) => type === "plan", entry)) parts.push(entry);
      break;
    case "check.started":
      parts.push({ ...entry, type: "check" });
      break;
    case "check.ended":
      change(parts, ({ type }) => type === "check", { passed: entry.passed });
      break;
    case "stop":
      turn.parts = parts.map((part) => (part.type === "tool" && !part.result ? { ...part, isCutShort: true } : part));
      break;
    case "end":
      turn.end = entry;
      break;
    case "best":
      turn.isBest = true;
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
