import {
  type ClientContext,
  client,
  type InitializeResponse,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionResponse,
} from "@agentclientprotocol/sdk";
import type { AgentCapabilities } from "@agentclientprotocol/sdk/unstable";
import { type Host, isRecord, merge, VERSION, type VendorProcess } from "../../src/plugin.ts";
import type { Controls } from "./controls.ts";
import { refusal } from "./permissions.ts";
import type { PluginSettings } from "./settings.ts";
import { type Incoming, openWire } from "./wire.ts";

/** A running turn, as the process sees it. */
export interface Listener {
  hear(message: Incoming, line?: string): void;
  stray(text: string): void;
  decide(request: Incoming): Promise<RequestPermissionResponse>;
}

const MOST_BANNER_LINES = 20;

/** One agent process: sends its messages to the session that they belong to. */
export class Peer {
  readonly host: Host;
  readonly settings: PluginSettings;
  readonly vendor: VendorProcess;
  readonly agent: ClientContext;
  /** By session id. What comes for a session with no running turn, such as replayed history, reaches no run. */
  readonly turns = new Map<string, Listener>();
  readonly sessions = new Set<Controls>();
  /** Stray lines that no turn has heard yet. */
  readonly banner: string[] = [];
  capabilities: AgentCapabilities = {};
  /** How many sessions Reins is done with and the agent still holds. */
  unclosed = 0;

  constructor(host: Host, vendor: VendorProcess) {
    this.host = host;
    this.settings = host.section.plugin ?? {};
    this.vendor = vendor;
    const wire = openWire(this.vendor, {
      notification: (message, line) => this.#notified(message, line),
      stray: (text) => {
        if (this.turns.size > 0) this.#turnOf(undefined)?.stray(text);
        else if (this.sessions.size === 0 && this.banner.length < MOST_BANNER_LINES) this.banner.push(text);
      },
    });
    this.agent = client()
      .onRequest("*", ({ method, params }) => this.#asked({ method, params: isRecord(params) ? params : {} }))
      .connect(wire).agent;
  }

  async initialize(): Promise<void> {
    // No `fs` and no `terminal`: the agent's tools stay in its own process, where the posture holds them.
    const offer = {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: "reins", version: VERSION },
      clientCapabilities: {
        fs: { readTextFile: false, writeTextFile: false },
        terminal: false,
        session: { notices: {} },
      },
    };
    const params = merge(offer, this.settings.initialize, "replace");
    const answer = await this.agent.request<InitializeResponse>("initialize", params);
    if (answer.protocolVersion !== PROTOCOL_VERSION) {
      throw new Error(
        `${this.host.spec.name} speaks version ${answer.protocolVersion} of ACP, and Reins version ${PROTOCOL_VERSION}. Use another transport.`,
      );
    }
    this.capabilities = answer.agentCapabilities ?? {};
  }

  requireIdle(sessionId: string): void {
    if (this.turns.has(sessionId))
      throw new Error(`Another run has a turn under way in the conversation ${sessionId}.`);
  }

  /** A message that names no session goes to a turn only where it cannot be another's. */
  #turnOf(sessionId: unknown): Listener | undefined {
    if (typeof sessionId === "string") return this.turns.get(sessionId);
    return this.turns.size === 1 ? this.turns.values().next().value : undefined;
  }

  #notified(message: Incoming, line: string): void {
    const { sessionId, update } = message.params;
    if (isRecord(update) && /^(current_mode|config_option)_update$/.test(String(update.sessionUpdate))) {
      for (const controls of this.sessions) if (controls.sessionId === sessionId) controls.learn(update);
    }
    this.#turnOf(sessionId)?.hear(message, line);
  }

  #asked(request: Incoming): unknown {
    const { method, params } = request;
    const turn = this.#turnOf(params.sessionId);
    turn?.hear(request);
    if (method === "session/request_permission") return turn ? turn.decide(request) : refusal(request);
    const { answers = {} } = this.settings;
    if (Object.hasOwn(answers, method)) return answers[method];
    throw RequestError.methodNotFound(method);
  }
}
