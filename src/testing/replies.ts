import type { Fields } from "../util/objects.ts";
import { nextReply, placeIn, type Script } from "./script.ts";

/** Some vendors ask for the conversation's title on the side, with one tool for it. */
export const isAside = ({ tools }: Fields): boolean =>
  Array.isArray(tools) && tools.length === 1 && /"name":"\w*title"/.test(JSON.stringify(tools));

/** Decides each request's reply. It remembers how far each script's `first` has been played. */
export function replier(otherwise: Script): (body: Fields) => Script {
  const played = new Map<string, number>();
  /** The script whose context overflowed. The summary that follows no longer holds it. */
  let compacted: Script | undefined;
  return (body) => {
    const { steps } = placeIn(body, compacted ?? otherwise);
    const key = JSON.stringify(steps);
    const count = played.get(key) ?? 0;
    const reply = steps.first?.[count];
    if (!reply || isAside(body)) return nextReply(body, compacted ?? otherwise);
    played.set(key, count + 1);
    if (reply.error === "context-length") compacted = steps;
    return reply.tool ? { text: "", ...reply } : reply;
  };
}
