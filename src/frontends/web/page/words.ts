// How figures, postures and failures are put to the user.
import type { ErrorKind, Permission, ToolCall, Usage } from "../../../types.ts";

export const count = (value: number): string => value.toLocaleString("en-US");

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(Math.round(ms), 0)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;
}

export function cost({ costUsd, costEstimated }: Usage = {}): string | undefined {
  if (costUsd === undefined) return undefined;
  const amount = costUsd > 0 && costUsd < 0.0001 ? "under $0.0001" : `$${costUsd.toFixed(costUsd < 1 ? 4 : 2)}`;
  return costEstimated ? `about ${amount}` : amount;
}

export function tokens({ inputTokens, cachedInputTokens, outputTokens }: Usage = {}): string[] {
  const cached = cachedInputTokens ? ` (${count(cachedInputTokens)} cached)` : "";
  return [
    ...(inputTokens === undefined ? [] : [`${count(inputTokens)} tokens in${cached}`]),
    ...(outputTokens === undefined ? [] : [`${count(outputTokens)} out`]),
  ];
}

/** "in 3 hours", "2 days ago". */
export function relativeTime(time: string): string {
  const minutes = (Date.parse(time) - Date.now()) / 60_000;
  if (Number.isNaN(minutes)) return time;
  if (Math.abs(minutes) < 1) return "now";
  const units = { day: 1440, hour: 60, minute: 1 };
  const [unit, size] = Object.entries(units).find(([, size]) => Math.abs(minutes) >= size) as ["day", number];
  return new Intl.RelativeTimeFormat("en").format(Math.round(minutes / size), unit);
}

export const POSTURES: Record<Permission, string> = {
  none: "answers in text and uses no tool",
  "read-only": "can read, and changes no file",
  edit: "can change files in this folder",
  full: "can do anything that you can",
};

const FAILURES: Record<ErrorKind | "refused" | "timeout", string> = {
  auth: "is not signed in, or its key was refused. Sign in with its own command, then send again.",
  billing: "has no credit left.",
  "invalid-request": "sent a request that its provider refused.",
  "output-limit": "was cut off at the model's output cap.",
  "content-filter": "was stopped by its provider's content filter.",
  unwritable: "could not write a file.",
  "rate-limit": "has reached a usage limit.",
  overloaded: "is overloaded. Try again in a moment.",
  network: "could not reach its model. Check the connection.",
  "invalid-model": "does not know this model. Choose another.",
  "context-length": "cannot hold a conversation this long. Start a new one.",
  "permission-denied": "needed something that this posture does not allow.",
  "session-not-found": "no longer has this conversation. Start a new one.",
  "invalid-output": "gave an answer of the wrong shape.",
  "check-failed": "did not make the check pass.",
  incomplete: "ended before it had finished its answer.",
  "budget-exceeded": "was stopped, because the budget is spent.",
  crashed: "crashed.",
  unknown: "failed.",
  refused: "could not start.",
  timeout: "ran out of time.",
};

export const failure = (name: string, kind: string): string =>
  `${name} ${FAILURES[kind as ErrorKind] ?? FAILURES.unknown}`;

type Field = [label: string, text: string];

function leavesOf(value: unknown, label: string): Field[] {
  if (typeof value !== "object" || value === null) return [[label || "input", String(value)]];
  const entries = Object.entries(value);
  const isFlatList = Array.isArray(value) && value.every((item) => typeof item !== "object");
  if (entries.length === 0 || isFlatList) return [[label || "input", JSON.stringify(value)]];
  if (Array.isArray(value) && value.length === 1) return leavesOf(value[0], label);
  return entries.flatMap(([key, inner]) => leavesOf(inner, label ? `${label}.${key}` : key));
}

/** A call's input as labelled text, so that a command or a file's content reads as it is, without JSON's escapes. */
export function fieldsOf({ input }: ToolCall, root: string): Field[] {
  return leavesOf(input ?? "", "").map(([label, text]) => {
    const isOwnPath = /path$/i.test(label) && text.startsWith(`${root}/`);
    return [label, isOwnPath ? `.${text.slice(root.length)}` : text];
  });
}

/** The one line that says most about a call. */
export function gist(call: ToolCall, root: string): string {
  const fields = fieldsOf(call, root);
  const [, text = ""] = fields.find(([label]) => /command|cmd|path|pattern|query|url/i.test(label)) ?? fields[0] ?? [];
  return text.slice(0, 1000).replaceAll(`${root}/`, "").replace(/\s+/g, " ");
}
