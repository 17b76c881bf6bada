import { type AgentOptions, type Changes, couldLeaveChanges, type Reins, type Result } from "../../index.ts";
import { describeError } from "../server/errors.ts";

/** How a job ended: with its run's Result, refused before it started, or cut off with nobody left to say how far it got. */
export type Outcome =
  Result | { status: "refused" | "interrupted"; error: { code: string; message: string }; changes?: Changes };

export function refused(cause: unknown): Outcome {
  const { code, error } = describeError(cause);
  return { status: "refused", error: { code, message: error } };
}

export const interrupted = (cause: string, changes?: Changes): Outcome => ({
  status: "interrupted",
  changes,
  error: {
    code: "interrupted",
    message: `${cause} It may have changed files, so it was not repeated. Check its folder, then use --retry.`,
  },
});

/** The operator's flags that can let a run change something. */
export interface WideningFlags
  extends Pick<AgentOptions, "agent" | "permission" | "projectSettings" | "workspace" | "mcp"> {
  approve?: string[];
}

/**
 * Whether a run with these options is able to change anything. Its events are no evidence once it is cut off:
 * some vendors report a command only after it has ended.
 */
export function canChange(options: AgentOptions, flags: WideningFlags, { config }: Reins): boolean {
  const agent = options.agent ?? flags.agent ?? config.defaults?.agent ?? "";
  const fromFlags = { ...flags, tools: { approve: flags.approve } };
  const layers = [options, fromFlags, config.agents?.[agent]?.defaults, config.defaults];
  const permission = layers.find((layer) => layer?.permission)?.permission;
  const workspace = layers.find((layer) => layer?.workspace)?.workspace;
  return [...layers, ...(options.fallback ?? [])].some((layer) =>
    couldLeaveChanges({ ...layer, permission, workspace }),
  );
}

const DEFAULT_CONCURRENCY = 4;

/** The size of the instance's pool, so that no job waits inside it or is refused as `queue-full`. */
export const concurrencyOf = (flags: { concurrency?: number }, { config }: Reins): number =>
  flags.concurrency ?? config.concurrency ?? DEFAULT_CONCURRENCY;

/** No fault of the job's: it is left for a later batch, or for another worker. */
export const isOverBudget = (outcome: Outcome): boolean =>
  outcome.status === "refused" && outcome.error.code === "budget-exceeded";
