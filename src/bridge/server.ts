import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { Server as HttpServer } from "node:http";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { createMcpHandler, Server, type ServerContext, type Tool } from "@modelcontextprotocol/server";
import { BRIDGE } from "../events/bridge-calls.ts";
import { VERSION } from "../spec/builtin.gen.ts";
import { memory, Recent } from "../util/cache.ts";
import { digest } from "../util/objects.ts";
import { ignore } from "../util/timing.ts";
import type { Outcome } from "./tools.ts";

/** Never rejects. */
export type Attendant = (name: string, input: unknown, signal: AbortSignal) => Promise<Outcome>;

/** A client that is told of progress waits longer. */
const HEARTBEAT_MS = 5000;

const SECRET = randomBytes(32);
/** By their digests. A process that is started ahead asks for its list before any run has it. */
const toolLists = new Recent<Tool[]>(1000);
/** By token: whoever serves the calls of the process that has it. */
const attendants = new Map<string, Attendant>();

const signed = (id: string): string => `${id}.${createHmac("sha256", SECRET).update(id).digest("hex")}`;

/** Each process has its own, which opens its own list of tools, and its calls only while a turn runs on it. */
export const tokenFor = (list: string, dir: string): string => signed(`${list}-${digest(dir).slice(0, 16)}`);

function tokenOf(request: Request): string | undefined {
  const token = request.headers.get("authorization")?.replace(/^Bearer /, "") ?? "";
  const [given, due] = [Buffer.from(token), Buffer.from(signed(token.split(".")[0] as string))];
  return given.length === due.length && timingSafeEqual(given, due) ? token : undefined;
}

export function listTools(tools: Tool[]): string {
  const list = digest(tools).slice(0, 16);
  toolLists.set(list, tools);
  return list;
}

/** Returns the way to stop. */
export function attend(token: string, attendant: Attendant): () => void {
  attendants.set(token, attendant);
  return () => attendants.get(token) === attendant && attendants.delete(token);
}

function beat({ mcpReq }: ServerContext): NodeJS.Timeout {
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  const send = (): unknown =>
    progressToken !== undefined &&
    mcpReq.notify({ method: "notifications/progress", params: { progressToken, progress: ++progress } }).catch(ignore);
  return setInterval(send, HEARTBEAT_MS).unref();
}

function serverFor(token: string): Server {
  const tools = toolLists.get(token.split("-")[0] as string) ?? [];
  // Some vendors show the model only this, until it searches for a tool.
  const instructions = `The user's own tools for this task: ${tools.map(({ name }) => name).join(", ")}.`;
  const server = new Server({ name: BRIDGE, version: VERSION }, { capabilities: { tools: {} }, instructions });
  server.setRequestHandler("tools/list", () => ({ tools }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const heartbeat = beat(context);
    const calling = attendants.get(token)?.(params.name, params.arguments ?? {}, context.mcpReq.signal);
    const { output, isError } = (await calling) ?? { output: "The run is over.", isError: true };
    clearInterval(heartbeat);
    return { content: [{ type: "text", text: output }], isError };
  });
  return server;
}

async function listen(): Promise<string> {
  const handler = createMcpHandler(({ requestInfo }) => serverFor(tokenOf(requestInfo as Request) as string), {
    responseMode: "sse",
  });
  const fetch = (request: Request): Response | Promise<Response> =>
    tokenOf(request) ? handler.fetch(request) : new Response(null, { status: 403 });
  const server = serve({ fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false }) as HttpServer;
  await once(server, "listening");
  // A turn keeps the host alive by itself, and a process that waits for its run must not.
  server.on("connection", (socket) => socket.unref()).unref();
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

const listening = memory<Promise<string>>(1);

/** The address of this process's one server, which starts at the first call. */
export const bridgeUrl = (): Promise<string> => listening("", "", listen);
