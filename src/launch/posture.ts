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

/** Whether a run that is cut off may leave something changed. What it did to a copy goes with that, unless it had a free hand or an MCP server. */
export function couldLeaveChanges(options: AgentOptions): boolean {
  return couldWrite(options) && (options.workspace !== "copy" || options.permission === "full" || Boolean(options.mcp));
}
