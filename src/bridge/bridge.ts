import { randomUUID } from "node:crypto";
import { messageOf } from "../errors.ts";
import type { Bridge, BridgeTurn } from "../launch/launch.ts";
import type { AgentOptions, ToolCall } from "../types.ts";
import type { Fields } from "../util/objects.ts";
import { unlessAborted } from "../util/timing.ts";
import { attend, bridgeUrl, listTools, tokenFor } from "./server.ts";
import { type BridgeTool, type Outcome, toolsFor } from "./tools.ts";

const failure = (output: string): Outcome => ({ output, isError: true });

/** Serves one call, and tells the turn of it. Never rejects. */
async function serve(tool: BridgeTool, input: unknown, turn: BridgeTurn): Promise<Outcome> {
  const { signal, report, excusing } = turn;
  const id = `reins-${randomUUID()}`;
  const call: ToolCall = { id, name: tool.name, kind: "other", input, ...tool.describe?.(input as Fields) };
  report({ type: "tool.call", ...call });
  const calling = tool.call(input, turn).catch((error) => failure(messageOf(error) || "It failed."));
  // A command is waited for as it ends, so that nothing of it outlives the turn. A function may never end.
  const outcome =
    (await excusing(call.kind === "execute" ? calling : unlessAborted(calling, signal))) ??
    failure("The call was cancelled.");
  report({ type: "tool.result", id, ...outcome });
  return outcome;
}

/** Reins' own MCP server for a run: its functions, its question, its plan and its commands. */
export async function openBridge(options: AgentOptions, isDry: boolean): Promise<Bridge> {
  const tools = toolsFor(options);
  const list = listTools(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })));
  const url = isDry ? "http://127.0.0.1/mcp" : await bridgeUrl();
  return {
    toolNames: tools.map(({ name }) => name),
    serverIn: (dir) => ({ type: "http", url, headers: { Authorization: `Bearer ${tokenFor(list, dir)}` } }),
    attend(dir, turn) {
      const over = new AbortController();
      const calls = new Set<Promise<Outcome>>();
      const stop = attend(tokenFor(list, dir), (name, input, given) => {
        const tool = tools.find((each) => each.name === name);
        if (!tool || turn.signal.aborted) return Promise.resolve(failure(`There is no tool ${name}.`));
        const call = serve(tool, input, { ...turn, signal: AbortSignal.any([given, turn.signal, over.signal]) });
        calls.add(call);
        return call.finally(() => calls.delete(call));
      });
      return async () => {
        stop();
        over.abort();
        await Promise.all(calls);
      };
    },
  };
}
