import { expand } from "../rules/template.ts";
import { jsonEscape } from "../util/text.ts";

export interface ScriptedToolCall {
  name: string;
  /** A string is sent as a free-form tool call, where the API has those. */
  input: unknown;
  namespace?: string;
}

/** Something to do, with whichever offered tool does that job. A relative path is from the run's folder. */
export type ScriptStep =
  | { read: string }
  | { write: string; text: string }
  | { run: string }
  | { call: string; input?: unknown; server?: string };

/** What the scripted model does. Every reply reports 120 input tokens, 20 of them cached, and 7 output tokens. */
export interface Script {
  /** The final answer. Default: "pong". */
  text?: string;
  /** Sends `text` this many times, with `#` standing for the count: some vendors stop on text that only repeats. */
  repeat?: number;
  /** Reasoning to send ahead of the answer. */
  reasoning?: string;
  /** Characters per delta. Default: 8. */
  chunk?: number;
  /** Wait before each delta. */
  delayMs?: number;
  /** Wait before each reply. */
  thinkMs?: number;
  /** Makes these first, one after another, on any vendor. One for which no tool is offered is skipped. */
  steps?: ScriptStep[];
  /** Calls this tool first, and answers once its result arrives. */
  tool?: ScriptedToolCall;
  /** Several such calls, one after another. */
  tools?: ScriptedToolCall[];
  /** Text to say ahead of each call. */
  before?: string;
  /** Fails with this HTTP status, in the provider's own form. */
  status?: number;
  /** Fails as the provider does when the context overflows, or when the account has no credit. */
  error?: "context-length" | "billing";
  /**
   * Ends the reply at the output cap, at the provider's filter, by ending the stream `early` with no closing record, or
   * by a `drop` of the connection.
   */
  stop?: "output-limit" | "content-filter" | "early" | "drop";
  /** The replies to the first requests, one each. The rest of the script follows them. */
  first?: Script[];
  /** Never answers. */
  hang?: boolean;
  /** The script for the next user message that brings none of its own. */
  next?: Script;
}

/** The text to put in a prompt. The newest one in a conversation decides what the model does. */
export function script(steps: Script): string {
  // Escaped so that a nested script, or a character that Reins defuses, arrives as it was meant.
  const escaped = JSON.stringify(steps).replace(/[<>@]/g, jsonEscape);
  return `<<script ${escaped}>>`;
}

export function strings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(strings) : [];
}

type Fields = Record<string, unknown>;

function isToolResult(turn: Fields): boolean {
  if (turn.role === "tool" || String(turn.type).endsWith("_output")) return true;
  const parts = [turn.content, turn.parts].filter(Array.isArray).flat() as Fields[];
  return parts.some((part) => part.type === "tool_result" || part.functionResponse);
}

function scriptIn(turn: Fields): Script | undefined {
  const found = [
    ...strings(turn)
      .join("\n")
      .matchAll(/<<script (\{.*?\})>>/gs),
  ].at(-1);
  try {
    return found && JSON.parse(found[1] as string);
  } catch {
    return undefined;
  }
}

const isReply = (turn: Fields | undefined): boolean => turn?.role === "assistant" || turn?.role === "model";

/** The script that a request follows, and how many of its calls have been answered. */
export function placeIn(body: Fields, otherwise: Script): { steps: Script; answered: number } {
  const turns = [body.messages ?? body.input ?? body.contents ?? []].flat() as Fields[];
  // The model's own calls may quote a script that is meant for a subagent.
  const isModels = (turn: Fields): boolean => isReply(turn) || String(turn.type).endsWith("_call");
  let at = turns.findLastIndex((turn) => !isModels(turn) && !isToolResult(turn) && scriptIn(turn));
  let steps = (at < 0 ? undefined : scriptIn(turns[at] as Fields)) ?? otherwise;
  for (let index = at + 1; index < turns.length && steps.next; index++) {
    const turn = turns[index] as Fields;
    if (turn.role === "user" && !isToolResult(turn) && isReply(turns[index - 1])) [steps, at] = [steps.next, index];
  }
  return { steps, answered: turns.slice(at + 1).filter(isToolResult).length };
}

/** The one reply that a request is due: the next tool call, or the answer. `planned` has the calls for its `steps`. */
export function nextReply(body: Fields, otherwise: Script, planned: ScriptedToolCall[] = []): Script {
  const { steps, answered } = placeIn(body, otherwise);
  const tool = [...planned, ...(steps.tools ?? [steps.tool])][answered];
  return tool ? { tool, text: steps.before ?? "", thinkMs: steps.thinkMs } : { ...steps, tool: undefined };
}

/** One of a spec's `verify` calls, with its placeholders filled. */
export function fillCall(call: ScriptedToolCall, values: Fields): ScriptedToolCall {
  return expand(call, values) as ScriptedToolCall;
}
