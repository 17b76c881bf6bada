import { Faults, type Job, type JobRef, keyOf } from "./jobs.ts";
import type { Ledger, Pending } from "./ledger.ts";
import { interrupted } from "./outcome.ts";

/** Where jobs run: in this process, or on workers. */
export interface Runner {
  /** Throws what keeps a job from running. Starts nothing. */
  check(job: Job, pending: Pending | undefined): Promise<void> | void;
  /** Records each job as it ends. Resolves to a reason when it stops before the last. */
  run(jobs: Job[], ledger: Ledger, signal: AbortSignal): Promise<string | undefined>;
  close(): Promise<void>;
}

export interface Plan {
  path: string;
  jobs: Job[];
  /** Run again the jobs that did not complete, or have changed. */
  retry?: boolean;
}

const CHANGED = "This job, or a flag that shapes it, has changed since";

/** Checks every job that is left, and only then changes the ledger. Returns the jobs to run. */
export async function prepareBatch({ path, jobs, retry }: Plan, ledger: Ledger, runner: Runner): Promise<Job[]> {
  const faults = new Faults(path);
  const left: Job[] = [];
  const cutOff: JobRef[] = [];
  for (const job of jobs) {
    const [recorded, pending] = [ledger.recorded.get(keyOf(job)), ledger.pending.get(keyOf(job))];
    const hasChanged = ((recorded ?? pending)?.fingerprint ?? job.fingerprint) !== job.fingerprint;
    if (pending && !pending.batch) {
      cutOff.push({ ...pending, options: job.options });
    } else if (hasChanged && pending) {
      faults.add(job.place, `${CHANGED} it was queued. Change it back, or give it a new id.`);
    } else if (hasChanged && !retry) {
      faults.add(job.place, `${CHANGED} its result was recorded. Use --retry to replace that, or another --out.`);
    } else if (!recorded || (retry && (hasChanged || recorded.status !== "completed"))) {
      try {
        await runner.check(job, pending);
        left.push(job);
      } catch (error) {
        faults.add(job.place, error);
      }
    }
  }
  faults.throwIfAny();
  await ledger.forget(left.filter((job) => ledger.recorded.has(keyOf(job))));
  for (const job of cutOff) ledger.record(job, interrupted("The batch was killed while this job ran."));
  return left;
}
