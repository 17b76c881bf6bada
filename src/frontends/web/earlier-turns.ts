import { exchangeOf, withRecord } from "../../admin-changes.ts";
import type { TurnStart } from "./protocol.ts";
import { answerOf, type Turn } from "./turns.ts";

/** Whether the model said or did anything. */
export const hasSpoken = ({ parts }: Turn): boolean => parts.some(({ type }) => type === "message" || type === "tool");

/** A turn's prompt, for an agent that has not seen the turns in `missed`. */
export function promptAfter(missed: Turn[], { prompt, script = "" }: TurnStart): string {
  const exchanges = missed.filter(hasSpoken).map((turn) => {
    const calls = turn.parts.flatMap((part) => (part.type === "tool" ? part.call : []));
    const told = calls.map((call) => ({
      ...call,
      input: {},
      command: call.gist,
      paths: call.diffs.map(({ path }) => path),
    }));
    return exchangeOf(turn.prompt, answerOf(turn), told);
  });
  return withRecord(exchanges, prompt + script);
}
