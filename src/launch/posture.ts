import { ReinsError } from "../errors.ts";
import type { AgentOptions } from "../types.ts";

/** The option by which a tool call may go past the posture, if any is set. */
export function wideningOf({ onApproval, tools }: AgentOptions): "onApproval" | "tools" | undefined {
  if (onApproval) return "onApproval";
  return tools?.allow?.length || tools?.approve?.length ? "tools" : undefined;
}

/** Whether a run with these options is able to change anything. */
export function couldWrite(options: AgentOptions): boolean {
  const { permission, mcp, args, projectSettings } = options;
  const runsOthersCode = Boolean(mcp || args?.length || projectSettings);
  return permission === "edit" || permission === "full" || Boolean(wideningOf(options)) || runsOthersCode;
}

/** Whether a run that is cut off may leave something changed. What it did to a copy goes with that. */
export function couldLeaveChanges(options: AgentOptions): boolean {
  const actsElsewhere = options.permission === "full" || options.mcp || options.functions || options.policy?.network;
  return Boolean(actsElsewhere) || (couldWrite(options) && options.workspace !== "copy");
}

export function needsBridge({ functions = {}, onQuestion, plan, policy }: AgentOptions): boolean {
  return Boolean(Object.keys(functions).length > 0 || onQuestion || plan || policy?.commands?.length);
}

/** An agent that may do anything can always find another way to a file, or to the network. */
export function requireHoldable({ permission, policy = {} }: AgentOptions): void {
  const limit = policy.denyRead?.length ? "policy.denyRead" : policy.network === false && "policy.network: false";
  if (permission === "full" && limit)
    throw new ReinsError(
      "uncontained",
      `${limit} cannot be held under the posture "full". Use edit, with policy.commands for what must run.`,
    );
}
