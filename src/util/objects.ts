import { createHash } from "node:crypto";

export type Fields = Record<string, unknown>;

export function isRecord(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function digest(value: unknown): string {
  return createHash("sha256")
    .update(JSON.stringify(value) ?? "")
    .digest("hex");
}

/** The value at a path of keys. Never reaches into a prototype. */
export function valueAt(root: unknown, keys: readonly string[]): unknown {
  let value = root;
  for (const key of keys) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Fields)[key];
  }
  return value;
}

/** Maps merge and `null` removes a key; `lists` says what becomes of two lists. Neither input is changed. */
export function merge(base: unknown, over: unknown, lists: "add" | "replace"): unknown {
  if (over === undefined) return base;
  if (lists === "add" && Array.isArray(base) && Array.isArray(over)) return [...base, ...over];
  if (!isRecord(over)) return over;
  const merged = new Map(isRecord(base) ? Object.entries(base) : []);
  for (const [key, value] of Object.entries(over)) {
    if (value === null) merged.delete(key);
    else if (value !== undefined) merged.set(key, merge(merged.get(key), value, lists));
  }
  return Object.fromEntries(merged);
}

export function mapValues<T, U>(map: Record<string, T>, change: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}

export function pickBy<T extends object>(map: T, keeps: (value: T[keyof T], key: string) => unknown): T {
  return Object.fromEntries(Object.entries(map).filter(([key, value]) => keeps(value, key))) as T;
}

export const withoutUndefined = <T extends object>(fields: T): T => pickBy(fields, (value) => value !== undefined);
export const withoutNull = <T extends object>(fields: T): T => pickBy(fields, (value) => value !== null);

/** A copy with each text in it changed, at any depth. `key` is the name that the text stands under. */
export function mapTexts<T>(value: T, change: (text: string, key: string) => string, key = ""): T {
  if (typeof value === "string") return change(value, key) as T;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change)) as T;
  return isRecord(value) ? (mapValues(value, (inner, name) => mapTexts(inner, change, name)) as T) : value;
}

/** A list's items, or a map's as `{ key, value, index }`. */
export function itemsOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  return isRecord(value) ? Object.entries(value).map(([key, item], index) => ({ key, value: item, index })) : [];
}

/** Computes once for each object. */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}
