import type PQueue from "p-queue";
import { ReinsError } from "../errors.ts";
import type { Config } from "../spec/schema.gen.ts";
import { deferred, ignore, onAbort } from "../util/timing.ts";

/** A place in the queue, taken or waited for. */
export interface Ticket {
  /** Resolves when the run may start, or when it was cancelled in the queue. Absent if it may start now. */
  wait?: Promise<void>;
  release(): void;
}

export interface Queue {
  enter(signal: AbortSignal): Ticket;
}

function limited(queue: PQueue, maxQueue: number): Queue {
  return {
    enter(signal) {
      const mustWait = queue.pending >= queue.concurrency;
      if (mustWait && queue.size >= maxQueue) {
        throw new ReinsError(
          "queue-full",
          `${queue.pending} runs are under way and ${queue.size} wait (maxQueue). Try again later.`,
        );
      }
      const { promise: held, resolve: release } = deferred<void>();
      // A signal of its own, since the queue would also free the place of a run that is cancelled but still ending.
      const inQueue = new AbortController();
      const stopListening = onAbort(signal, () => inQueue.abort());
      const wait = new Promise<void>((start) => {
        const hold = (): Promise<void> => {
          stopListening();
          start();
          return held;
        };
        queue.add(hold, { signal: inQueue.signal }).catch(() => start());
      });
      return { wait: mustWait ? wait : undefined, release };
    },
  };
}

export async function createQueue({ concurrency, maxQueue = Number.POSITIVE_INFINITY }: Config): Promise<Queue> {
  if (concurrency === undefined) return { enter: () => ({ release: ignore }) };
  const { default: Limiter } = await import("p-queue");
  return limited(new Limiter({ concurrency }), maxQueue);
}
