import type { Readable } from "node:stream";
import { MiB } from "./text.ts";

export interface LineOptions {
  /** In characters. Default: 64 MiB. */
  limit?: number;
  /** With this, a line past the limit is skipped. Without it, reading stops with an error. */
  onTooLong?: () => void;
}

/** Splits on "\n" alone. Not node:readline: on Node 24 it also breaks at U+2028, which is legal inside a JSON string. */
export function lineSplitter(
  onLine: (line: string) => void,
  { limit = 64 * MiB, onTooLong }: LineOptions = {},
): { write(chunk: string): void; end(): void } {
  let tail = "";
  let skipping = false;
  const add = (piece: string): void => {
    if (skipping) return;
    tail += piece;
    if (tail.length <= limit) return;
    [tail, skipping] = ["", true];
    if (!onTooLong) throw new Error(`A line of output is longer than the limit of ${limit / MiB} MiB.`);
    onTooLong();
  };
  const flush = (): void => {
    const line = tail;
    tail = "";
    if (skipping) skipping = false;
    else onLine(line.charCodeAt(line.length - 1) === 13 ? line.slice(0, -1) : line);
  };
  return {
    write(chunk) {
      let from = 0;
      for (let to = chunk.indexOf("\n"); to >= 0; from = to + 1, to = chunk.indexOf("\n", from)) {
        add(chunk.slice(from, to));
        flush();
      }
      add(chunk.slice(from));
    },
    end() {
      if (tail) flush();
    },
  };
}

export async function readLines(
  stream: Readable,
  onLine: (line: string) => void,
  options?: LineOptions,
): Promise<void> {
  const lines = lineSplitter(onLine, options);
  for await (const chunk of stream.setEncoding("utf8")) lines.write(chunk);
  lines.end();
}
