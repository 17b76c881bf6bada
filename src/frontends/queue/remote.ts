import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunOptions } from "../../index.ts";
import { onAbort, settlesWithin } from "../../util/timing.ts";
import { parseParams } from "../server/errors.ts";
import { MAX_REQUEST_BYTES, remoteRunOptions } from "../server/options.ts";
import type { Runner } from "./batch.ts";
import { type Job, type JobRef, keyOf } from "./jobs.ts";
import type { Ledger } from "./ledger.ts";
import { interrupted, type Outcome } from "./outcome.ts";
import { type Link, logOnce } from "./redis.ts";

const POLL_MS = 100;
/** How long a batch that is told to stop waits for Redis to get anything done. */
const PATIENCE_MS = 2000;
const JOBS_PER_REQUEST = 200;

/** BullMQ's own `remove` would also delete a job that a worker finished a moment ago, with its result. */
const WITHDRAW = `
  if redis.call("HEXISTS", KEYS[2], "processedOn") == 1 or redis.call("LREM", KEYS[1], 1, ARGV[1]) == 0 then return 0 end
  return redis.call("DEL", KEYS[2])`;

function* slices<Item>(items: Item[]): Generator<Item[]> {
  for (let at = 0; at < items.length; at += JOBS_PER_REQUEST) yield items.slice(at, at + JOBS_PER_REQUEST);
}

/** Hands jobs to the workers of a queue. `withDefaults` gives the options that are sent for a job. */
export function remoteRunner(
  link: Link,
  withDefaults: (options: RunOptions) => object,
  log: (line: string) => void,
): Runner {
  // Nobody reads the event stream, which would keep a copy of each answer.
  const queue = new link.bullmq.Queue<object, Outcome>(link.name, {
    ...link.options,
    streams: { events: { maxLen: 0 } },
  });
  queue.on("error", logOnce(log));
  /** The jobs that are in Redis, by their id there, oldest first. */
  const awaited = new Map<string, JobRef>();
  const nameOf = (batch: string, job: JobRef): string =>
    `${batch}.${Buffer.from(JSON.stringify(keyOf(job))).toString("base64url")}`;

  async function send(jobs: Job[], batch: string, ledger: Ledger): Promise<void> {
    // Noted first, so that after a kill they are sent under the same names, which Redis takes only once.
    ledger.begin(jobs, { batch });
    for (const job of jobs) awaited.set(nameOf(batch, job), job);
    await queue.addBulk(
      jobs.map((job) => ({ name: keyOf(job), data: withDefaults(job.options), opts: { jobId: nameOf(batch, job) } })),
    );
    ledger.begin(jobs, { batch, sent: true });
  }

  /** Redis holds a result until it is on disk here, so it makes no difference when, or for how long, this side is away. */
  async function collect(ledger: Ledger): Promise<number> {
    const ended = (await queue.getRanges(["completed", "failed"], 0, -1, true)).filter((name) => awaited.has(name));
    for (const names of slices(ended)) {
      const found = await Promise.all(names.map((name) => queue.getJob(name)));
      for (const { id = "", returnvalue, failedReason } of found.filter((entry) => entry !== undefined)) {
        ledger.record(
          awaited.get(id) as JobRef,
          returnvalue ?? interrupted(`No worker finished this job (${failedReason}).`),
        );
        awaited.delete(id);
      }
      ledger.flush();
      await Promise.all(names.map((name) => queue.remove(name)));
    }
    return ended.length;
  }

  async function reportLost(ledger: Ledger): Promise<void> {
    for (const [name, job] of awaited) {
      if (await link.options.connection.exists(queue.toKey(name))) return;
      ledger.record(job, interrupted("Redis does not hold this job or its result."));
      awaited.delete(name);
    }
  }

  async function withdrawWaiting(ledger: Ledger): Promise<void> {
    // Newest first, which is the end of the list that Redis searches from.
    for (const slice of slices([...awaited].reverse())) {
      const withdrawals = slice.map(async ([name, job]) => {
        if (!(await link.options.connection.eval(WITHDRAW, 2, queue.toKey("wait"), queue.toKey(name), name))) return;
        ledger.withdraw(job);
        awaited.delete(name);
      });
      await Promise.all(withdrawals);
    }
  }

  async function run(jobs: Job[], ledger: Ledger, signal: AbortSignal): Promise<string | undefined> {
    const batch = [...ledger.pending.values()].find((job) => job.batch)?.batch ?? randomUUID();
    const fresh: Job[] = [];
    for (const job of jobs) {
      if (ledger.pending.get(keyOf(job))?.sent) awaited.set(nameOf(batch, job), job);
      else fresh.push(job);
    }
    for (const slice of slices(fresh)) if (!signal.aborted) await send(slice, batch, ledger);
    if (awaited.size > 0) log(`Waiting for the workers of queue "${link.name}" on ${link.address}.`);
    while (awaited.size > 0 && !signal.aborted) {
      if ((await collect(ledger)) > 0) continue;
      await reportLost(ledger);
      await sleep(POLL_MS);
    }
    await withdrawWaiting(ledger);
    return awaited.size > 0 ? `Workers go on with the jobs that they have started (${awaited.size}).` : undefined;
  }

  return {
    check({ options }) {
      const sent = withDefaults(options);
      parseParams(remoteRunOptions, sent);
      if (Buffer.byteLength(JSON.stringify(sent)) > MAX_REQUEST_BYTES)
        throw new Error("A queued job may hold 32 MiB at most.");
    },
    run(jobs, ledger, signal) {
      // A request waits for as long as Redis is away. The ledger already holds what a later batch needs to go on.
      const givenUp = new Promise<string>((resolve) => {
        const reason = "Redis does not answer, so the jobs that were sent stay queued.";
        onAbort(signal, () => {
          let count = awaited.size;
          const look = (): void => {
            if (awaited.size === count) resolve(reason);
            count = awaited.size;
          };
          setInterval(look, PATIENCE_MS).unref();
        });
      });
      return Promise.race([run(jobs, ledger, signal), givenUp]);
    },
    async close() {
      await settlesWithin(queue.close(), PATIENCE_MS);
      link.options.connection.disconnect();
    },
  };
}
