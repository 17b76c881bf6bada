import { once } from "node:events";
import type { Writable } from "node:stream";
import { MiB } from "../util/text.ts";

/** Joins what is written in one go: a write for each of a million events costs more than reading them. */
export function joinedWriter(output: Writable): (piece: string | Buffer) => void {
  let pending = "";
  const flush = (): void => {
    if (pending) output.write(Buffer.from(pending));
    pending = "";
  };
  return (piece) => {
    if (typeof piece === "string") {
      if (!pending) queueMicrotask(flush);
      pending += piece;
      return;
    }
    flush();
    output.write(piece);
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
