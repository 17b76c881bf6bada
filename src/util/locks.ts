import { deferred, unlessAborted } from "./timing.ts";

export interface Lock {
  /** The run, or whatever else wants it. */
  who: object;
  on: string;
  /** The runs whose callbacks started it. */
  awaitedBy: object[];
}

/** Lets those who want things that overlap have them one at a time, in the order in which they came. */
export class Locks {
  /** In that order, each with whether it is held. */
  readonly #locks = new Map<Lock, boolean>();
  readonly #overlap: (a: string, b: string) => boolean;
  #released = deferred<void>();

  constructor(overlap: (a: string, b: string) => boolean = Object.is) {
    this.#overlap = overlap;
  }

  /** Resolves when it is held or `signal` aborts, with whether it had to wait. Call `release` in either case. */
  async acquire(lock: Lock, signal: AbortSignal, onWait?: () => void): Promise<boolean> {
    this.#locks.set(lock, false);
    const mustWait = this.#isBlocked(lock);
    if (mustWait) onWait?.();
    while (!signal.aborted && this.#isBlocked(lock)) await unlessAborted(this.#released.promise, signal);
    if (this.#locks.has(lock)) this.#locks.set(lock, !signal.aborted);
    return mustWait;
  }

  release(lock: Lock | undefined): void {
    if (!lock || !this.#locks.delete(lock)) return;
    this.#released.resolve();
    this.#released = deferred();
  }

  #isBlocked(lock: Lock): boolean {
    const isAwaited = lock.awaitedBy.length > 0;
    // A run that waits for another does nothing meanwhile.
    const paused = isAwaited ? [...this.#locks.keys()].flatMap(({ awaitedBy }) => awaitedBy) : [];
    let isEarlier = true;
    for (const [other, isHeld] of this.#locks) {
      isEarlier &&= other !== lock;
      const goesFirst = other !== lock && (isAwaited ? isHeld && !paused.includes(other.who) : isHeld || isEarlier);
      if (goesFirst && this.#overlap(other.on, lock.on)) return true;
    }
    return false;
  }
}
