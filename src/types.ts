import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { ReinsErrorCode } from "./errors.ts";
import type {
  AgentId,
  Effort,
  ErrorKind,
  McpServer,
  Permission,
  RunDefaults,
  ToolKind,
  TransportName,
} from "./spec/schema.gen.ts";

export type { AgentId, Effort, ErrorKind, McpServer, Permission, ToolKind, TransportName };

/** From the narrowest to the widest. */
export const PERMISSIONS = ["none", "read-only", "edit", "full"] as const satisfies Permission[];
export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const satisfies Effort[];

export const MAX_PROMPT_BYTES: number = 16 * 1024 * 1024;

export type Status = "completed" | "failed" | "timeout" | "cancelled";

/** What one run used. What the vendor does not report is absent, never 0. */
export interface Usage {
  /** Cached tokens included. */
  inputTokens?: number;
  cachedInputTokens?: number;
  outputTokens?: number;
  reasoningTokens?: number;
  totalTokens?: number;
  costUsd?: number;
  /** True when `costUsd` was computed from prices rather than reported by the vendor. */
  costEstimated?: boolean;
  /** True when `costUsd` is a total that lacks the cost of some run or attempt. */
  costPartial?: boolean;
}

/** `oldText` gives way to `newText`. A new file has no `oldText`, and a deleted one no `newText`. */
export interface TextEdit {
  path: string;
  oldText?: string;
  newText?: string;
  /** Whether the texts are those of the whole file. */
  isWhole: boolean;
}

export interface PlanStep {
  text: string;
  status: "pending" | "in-progress" | "completed";
}

export interface ToolCall {
  id: string;
  name: string;
  kind: ToolKind;
  input: unknown;
  /** What it runs, without the vendor's shell around it. */
  command?: string;
  /** The files and folders that it names. They are absolute, except in a history. */
  paths?: string[];
  /** What it changes, where the vendor tells. In an approval, a whole file's `oldText` comes from the disk. */
  edits?: TextEdit[];
  /** The call that started the subagent which made this one. */
  parentId?: string;
}

export interface ToolResult {
  id: string;
  output: string;
  isError: boolean;
  denied?: boolean;
}

/** One step of a run. `at` is its time, in milliseconds since the epoch. */
export type AgentEvent = EventBody & { at: number };

/** What an event tells. `raw` is the vendor's own record, where there is one. */
export type EventBody = { raw?: unknown } & (
  | { type: "session.started"; sessionRef?: string; model?: string }
  | { type: "message"; text: string; delta: boolean }
  /** Takes back `text`, which is the end of what the `message` events have given so far. */
  | { type: "message.withdrawn"; text: string }
  | { type: "reasoning"; text: string; delta: boolean }
  | ({ type: "tool.call" } & ToolCall)
  | ({ type: "tool.result" } & ToolResult)
  | ({ type: "usage" } & Usage)
  /** The agent's whole plan, each time that it changes. */
  | { type: "plan"; steps: PlanStep[] }
  | { type: "check.started"; command: string; attempt: number }
  | { type: "check.output"; text: string }
  | { type: "check.ended"; passed: boolean; exitCode: number | null }
  /** `trouble` marks an error that the vendor goes on from, as when it retries. */
  | { type: "notice"; message: string; trouble?: ErrorKind; fallback?: { from: string; to: string } }
  | { type: "error"; message: string; kind: ErrorKind }
  | { type: "session.ended"; status: Status }
);

export interface RunError {
  kind: ErrorKind;
  message: string;
  /** When the vendor will take requests again, as an ISO 8601 time. */
  retryAt?: string;
}

/** A tool call that the posture, a rule or `onApproval` refused. */
export interface Denial {
  id: string;
  name: string;
  input: unknown;
  message: string;
}

/** One agent's try within a run that has a fallback. */
export interface Attempt {
  agent: string;
  model?: string;
  status: Status | "refused";
  error?: { kind: string; message: string };
  usage?: Usage;
}

export interface ChangedFile {
  /** From the checkout's top. */
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  /** In lines, and 0 for a binary file. */
  additions: number;
  deletions: number;
  /** A renamed file's earlier path. */
  from?: string;
}

/** What changed in a checkout during a run, as read from the disk. It is plain JSON. */
export interface Changes {
  id: string;
  /** The top of the checkout. For a run on a copy, that of the original. */
  root: string;
  files: ChangedFile[];
  /** As `git apply` takes it. */
  patch: string;
  /** For merging: the earlier content of the changed files that git does not have, compressed. */
  bases?: string[];
  /** Why `patch` is empty, where the changes could not be put into one. */
  incomplete?: string;
  /** With `incomplete`: the copy that is kept, since it alone has the work. */
  copy?: string;
}

export interface ApplySettings {
  /** A folder of the checkout to change. Default: the one that the changes were made for. */
  cwd?: string | undefined;
  /** Takes effect only while no file has been changed. */
  signal?: AbortSignal | undefined;
}

/** The last time that the check ran. */
export interface CheckResult {
  passed: boolean;
  /** How often it ran. */
  attempts: number;
  /** Null where it was stopped. */
  exitCode: number | null;
  /** The last 16 KiB. */
  output: string;
}

/** What a run has come to. With a `schema`, a completed one has `output`. A failed one has `error`. */
export type Result<Output = unknown> = ResultFields<Output> &
  (
    | ({ status: "completed" } & (unknown extends Output ? unknown : { output: Output }))
    | { status: "failed"; error: RunError }
    | { status: "timeout" | "cancelled" }
  );

export interface ResultFields<Output = unknown> {
  /** Tells this run from every other. */
  runId: string;
  status: Status;
  /** The final answer, or as much of it as arrived. */
  text: string;
  /** The validated answer of a run with a `schema`. */
  output?: Output;
  usage: Usage;
  /** Pass it as `resume` to go on with the conversation. */
  sessionRef?: string;
  denials: Denial[];
  error?: RunError;
  /** For a run that could write, in a git checkout or on a copy, whatever its status. */
  changes?: Changes;
  /** Set for a run on a copy, whose `changes` are not in the checkout until they are applied. */
  workspace?: "copy";
  /** Once the run's `check` has run. */
  check?: CheckResult;
  /** Null when a signal ended the process, or when it outlives the turn (a shared or warm one). */
  exitCode: number | null;
  signal: string | null;
  /** The tail of the vendor's standard error. */
  stderr: string;
  durationMs: number;
  /** The agent that answered. */
  agent: string;
  /** The model that answered, where the vendor or the options name it. */
  model?: string;
  transport: string;
  /** Every try, in order, of a run with `fallback` or `onFallback`. */
  attempts?: Attempt[];
  /** The run's `metadata`. */
  metadata?: unknown;
}

/** A file path (relative to the current folder), or the bytes. The type is read from the bytes. */
export type Image = string | { data: Uint8Array; mediaType?: string };

/** A zod schema or any other Standard Schema, or a JSON Schema. */
export type Schema<Output = unknown> = StandardSchemaV1<unknown, Output> | Record<string, unknown>;

/** Only `true`, `"allow"` and `{ allow: true }` let the call go ahead. The model is told a denial's `message`. */
export type Approval = boolean | "allow" | "deny" | { allow: boolean; message?: string };

export interface CallbackContext {
  /** Aborts when the answer is no longer waited for. */
  signal: AbortSignal;
}

/** A tool that runs in the caller's process. */
export interface AgentFunction<Input = unknown> {
  /** Tells the model what it does. */
  description: string;
  /** The schema of an object. Default: no input. */
  input?: Schema<Input>;
  /** A string goes to the model as it is, any other value as JSON, and a throw as the tool's error. */
  run(input: Input, context: CallbackContext): unknown;
}

/** `Inputs` has the type of each function's input, by its name. */
export type AgentFunctions<Inputs = Record<string, unknown>> = { [Name in keyof Inputs]: AgentFunction<Inputs[Name]> };

export interface Question {
  question: string;
  /** The answers that the agent suggests, if any. Any other is taken too. */
  options: string[];
}

/** Every option but the prompt. Those that a config file can hold too are described by its schema. */
export interface AgentOptions<Output = unknown, Inputs = Record<string, unknown>> extends RunDefaults {
  /** The folder the agent works in. Default: the current one. */
  cwd?: string | undefined;
  /** Changes that a copy gets before the agent starts, in order. They are not part of the run's own. */
  baseChanges?: readonly Changes[] | undefined;
  /** Decides a tool call that the posture would deny. One that throws denies. */
  onApproval?: ((call: ToolCall, context: CallbackContext) => Approval | Promise<Approval>) | undefined;
  /** Tools that run in this process, by name. */
  functions?: AgentFunctions<Inputs> | undefined;
  /** Lets the agent ask. Without it the agent has no tool for that. */
  onQuestion?: ((question: Question, context: CallbackContext) => string | Promise<string>) | undefined;
  images?: readonly Image[] | undefined;
  /** The shape of the answer, which arrives validated as `result.output`. */
  schema?: Schema<Output> | undefined;
  /** The `sessionRef` of a conversation to go on with. */
  resume?: string | undefined;
  /** Go on with the newest conversation in `cwd`. */
  continue?: boolean | undefined;
  /** With `resume` or `continue`: branch off under a new `sessionRef`. */
  fork?: boolean | undefined;
  apiKey?: string | undefined;
  /** Any value of yours, which comes back in the Result. The agent never sees it. */
  metadata?: unknown;
  signal?: AbortSignal | undefined;
  onEvent?: ((event: AgentEvent) => void) | undefined;
  onStderr?: ((text: string) => void) | undefined;
  /** For a spec's author: hears of each vendor record that no rule matched. */
  onUnmatched?: ((record: unknown) => void) | undefined;
  /** Tried in order after `rate-limit`, `overloaded`, `network`, `auth`, `billing` or a missing binary. */
  fallback?: readonly AttemptOptions[] | undefined;
  /** Decides what follows any failed attempt: returns the next attempt's options, or nothing. */
  onFallback?:
    | ((failure: FailedAttempt) => AttemptOptions | undefined | Promise<AttemptOptions | undefined>)
    | undefined;
}

export interface RunOptions<Output = unknown, Inputs = Record<string, unknown>> extends AgentOptions<Output, Inputs> {
  prompt: string;
}

/** A run's options with their defaults applied. @hidden */
export type ResolvedOptions = Partial<RunOptions> & {
  agent: string;
  permission: Permission;
  mcp?: Record<string, McpServer>;
};

export type AttemptOptions = Omit<
  Partial<RunOptions>,
  "fallback" | "onFallback" | "signal" | "onEvent" | "schema" | "timeoutMs" | "workspace" | "check" | "policy"
>;

export interface FailedAttempt {
  agent: string;
  error: { kind: ErrorKind | ReinsErrorCode; message: string; retryAt?: string };
  prompt: string;
  /** Whether the attempt may have changed something already. */
  changed: boolean;
}

export interface Run<Output = unknown> {
  /** Each reader gets every event from the first. */
  readonly events: AsyncIterable<AgentEvent>;
  /** The environment variable whose key pays for the run, if one does. */
  readonly keyVariable?: string;
  /** Never rejects. */
  done(): Promise<Result<Output>>;
  /** Ends the turn and its running command. */
  cancel(): void;
  /** Adds to the running turn. Rejects as `unsupported-option` where the vendor cannot take it. */
  steer(text: string): Promise<void>;
}

export type TurnOptions<Output = unknown> = Pick<
  RunOptions<Output>,
  "prompt" | "images" | "schema" | "signal" | "timeoutMs" | "idleTimeoutMs" | "onEvent" | "onStderr" | "metadata"
>;

export type SwitchOptions = Omit<AgentOptions, "cwd" | "workspace" | "baseChanges" | "resume" | "continue" | "fork"> & {
  agent: AgentId;
};

/** A conversation whose turns run in order. */
export interface Session extends AsyncDisposable {
  /** The agent that it was opened with, or has switched to. A Result names the one that answered. */
  readonly agent: string;
  /** That agent's id for the conversation, known once it has started a turn. */
  readonly sessionRef: string | undefined;
  run<Output = unknown>(turn: TurnOptions<Output>): Promise<Result<Output>>;
  start<Output = unknown>(turn: TurnOptions<Output>, settings?: StartSettings): Promise<Run<Output>>;
  /** Adds to the running turn, where the vendor can take it. */
  steer(text: string): Promise<void>;
  /** The next turn starts a new conversation. */
  reset(): Promise<void>;
  /** Applies from the next turn on. */
  setModel(model: string, effort?: Effort | "default"): Promise<void>;
  /** Goes on with another agent, which is given the conversation so far. What belongs to one vendor is not passed on. */
  switchTo(options: SwitchOptions): Promise<void>;
  models(): Promise<ModelInfo[]>;
  /** A new session that branches off this one's conversation. */
  fork(): Promise<Session>;
  close(): Promise<void>;
}

export interface ModelInfo {
  id: string;
  name?: string;
  isDefault?: boolean;
  /** Absent when the vendor does not say. */
  efforts?: Effort[];
}

export interface UsageLimits {
  agent: string;
  /** Whether the vendor can tell its plan limits at all. */
  supported: boolean;
  /** Whether it did so now; `reason` says why not. */
  available: boolean;
  reason?: string;
  plan?: string;
  windows: PlanWindow[];
}

/** One limit of a plan. */
export interface PlanWindow {
  /** Stays the same from one reading to the next, and is unique for its agent. */
  id: string;
  /** For people. */
  name: string;
  /** Its length, where the vendor tells. */
  minutes?: number;
  usedPercent: number;
  /** ISO 8601. */
  resetsAt?: string;
}

export interface AgentInfo {
  id: string;
  name: string;
  installed: boolean;
  /** False when config switches the agent off. */
  enabled: boolean;
  /** The command that installs it. */
  install?: string;
  path?: string;
  version?: string;
  transports: string[];
  /** The postures that a run can have on this machine. */
  postures: Permission[];
  efforts: Effort[];
  /** The model that your defaults name for it. */
  model?: string;
  /** Whether your defaults let it act past a posture, as `tools.approve`, `mcp` and `projectSettings` do. */
  widened: boolean;
  /** The options that at least one transport in `auto` honours. */
  options: string[];
  /** How its spec is known to be right: "run against 1.2.3", "documented only" or "not verified". */
  verified: string;
  /** The files that its spec and overrides came from. */
  sources: string[];
}

export type ContentBlock =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  | ({ type: "tool.call" } & ToolCall)
  | ({ type: "tool.result" } & ToolResult)
  | { type: "command"; name: string; args?: string };

export interface HistoryMessage {
  id: string;
  role: "user" | "assistant";
  /** ISO 8601. */
  timestamp?: string;
  content: ContentBlock[];
  usage?: Usage;
  /** The vendor's own records of it, unless `raw: false` was passed. */
  raw?: unknown[];
}

export interface ConversationInfo {
  sessionRef: string;
  /** ISO 8601. */
  updatedAt: string;
  /** The start of the user's first words. */
  title?: string;
}

/** What a run would start, with secrets masked. */
export interface DryRun {
  command: string;
  args: string[];
  env: Record<string, string>;
  transport: string;
  cwd: string;
  permission: Permission;
  /** Whether the OS sandbox is put around it. */
  sandboxed: boolean;
  files: Record<string, string>;
  /** What a plugin sends in its protocol. */
  params: { session: unknown; turn: unknown };
  /** The variable whose key pays for the run, if one does. */
  keyVariable?: string;
  /** The files that the spec and its overrides came from. */
  sources: string[];
}

export interface StartSettings {
  /** With `false` the run stores no events: they reach `onEvent` alone, and `run.events` is empty. Default: true. */
  keepEvents?: boolean | undefined;
  /** Asked after each event. While a promise that it returns is pending, the vendor's output is left unread. */
  pace?: (() => Promise<unknown> | undefined) | undefined;
}
