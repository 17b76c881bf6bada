import type { AgentSpec } from "../spec/schema.gen.ts";
import type { Fields } from "../util/objects.ts";
import { nextReply, placeIn, type Script, type ScriptedToolCall, type ScriptStep } from "./script.ts";
import { Toolset } from "./steps.ts";

/** Some vendors ask for the conversation's title on the side, with one tool for it. */
export const isAside = ({ tools }: Fields): boolean =>
  Array.isArray(tools) && tools.length === 1 && /"name":"\w*title"/.test(JSON.stringify(tools));

/** Decides each request's reply. It remembers how far each script's `first` has been played. */
export function replier(otherwise: Script, specs: AgentSpec[]): (body: Fields) => Script {
  const played = new Map<string, number>();
  /** The script whose context overflowed. The summary that follows no longer holds it. */
  let compacted: Script | undefined;
  /** The calls depend on which files exist, so they are planned once, ahead of the first. */
  const plans = new Map<string, ScriptedToolCall[]>();
  const plan = (body: Fields, steps: ScriptStep[], isFirst: boolean): ScriptedToolCall[] => {
    const toolset = new Toolset(
      body,
      specs.flatMap(({ verify }) => verify ?? []),
    );
    const key = toolset.key + JSON.stringify(steps);
    if (isFirst || !plans.has(key))
      plans.set(
        key,
        steps.flatMap((step) => toolset.callsFor(step)),
      );
    return plans.get(key) as ScriptedToolCall[];
  };
  return (body) => {
    const { steps, answered } = placeIn(body, compacted ?? otherwise);
    const key = JSON.stringify(steps);
    const count = played.get(key) ?? 0;
    const reply = steps.first?.[count];
    if (!reply || isAside(body))
      return nextReply(body, compacted ?? otherwise, steps.steps && plan(body, steps.steps, answered === 0));
    played.set(key, count + 1);
    if (reply.error === "context-length") compacted = steps;
    return reply.tool ? { text: "", ...reply } : reply;
  };
}
