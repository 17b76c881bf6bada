import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type McpServer, RequestError } from "@agentclientprotocol/sdk";
import {
  type Conversation,
  type ConversationRequest,
  compileMatch,
  findProgram,
  ignore,
  merge,
  TurnError,
} from "../../src/plugin.ts";
import { Controls, type SessionState } from "./controls.ts";
import type { Peer } from "./peer.ts";
import type { Fields, SessionSettings } from "./settings.ts";
import { type OpenSession, runTurn } from "./turn.ts";
import { AUTH_REQUIRED, describe, rethrow } from "./wire.ts";

/** An agent with no `session/close` frees a session's memory and MCP servers only by exiting. */
const MOST_UNCLOSED = 50;
const RESOURCE_NOT_FOUND = -32002;
const INVALID_PARAMS = -32602;
const ASK_EVERY_MS = 20;

const pairs = (map: Record<string, string> = {}): { name: string; value: string }[] =>
  Object.entries(map).map(([name, value]) => ({ name, value }));

function serversOf({ capabilities, host }: Peer, mcp: ConversationRequest["mcp"]): McpServer[] {
  const {
    cwd,
    env: { PATH },
  } = host.launch;
  // The protocol asks for an absolute path.
  const absolute = (command: string): string =>
    /[/\\]/.test(command) ? resolve(cwd, command) : (findProgram(command, undefined, PATH) ?? command);
  return Object.entries(mcp).map(([name, { type, command = "", args = [], env, url = "", headers }]) => {
    if (type !== "http" && type !== "sse")
      return { name, command: absolute(command), args: [...args], env: pairs(env) };
    if (capabilities.mcpCapabilities?.[type]) return { type, name, url, headers: pairs(headers) };
    throw new Error(`${host.spec.name} takes no ${type} MCP server over ACP, and "${name}" is one.`);
  });
}

/** Few agents use the protocol's code for it. */
const isUnknownSession = ({ settings }: Peer, error: RequestError): boolean =>
  compileMatch(settings.unknownSession ?? [])(error.toErrorResponse()) ||
  [RESOURCE_NOT_FOUND, INVALID_PARAMS].includes(error.code) ||
  (error.code !== AUTH_REQUIRED &&
    /(unknown|no such|invalid|no previous) (session|conversation)|not.?found|does not exist/i.test(describe(error)));

function methodFor({ capabilities, host }: Peer, { resume, fork }: ConversationRequest): string {
  const { loadSession, sessionCapabilities: can } = capabilities;
  if (!resume) return "session/new";
  if (fork && can?.fork) return "session/fork";
  // Unlike `load`, `resume` does not replay the history.
  if (!fork && (can?.resume || loadSession)) return can?.resume ? "session/resume" : "session/load";
  throw new Error(`${host.spec.name} cannot ${fork ? "fork" : "resume"} a conversation over ACP.`);
}

async function openSession(peer: Peer, request: ConversationRequest, settings: SessionSettings): Promise<Controls> {
  const { cwd, resume, fork, mcp } = request;
  const method = methodFor(peer, request);
  // Loading it again would replay its history into that turn, or replace it.
  if (resume && !fork) peer.requireIdle(resume);
  const mcpServers = settings.params?.mcpServers ?? serversOf(peer, mcp);
  const params = merge({ cwd, mcpServers, sessionId: resume }, settings.params, "replace") as Fields;
  const open = () => peer.agent.request<(SessionState & { sessionId?: string }) | null>(method, params);
  const state = await open()
    .catch(async (error: unknown) => {
      // Only where the spec names a method: agents save it in the user's settings, or open a browser.
      const { authenticate: methodId } = peer.settings;
      if (!methodId || !(error instanceof RequestError) || error.code !== AUTH_REQUIRED) throw error;
      await peer.agent.request("authenticate", { methodId });
      return open();
    })
    .catch((error: unknown) => {
      if (!resume || !(error instanceof RequestError) || !isUnknownSession(peer, error)) throw error;
      throw new TurnError("session-not-found", `${resume}: ${describe(error)}`);
    });
  const sessionId = state?.sessionId ?? (fork ? undefined : resume);
  if (!sessionId) throw new Error(`${peer.host.spec.name} answered ${method} without a session id.`);
  const { ready } = settings;
  while (ready && !compileMatch(ready.answer)(await peer.agent.request(ready.method, { sessionId })))
    await sleep(ASK_EVERY_MS, undefined, { ref: false });
  return new Controls(peer, sessionId, state ?? {}, Boolean(resume));
}

export async function openConversation(peer: Peer, request: ConversationRequest): Promise<Conversation> {
  const settings: SessionSettings = request.params;
  const controls = await openSession(peer, request, settings);
  const { sessionId } = controls;
  const { sessionCapabilities: can } = peer.capabilities;
  const { steer } = peer.settings;
  const isOwn = !request.resume || request.fork;
  const session: OpenSession = { controls, settings, usage: {} };
  let isUsed = false;

  async function close(): Promise<void> {
    peer.sessions.delete(controls);
    if ([...peer.sessions].some((other) => other.sessionId === sessionId)) return;
    if (can?.close) await peer.agent.request("session/close", { sessionId });
    else if (++peer.unclosed >= MOST_UNCLOSED || Object.keys(request.mcp).length > 0) peer.host.retire();
    // A conversation that was opened ahead and never used would clutter the user's history.
    if (isOwn && can?.delete && !isUsed) await peer.agent.request("session/delete", { sessionId });
  }

  peer.sessions.add(controls);
  await controls.apply(settings).catch(async (error: unknown) => {
    await close().catch(ignore);
    throw error;
  });
  return {
    turn(turn) {
      isUsed = true;
      return runTurn(peer, session, turn).catch(rethrow);
    },
    close,
    ...(steer && {
      steer: async (text) => void (await peer.agent.request(steer, { sessionId, prompt: [{ type: "text", text }] })),
    }),
  };
}
