import type { AgentSpec } from "../spec/schema.gen.ts";
import type { AgentOptions, ToolCall } from "../types.ts";
import { toolFields } from "./tool-input.ts";

/** The name of Reins' own MCP server in a run. Users give theirs for `reins mcp` the name `reins`. */
export const BRIDGE = "reins-bridge";
export const BRIDGE_TOOLS: Record<"command" | "question" | "plan", string> = {
  command: "run_command",
  question: "ask_question",
  plan: "update_plan",
};

/** Vendors join a server's name and a tool's, each in its own way. */
const JOINED = /^(?:mcp[\W_]*(?:tool[\W_]*)?)?reins[\W_]bridge[\W_]+(\w+)$/;

/** Whether it is a vendor's word of a call to the bridge. The bridge tells of those itself, the same on every vendor. */
export function isBridgeCall(spec: AgentSpec, { functions = {} }: AgentOptions, { name, input }: ToolCall): boolean {
  const named = [name, toolFields(spec).tool(input)].map((each) => JOINED.exec(String(each))?.[1]).find(Boolean);
  return Boolean(named && [...Object.keys(functions), ...Object.values(BRIDGE_TOOLS)].includes(named));
}
