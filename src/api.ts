import type { AgentConfig, AgentSpec, Config } from "./spec/schema.gen.ts";
import type { Transport } from "./transport.ts";
import type {
  AgentId,
  AgentInfo,
  AgentOptions,
  ApplySettings,
  Changes,
  ConversationInfo,
  DryRun,
  HistoryMessage,
  ModelInfo,
  Result,
  Run,
  RunOptions,
  Session,
  StartSettings,
  UsageLimits,
} from "./types.ts";

/** Any run option given here is a default for every run. */
export interface ReinsOptions<Inputs = Record<string, unknown>>
  extends AgentOptions<unknown, Inputs>,
    Pick<Config, "concurrency" | "maxQueue" | "budget" | "pricing" | "copies"> {
  /** A config file to use, trusted, in place of the project's; `false` skips project files. */
  config?: string | false | undefined;
  /** Apply the project's files without a record from `reins trust`. */
  trust?: boolean | undefined;
  /** Further specs: file paths, or the specs themselves. */
  specs?: readonly (string | AgentSpec)[] | undefined;
  /** Per agent, as under `agents` in a config file; `defaults` takes any run option. */
  agents?: Record<string, Omit<AgentConfig, "defaults"> & { defaults?: AgentOptions }> | undefined;
  /** Further transports. */
  plugins?: readonly Transport[] | undefined;
}

export interface Reins extends AsyncDisposable {
  /** The user's and the project's config, merged. */
  readonly config: Config;
  /** Runs a prompt to its end. Rejects only for a set-up problem, with a `ReinsError`. */
  run<Output = unknown, Inputs = Record<string, unknown>>(options: RunOptions<Output, Inputs>): Promise<Result<Output>>;
  /** Resolves once the run has passed its set-up checks; it may still wait in the queue. */
  start<Output = unknown, Inputs = Record<string, unknown>>(
    options: RunOptions<Output, Inputs>,
    settings?: StartSettings,
  ): Promise<Run<Output>>;
  session<Inputs = Record<string, unknown>>(options?: AgentOptions<unknown, Inputs>): Promise<Session>;
  /** Prepares the first run with these options. */
  warm(options?: AgentOptions): Promise<void>;
  /** What a run would start. Starts nothing. */
  dryRun(options?: Partial<RunOptions>): Promise<DryRun>;
  /** Every agent that has a spec. `versions: false` runs no vendor. */
  agents(options?: { versions?: boolean }): Promise<AgentInfo[]>;
  /** The loaded specs, overrides applied. */
  specs(): AgentSpec[];
  /** The user's own list if it has this agent, else the vendor's catalog; with `live`, the catalog as it is now. */
  models(agent: AgentId, options?: AgentOptions & { live?: boolean }): Promise<ModelInfo[]>;
  /** Plan limits of one agent. Sends no prompt, and does not throw for a vendor's failure. */
  usageLimits(agent: AgentId, options?: AgentOptions): Promise<UsageLimits>;
  /** Plan limits of every installed agent. */
  usageLimits(): Promise<UsageLimits[]>;
  /** A stored conversation. `raw: false` leaves out the vendor's own records, which saves memory. */
  history(options: AgentOptions & { sessionRef: string; raw?: boolean }): Promise<HistoryMessage[]>;
  /** The same messages one at a time, for a conversation that is too long to hold. */
  messages(options: AgentOptions & { sessionRef: string; raw?: boolean }): AsyncIterable<HistoryMessage>;
  /** The stored conversations of `cwd`, newest first. */
  conversations(options?: AgentOptions & { limit?: number }): Promise<ConversationInfo[]>;
  /** Makes a run's changes in its checkout, merged with later edits. All or nothing: it rejects as `conflict`. */
  apply(changes: Changes | undefined, settings?: ApplySettings): Promise<void>;
  /** Takes them out again, in the same way. */
  revert(changes: Changes | undefined, settings?: ApplySettings): Promise<void>;
  /** Cancels what still runs and ends every process. */
  close(): Promise<void>;
}
