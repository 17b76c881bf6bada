import { randomUUID } from "node:crypto";
import { type CallToolResult, McpServer, type ServerContext, type ToolAnnotations } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { VERSION } from "../../about.ts";
import type { Reins } from "../../api.ts";
import type { Flags } from "../cli/flags.ts";
import { describeError } from "../server/errors.ts";
import { MAX_REQUEST_BYTES } from "../server/options.ts";
import { Policy } from "../server/policy.ts";
import type { Tool } from "../server/tool.ts";
import { Toolbox } from "../server/toolbox.ts";
import { TOOLS } from "../server/tools.ts";
import { containedRun, type Job, type Review, renderReview, review } from "./contained-run.ts";
import { enterDepth } from "./depth.ts";
import { decideOffer } from "./offer.ts";
import { reportProgress } from "./progress.ts";

const warn = (message: string): void => void process.stderr.write(`reins mcp: ${message}\n`);

/** A tool as MCP offers it. */
interface Offered {
  tool: Tool;
  annotations: ToolAnnotations;
  isRun: boolean;
}

function toolsFor(agents: string[], policy: Policy, flags: Flags): Record<string, Offered> {
  const run = (job: Job, title: string): Offered => ({
    tool: containedRun(job, agents, flags),
    annotations: { title, readOnlyHint: job === "review", destructiveHint: false, openWorldHint: true },
    isRun: true,
  });
  const changes = { tool: TOOLS.changes, annotations: { title: "Apply or revert an agent's changes" }, isRun: false };
  return {
    contained_run: run("review", "Ask another agent"),
    ...(policy.allows("edit") && { contained_edit: run("edit", "Have another agent edit a copy"), changes }),
  };
}

async function answer(
  toolbox: Toolbox,
  name: string,
  isRun: boolean,
  params: unknown,
  request: ServerContext,
): Promise<CallToolResult> {
  const { onEvent, stop } = reportProgress(request);
  try {
    const output = await toolbox.call(name, params, {
      id: randomUUID(),
      signal: request.mcpReq.signal,
      onEvent,
      savesChanges: true,
    });
    if (!isRun) return { content: [{ type: "text", text: JSON.stringify(output) }] };
    const outcome = output as Review;
    const content = [{ type: "text" as const, text: renderReview(outcome) }];
    return { content, structuredContent: outcome, isError: outcome.status !== "completed" };
  } catch (thrown) {
    const { code, error } = describeError(thrown);
    return { content: [{ type: "text", text: `${code}: ${error}` }], isError: true };
  } finally {
    stop();
  }
}

/** Serves MCP on standard streams until the host closes them. */
export async function serveMcp(reins: Reins, options: Flags): Promise<void> {
  const policy = new Policy(reins, options);
  const offer = await decideOffer(reins, process.env, enterDepth());
  const instructions = offer.agents ? undefined : `No tool is offered: ${offer.reason}.`;
  if (instructions) warn(instructions);
  if (options.permission === "edit" || options.permission === "full") {
    warn(
      `--permission ${options.permission} does not apply: contained_run is read-only. --allow edit offers edits on a copy.`,
    );
  }

  function createServer(): McpServer {
    const server = new McpServer({ name: "reins", version: VERSION }, { capabilities: { tools: {} }, instructions });
    for (const [name, { tool, annotations, isRun }] of Object.entries(
      offer.agents ? toolsFor(offer.agents, policy, options) : {},
    )) {
      const toolbox = new Toolbox(reins, policy, { [name]: tool });
      const config = {
        description: tool.description,
        inputSchema: tool.parameters,
        outputSchema: isRun ? review : undefined,
        annotations,
      };
      server.registerTool(name, config, (params, request) => answer(toolbox, name, isRun, params, request));
    }
    return server;
  }

  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_REQUEST_BYTES });
  serveStdio(createServer, { transport, onerror: (error) => warn(error.message) });
  // `serveStdio` takes the transport's `onclose` for itself, and has none of its own.
  const { onclose } = transport;
  await new Promise<void>((resolve) => {
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
  });
  process.stdin.destroy();
}
