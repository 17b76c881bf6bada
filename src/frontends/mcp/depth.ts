import { ReinsError } from "../../errors.ts";
import { atOnce, findTree } from "../../process/tree.ts";

/** How many agents stand between the first caller and this server. */
const VARIABLE = "REINS_MCP_DEPTH";

/** Some vendors start their MCP servers with a bare environment. The vendor's own still holds the depth. */
function depthOfAncestors(): string | undefined {
  if (process.platform === "win32") return undefined;
  const marked = new Map(atOnce(findTree(`${VARIABLE}=`)).map((each) => [each.pid, each]));
  for (let above = marked.get(process.ppid); above; above = marked.get(above.parent)) {
    const depth = new RegExp(`\\b${VARIABLE}=(\\d+)`).exec(above.environment())?.[1];
    if (depth) return depth;
  }
  return undefined;
}

/** Returns this server's depth, and puts the agents that it starts one level deeper. */
export function enterDepth(): number {
  const depth = process.env[VARIABLE]?.trim() || (depthOfAncestors() ?? "0");
  if (!/^\d+$/.test(depth))
    throw new ReinsError("invalid-option", `${VARIABLE} must be a whole number, not "${depth}".`);
  process.env[VARIABLE] = String(Number(depth) + 1);
  return Number(depth);
}
