import { AsyncLocalStorage } from "node:async_hooks";
import type { ResolvedOptions } from "../types.ts";
import { mapValues } from "../util/objects.ts";

/** A callback that a run is waiting for. */
interface Wait {
  run: object;
  isOver: boolean;
  outer: Wait | undefined;
}

const waits = new AsyncLocalStorage<Wait>();

/** Calls back on behalf of `run`. A run that the callback starts must not wait for that one, or neither would end. */
export async function awaitedBy<T>(run: object, callback: () => T): Promise<Awaited<T>> {
  const wait = { run, isOver: false, outer: waits.getStore() };
  try {
    return await waits.run(wait, callback);
  } finally {
    wait.isOver = true;
  }
}

/** The runs that are waiting for the code that calls this. */
export function awaitingRuns(wait: Wait | undefined = waits.getStore()): object[] {
  return wait && !wait.isOver ? [wait.run, ...(wait.outer ? awaitingRuns(wait.outer) : [])] : [];
}

/** The options, with each callback that a turn waits for made on behalf of `run`. */
export function withCallbacksAwaitedBy(run: object, options: ResolvedOptions): ResolvedOptions {
  const awaited =
    <Args extends unknown[], T>(callback: (...args: Args) => T) =>
    (...args: Args) =>
      awaitedBy(run, () => callback(...args));
  const { onApproval, onQuestion, functions } = options;
  return {
    ...options,
    onApproval: onApproval && awaited(onApproval),
    onQuestion: onQuestion && awaited(onQuestion),
    functions: functions && mapValues(functions, (own) => ({ ...own, run: awaited(own.run.bind(own)) })),
  };
}
