import { AsyncLocalStorage } from "node:async_hooks";
import type { AgentFunction, ResolvedOptions } from "../types.ts";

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
  const { onApproval, onQuestion, functions } = options;
  const awaited = Object.entries(functions ?? {}).map(([name, own]): [string, AgentFunction] => [
    name,
    { ...own, run: (...args) => awaitedBy(run, () => own.run(...args)) },
  ]);
  return {
    ...options,
    onApproval: onApproval && ((...args) => awaitedBy(run, () => onApproval(...args))),
    onQuestion: onQuestion && ((...args) => awaitedBy(run, () => onQuestion(...args))),
    functions: functions && Object.fromEntries(awaited),
  };
}
