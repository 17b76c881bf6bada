import { useEffect, useState } from "preact/hooks";

/** State that outlives a reload: in this tab alone, unless `storage` is `localStorage`. */
export function useStored<Value>(
  name: string,
  initial: Value,
  storage: Storage = sessionStorage,
): [Value, (value: Value) => void] {
  const key = `reins.${name}`;
  const [value, setValue] = useState<Value>(() => JSON.parse(storage.getItem(key) ?? "null") ?? initial);
  const store = (next: Value): void => {
    setValue(next);
    try {
      storage.setItem(key, JSON.stringify(next ?? null));
    } catch {
      // A draft of several megabytes is past the browser's quota, but can still be sent.
      storage.removeItem(key);
    }
  };
  return [value, store];
}

/** The time, renewed ten times a second while `isTicking`. */
export function useNow(isTicking: boolean): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!isTicking) return;
    const timer = setInterval(() => setNow(Date.now()), 100);
    return () => clearInterval(timer);
  }, [isTicking]);
  return now;
}

/** Counts how often the user has come back to this tab, from another that may have changed things. */
export function useReturns(): number {
  const [count, setCount] = useState(0);
  useEffect(() => {
    const add = (): void => setCount((earlier) => earlier + 1);
    addEventListener("focus", add);
    return () => removeEventListener("focus", add);
  }, []);
  return count;
}
