import { variableOfAncestors } from "../../admin.ts";
import { ReinsError } from "../../errors.ts";

/** How many agents stand between the first caller and this server. */
const VARIABLE = "REINS_MCP_DEPTH";

/** Returns this server's depth, and puts the agents that it starts one level deeper. */
export function enterDepth(): number {
  // Some vendors start their MCP servers with a bare environment. The vendor's own still holds the depth.
  const depth = process.env[VARIABLE]?.trim() || (variableOfAncestors(VARIABLE) ?? "0");
  if (!/^\d+$/.test(depth))
    throw new ReinsError("invalid-option", `${VARIABLE} must be a whole number, not "${depth}".`);
  process.env[VARIABLE] = String(Number(depth) + 1);
  return Number(depth);
}
