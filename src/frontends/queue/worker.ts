import type { Job, Worker } from "bullmq";
import type { FailedAttempt, Reins, RunError, RunOptions } from "../../index.ts";
import { parseParams } from "../server/errors.ts";
import { remoteRunOptions } from "../server/options.ts";
import type { Policy } from "../server/policy.ts";
import {
  canChange,
  concurrencyOf,
  interrupted,
  isOverBudget,
  type Outcome,
  refused,
  type WideningFlags,
} from "./outcome.ts";
import { type Link, logOnce } from "./redis.ts";

/** How long a worker may be silent before its jobs count as orphaned. */
const LOCK_MS = 15_000;
const MAX_WORKER_DEATHS = 3;
const MAX_SETBACKS = 8;
/** Setbacks: failures that are no fault of the job's, and that another worker or a later try may not meet. */
const WORTH_WAITING: unknown[] = ["rate-limit", "overloaded", "network", "billing"];
const FIRST_PAUSE_MS = 2000;
const LONGEST_GUESS_MS = 5 * 60_000;
const LONGEST_PAUSE_MS = 6 * 3_600_000;

/** What a job carries from one try to the next, as its BullMQ progress. */
interface Trail {
  /** Set while a run that can change files is under way. */
  changing?: boolean;
  setbacks?: number;
}

/** How long to take no jobs after this many setbacks in a row. */
export function pauseAfter(strikes: number, retryAt = ""): number {
  const guess = Math.min(FIRST_PAUSE_MS * 2 ** (strikes - 1), LONGEST_GUESS_MS);
  return Math.min(Math.max(guess, Date.parse(retryAt) - Date.now() || 0), LONGEST_PAUSE_MS);
}

export interface WorkerSetup {
  reins: Reins;
  policy: Policy;
  link: Link;
  flags: WideningFlags & { concurrency?: number };
  log: (line: string) => void;
  onOutcome: (id: string, outcome: Outcome) => void;
}

/** Takes jobs from a queue and runs them under the operator's policy. */
export class QueueWorker {
  readonly #setup: WorkerSetup;
  readonly #worker: Worker<unknown, Outcome>;
  readonly #underWay = new Set<Promise<unknown>>();
  #strikes = 0;
  #pause: NodeJS.Timeout | undefined;
  #stop: ((reason?: string) => void) | undefined;
  /** Resolves once the worker takes no more jobs, to a reason if that was not asked for. */
  readonly #stopped = new Promise<string | undefined>((resolve) => {
    this.#stop = resolve;
  });

  constructor(setup: WorkerSetup) {
    const { link, flags, reins, log } = setup;
    this.#setup = setup;
    this.#worker = new link.bullmq.Worker(link.name, (job, _token, signal) => this.#process(job, signal), {
      ...link.options,
      concurrency: concurrencyOf(flags, reins),
      lockDuration: LOCK_MS,
      stalledInterval: 1000,
      maxStalledCount: MAX_WORKER_DEATHS - 1,
      runRetryDelay: 1000,
    });
    this.#worker.on("error", logOnce(log));
    // Another worker may have the job by now.
    this.#worker.on("lockRenewalFailed", (ids) => {
      for (const id of ids) this.#worker.cancelJob(id);
    });
  }

  /** Resolves once the worker has stopped and its jobs have ended, to a reason if it stopped by itself. */
  async done(): Promise<string | undefined> {
    const reason = await this.#stopped;
    clearTimeout(this.#pause);
    const isIdleAndCutOff = this.#underWay.size === 0 && this.#setup.link.options.connection.status !== "ready";
    await this.#worker.close(isIdleAndCutOff);
    return reason;
  }

  /** Takes no more jobs, and lets those under way end. */
  drain(): void {
    this.#stop?.();
  }

  /** Cancels the jobs under way. */
  cancel(): void {
    this.#worker.cancelAllJobs();
  }

  async #process(job: Job, signal: AbortSignal | undefined): Promise<Outcome> {
    // A fetch that was already waiting can deliver a job after the worker has paused.
    const trying = this.#pause || this.#worker.closing ? Promise.resolve(undefined) : this.#try(job, signal);
    this.#underWay.add(trying);
    const outcome = await trying.finally(() => this.#underWay.delete(trying));
    if (outcome) {
      this.#setup.onOutcome(job.name, outcome);
      return outcome;
    }
    await job.moveToWait(job.token);
    throw new this.#setup.link.bullmq.WaitingError();
  }

  /** Resolves to nothing when the job should go back to the queue. */
  async #try(job: Job, signal: AbortSignal | undefined): Promise<Outcome | undefined> {
    const { reins, policy, flags } = this.#setup;
    const { changing, setbacks = 0 } = (job.progress || {}) as Trail;
    if (changing) return interrupted("Its worker died or was cut off while this job ran.");
    let options: RunOptions;
    try {
      options = await policy.admit(parseParams(remoteRunOptions, job.data));
    } catch (error) {
      return refused(error);
    }
    const isRepeatable = !canChange(options, flags, reins);
    if (!isRepeatable) {
      await job.updateProgress({ changing: true, setbacks });
      // With the lock still held, whoever takes the job next is sure to see the mark.
      if (!(await job.extendLock(job.token as string, LOCK_MS))) throw new this.#setup.link.bullmq.WaitingError();
    }
    let hasChanged = !isRepeatable;
    // Chooses no fallback: it is how the library tells whether a failed run has changed something.
    const onFallback = ({ changed }: FailedAttempt): undefined => {
      hasChanged = changed;
    };
    const outcome = await reins.run({ ...options, signal, onFallback }).catch(refused);
    if (outcome.status === "cancelled") {
      return isRepeatable ? undefined : interrupted("Its worker was stopped while this job ran.", outcome.changes);
    }
    const isSetback = outcome.status === "failed" && WORTH_WAITING.includes(outcome.error?.kind);
    if (isSetback) await this.#backOff(outcome.error);
    if (outcome.status === "completed") this.#strikes = 0;
    if (isOverBudget(outcome)) this.#stop?.(outcome.error?.message);
    else if (!isSetback || hasChanged || setbacks + 1 >= MAX_SETBACKS) return outcome;
    await job.updateProgress({ setbacks: setbacks + Number(isSetback) });
    return undefined;
  }

  /** This worker alone pauses: the others have their own keys. */
  async #backOff(error: RunError | undefined): Promise<void> {
    if (this.#pause || this.#worker.closing) return;
    const pause = pauseAfter(++this.#strikes, error?.retryAt);
    this.#setup.log(`A run failed as ${error?.kind}: taking no jobs for ${Math.round(pause / 1000)} s.`);
    this.#pause = setTimeout(() => {
      this.#pause = undefined;
      void this.#worker.resume();
    }, pause);
    await this.#worker.pause(true);
  }
}
