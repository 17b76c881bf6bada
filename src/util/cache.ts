import { join } from "node:path";
import { storedJson, writePrivateFile } from "./files.ts";
import { digest } from "./objects.ts";
import { cacheDir } from "./paths.ts";
import { orNothing } from "./timing.ts";

/** A map that forgets its oldest entries past a size. */
export class Recent<Value> extends Map<string, Value> {
  readonly #most: number;

  constructor(most: number) {
    super();
    this.#most = most;
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    if (this.size >= this.#most) this.delete(this.keys().next().value as string);
    return super.set(key, value);
  }
}

/** Remembers an answer for each key, for as long as its `stamp` stays the same. A failure is not kept. */
export function memory<Value>(most: number): (key: string, stamp: unknown, compute: () => Value) => Value {
  const answers = new Recent<{ stamp: unknown; value: Value }>(most);
  return (key, stamp, compute) => {
    const known = answers.get(key);
    if (known && known.stamp === stamp) return known.value;
    const value = compute();
    answers.set(key, { stamp, value });
    if (value instanceof Promise) value.catch(() => answers.delete(key));
    return value;
  };
}

const underWay = memory<Promise<unknown>>(1000);

/** Computes a value once for each key, across processes. A failure is not kept. */
export async function cached<T>(key: unknown, maxAgeMs: number, compute: () => Promise<T>): Promise<T> {
  const file = join(cacheDir(), `${digest(key)}.json`);
  const stored = orNothing(() => storedJson<{ at: number; value: T }>(file));
  if (stored && Date.now() - stored.at < maxAgeMs) return stored.value;
  // In a read-only home the answer lasts as long as this process, or until its time is up.
  return underWay(file, `${stored?.at} ${Math.floor(Date.now() / maxAgeMs)}`, async () => {
    const value = await compute();
    orNothing(() => writePrivateFile(file, JSON.stringify({ value, at: Date.now() })));
    return value;
  }) as Promise<T>;
}
