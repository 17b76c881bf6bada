import type { Readable, Writable } from "node:stream";
import type { AgentSpec, TransportSpec } from "./spec/schema.gen.ts";
import type { ErrorKind, McpServer, Permission, ToolCall, ToolKind, ToolResult, Usage } from "./types.ts";

/** A way to talk to a vendor. The generic runner is one; each plugin is another. */
export interface Transport {
  /** The key under `transports` in a spec. */
  readonly name: string;
  /** Specs that come with the plugin. */
  readonly specs?: AgentSpec[];
  /** Whether one connection can hold several conversations at once. */
  readonly shared?: boolean;
  /** Whether it reports usage by itself, where the spec has no rule for that. */
  readonly reportsUsage?: boolean;
  /** Whether every conversation takes one turn only. A session then needs the option `resume`. */
  readonly singleTurn?: boolean;
  /** Whether it only carries records. The prompt then goes to standard input, and the spec's rules and the exit code tell all. */
  readonly rulesOnly?: boolean;
  /** Called before the transport is chosen. Rejects with a `ReinsError` when something that it needs is missing. */
  check?(): Promise<void>;
  /** Called once for each process that Reins wants. */
  connect(host: Host): Promise<Connection>;
}

/** The spec's fragments, joined. */
export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  /** The process's own folder, which holds the spec's `files`. */
  dir: string;
  /** The vendor's home as the process sees it. */
  home?: string;
}

/** What Reins gives a transport. */
export interface Host {
  readonly spec: AgentSpec;
  /** The spec's section for this transport. */
  readonly section: TransportSpec;
  readonly launch: Launch;
  /**
   * Starts the launch, inside the OS sandbox where the posture needs it. Reins keeps its standard error, fails open
   * turns when it dies, and ends its whole tree afterwards. `changes` is for an SDK that builds its own arguments.
   */
  spawn(changes?: Partial<Pick<Launch, "args" | "env">>): VendorProcess;
  /** No further conversation joins this process, and it ends with its last one. */
  retire(): void;
}

export interface Exit {
  exitCode: number | null;
  signal: string | null;
}

export interface VendorProcess {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Never rejects. */
  readonly exited: Promise<Exit>;
  /** Reads `stdout` by lines, to its end. Rejects past the line limit. */
  readLines(onLine: (line: string) => void): Promise<void>;
  /** Ends the process and all that it started. */
  stop(): Promise<void>;
}

export interface Connection {
  /** Starts, resumes or forks a conversation. It may be called well ahead of the first turn, which may never come. */
  open(request: ConversationRequest): Promise<Conversation>;
}

export interface ConversationRequest {
  cwd: string;
  permission: Permission;
  resume?: string;
  fork: boolean;
  persist: boolean;
  /** Whether the caller decides tool calls through `onApproval`. */
  approvals: boolean;
  mcp: Record<string, McpServer>;
  /** For `cli`: whether the process is to stay after its turn, for the spec's `warm.reset`. @hidden */
  keepsProcess?: boolean;
  /** The fragments' `session` maps, merged. */
  params: Record<string, unknown>;
}

export interface Conversation {
  /** Set it when the conversation takes one turn only: a session then resumes on a new one. */
  readonly singleTurn?: boolean;
  /** The id under which the vendor has stored it before any turn. Reins deletes that if no turn follows. @hidden */
  readonly storedAs?: string;
  /**
   * Resolves when the turn is over. Once `turn.signal` aborts, it interrupts the turn and its running command, and
   * resolves when they have ended; if it has not within `killGraceMs`, Reins ends the process.
   */
  turn(turn: Turn): Promise<void>;
  steer?(text: string): Promise<void>;
  /** Frees the conversation in a process that lives on. */
  close?(): Promise<void>;
}

export interface ImageFile {
  path: string;
  mediaType: string;
  /** Base64. */
  data: string;
}

/**
 * How one reply of the model ended.
 * - `stop`: it is whole.
 * - `output-limit`, `incomplete`: it was cut, or broke off. If the vendor goes on, the next message continues it.
 * - `unknown`: the vendor does not say, and goes on without a tool call only to continue a reply.
 * - `content-filter`: the provider ended it. If the vendor goes on, the next message replaces it.
 * - `discarded`: the vendor threw it away, as before a retry.
 * - `summary`: it is the vendor's own note, such as a compaction's, and was never meant for the user.
 */
export type FinishReason =
  "stop" | "output-limit" | "incomplete" | "unknown" | "content-filter" | "discarded" | "summary";

/** What a transport or a stream rule reports. Reins turns these into the run's events and its Result. */
export type Report =
  | { type: "session.started"; sessionRef?: string; model?: string }
  | { type: "message" | "reasoning"; text?: string; delta?: boolean; id?: string }
  | { type: "finish"; reason: FinishReason; id?: string }
  | { type: "answer"; text?: string; output?: unknown }
  | ({ type: "tool.call" } & Partial<ToolCall>)
  | ({ type: "tool.result" } & Partial<ToolResult>)
  | ({ type: "usage"; total?: "run" | "conversation" | "earlier"; contextTokens?: number } & Usage)
  | { type: "plan"; steps: unknown[] }
  | { type: "notice"; message?: string }
  | { type: "error"; message?: string; kind?: ErrorKind; status?: number; retryAt?: string | number; fatal?: boolean }
  | { type: "end"; status: "completed" | "failed" };

export interface Turn {
  /** Already made safe as the spec's `defuse` says. */
  readonly prompt: string;
  readonly images: ImageFile[];
  /** The fragments' `stdin`, merged. */
  readonly stdin: unknown;
  /** The fragments' `turn` maps, merged. */
  readonly params: Record<string, unknown>;
  readonly signal: AbortSignal;
  /** Runs the section's stream rules on a vendor record. `line` is its source text, where there is one. */
  record(raw: unknown, line?: string): void;
  /** Reports what no rule can express. An `error` that is not `fatal` is a notice unless the turn then fails. */
  report(report: Report, raw?: unknown): void;
  /** Asks the caller about a call that the posture would deny. A refusal is reported as a denial. Never rejects. */
  approve(call: { id: string; name: string; input: unknown; kind?: ToolKind }): Promise<boolean>;
  /** What the caller has said in denying the call with this id, if anything. The model must be told it. */
  reasonFor(id: string): string | undefined;
}
