import { setMaxListeners } from "node:events";
import { messageOf } from "../../errors.ts";
import { type Reins, ReinsError } from "../../index.ts";
import type { Runner } from "./batch.ts";
import type { Job } from "./jobs.ts";
import type { Ledger } from "./ledger.ts";
import { canChange, concurrencyOf, interrupted, isOverBudget, refused, type WideningFlags } from "./outcome.ts";

/** Runs jobs in this process. Closing it closes `reins`. */
export function localRunner(reins: Reins, flags: WideningFlags & { concurrency?: number; fallback?: unknown }): Runner {
  /** Resolves to a reason when no further job can run. */
  async function runJob(job: Job, ledger: Ledger, signal: AbortSignal): Promise<string | undefined> {
    const isRepeatable = !canChange(job.options, flags, reins);
    if (!isRepeatable) ledger.begin([job]);
    const outcome = await reins.run({ ...job.options, signal }).catch(refused);
    // Without room for its files no job can run, and that is no fault of this one.
    const lacksRoom = /\bENOSPC|\bEDQUOT|no space left|dis[kc] quota|disk is full/i.test(outcome.error?.message ?? "");
    if (isOverBudget(outcome) || (lacksRoom && (isRepeatable || outcome.status === "refused"))) {
      ledger.withdraw(job);
      return outcome.error?.message;
    }
    if (outcome.status !== "cancelled") ledger.record(job, outcome);
    else if (!isRepeatable)
      ledger.record(job, interrupted("The batch was stopped while this job ran.", outcome.changes));
    return lacksRoom ? outcome.error?.message : undefined;
  }

  return {
    async check({ options }, pending) {
      if (pending) throw new Error("This job is queued in Redis. Collect it with --redis.");
      await reins.dryRun(options).catch((error: unknown) => {
        const isMissing = ReinsError.isInstance(error) && error.code === "not-found";
        if (!(isMissing && (options.fallback ?? flags.fallback))) throw error;
      });
    },
    async run(jobs, ledger, signal) {
      // Each run under way listens to it.
      setMaxListeners(0, signal);
      const shared = jobs.values();
      let reason: string | undefined;
      async function lane(): Promise<void> {
        for (const job of shared) {
          if (signal.aborted || reason) return;
          reason = (await runJob(job, ledger, signal).catch(messageOf)) ?? reason;
        }
      }
      await Promise.all(Array.from({ length: Math.min(concurrencyOf(flags, reins), jobs.length) }, lane));
      return reason;
    },
    close: () => reins.close(),
  };
}
