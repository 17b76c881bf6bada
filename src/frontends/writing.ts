import { once } from "node:events";
import type { Writable } from "node:stream";
import { MiB } from "../util/text.ts";

/** Joins what is written in one go: a write for each of a million events costs more than reading them. */
export function joinedWriter(output: Writable): (text: string) => void {
  let pending = "";
  const flush = (): void => {
    output.write(Buffer.from(pending));
    pending = "";
  };
  return (text) => {
    if (!pending) queueMicrotask(flush);
    pending += text;
  };
}

const MOST_UNWRITTEN = 4 * MiB;

/** A `pace` for runs whose events go to `output`. */
export function paceOf(output: Writable): () => Promise<unknown> | undefined {
  let drained: Promise<unknown> | undefined;
  const forget = (): void => {
    drained = undefined;
  };
  return () => {
    if (output.writableLength > MOST_UNWRITTEN) drained ??= once(output, "drain").then(forget, forget);
    return drained;
  };
}
