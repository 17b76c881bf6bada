/** Whether `work` settled within `ms`. The timer keeps the host alive meanwhile, and no longer. */
export async function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, ms, false);
  });
  const settled = (): boolean => true;
  return Promise.race([work.then(settled, settled), late]).finally(() => clearTimeout(timer));
}

/** Calls `listener` when the signal aborts, or now if it has. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return () => signal?.removeEventListener("abort", listener);
}

/** A date, or seconds or milliseconds since 1970, as ISO 8601. */
export function isoTime(value: unknown): string | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  const number = Number(value);
  const time = new Date(Number.isNaN(number) ? String(value) : number < 1e11 ? number * 1000 : number);
  return Number.isNaN(time.getTime()) ? undefined : time.toISOString();
}

export function ignore(): undefined {}

/** What `work` gives, or nothing where it throws. */
export function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Runs a caller's callback, whose failure must not disturb the run. */
export function notify<T>(callback: ((value: T) => unknown) | undefined, value: T): void {
  const result = callback && orNothing(() => callback(value));
  if (result instanceof Promise) result.catch(ignore);
}

/** What `work` gives, or nothing once the signal aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  const aborted = deferred<undefined>();
  const stopListening = onAbort(signal, () => aborted.resolve(undefined));
  return Promise.race([work, aborted.promise]).finally(stopListening);
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<T>(): { promise: Promise<T>; resolve(value: T): void } {
  let resolve: (value: T) => void = ignore;
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

const BREATH_EVERY_MS = 10;

/** For a long loop to await at each step. Now and then it lets other work in, and throws once `signal` has aborted. */
export function breather(signal?: AbortSignal): () => Promise<void> | undefined {
  let last = performance.now();
  const breathe = async (): Promise<void> => {
    await new Promise(setImmediate);
    last = performance.now();
    signal?.throwIfAborted();
  };
  return () => (performance.now() - last < BREATH_EVERY_MS ? undefined : breathe());
}
