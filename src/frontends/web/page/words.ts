// How figures, postures and failures are put to the user.
import type { AgentInfo, ErrorKind, Permission, Usage } from "../../../types.ts";
import type { Settings, TurnEnd } from "../protocol.ts";

export const count = (value: number): string => value.toLocaleString("en-US");

export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Rounded down, so that only what is used up reads "100%". */
export const percent = (value: number): string => `${Math.floor(value * 10 + 1e-9) / 10}%`;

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

/** "in 35 hours", "2 days 5 hours ago". */
export function relativeTime(time: string, now: number = Date.now()): string {
  const ahead = Date.parse(time) - now;
  if (Number.isNaN(ahead)) return time;
  const minutes = Math.round(Math.abs(ahead) / 60_000);
  if (minutes === 0) return "now";
  const hours = Math.round(minutes / 60);
  const days = `${plural(Math.floor(hours / 24), "day")}${hours % 24 ? ` ${plural(hours % 24, "hour")}` : ""}`;
  const span = minutes < 120 ? plural(minutes, "minute") : hours < 48 ? plural(hours, "hour") : days;
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}

/** Characters that take no room or turn the text round could hide part of what is approved or applied. */
export const reveal = (text: string): string =>
  text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);

const ABILITIES: Record<Permission, string> = {
  none: "answers in text and uses no tool",
  "read-only": "can read, and changes no file",
  edit: "can change files in this folder",
  full: "can do anything that you can",
};

export function abilityOf({ agent: id, permission, workspace }: Settings, agent?: AgentInfo, mayAsk = false): string {
  const name = agent?.name ?? id;
  if (permission === "edit" && workspace === "copy") return `${name} edits a copy, and you apply what you want of it.`;
  if (agent?.widened && (permission === "none" || permission === "read-only"))
    return `${name} can do all that the server's flags and config approve, which may change files.`;
  return `${name} ${ABILITIES[permission]}${mayAsk ? " unless you approve it" : ""}.`;
}

/** For the ends whose error, if there is one, does not say it all. */
export const ENDINGS: Partial<Record<TurnEnd["status"], (name: string) => string>> = {
  refused: (name) => `${name} could not start.`,
  timeout: (name) => `${name} ran out of time.`,
  interrupted: () => "The server ended during this turn. What the agent had done by then is not undone.",
  unanswered: (name) => `${name} has stored no answer for this turn. It was stopped, or it failed.`,
};

export const TROUBLES: Partial<Record<ErrorKind, string>> = {
  "rate-limit": "A usage limit is reached",
  overloaded: "The provider is overloaded",
  network: "The model cannot be reached",
  auth: "The sign-in was refused",
};
