import { closeSync, openSync, readSync } from "node:fs";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 15;

/** A file's content as it grows, until `finished` settles. */
export function followFile(path: string, finished: Promise<unknown>): Readable {
  let isFinished = false;
  void finished.then(() => {
    isFinished = true;
  });
  async function* pieces(): AsyncGenerator<Buffer> {
    const file = openSync(path, "r");
    const buffer = Buffer.allocUnsafe(256 * 1024);
    try {
      while (true) {
        const wasFinished = isFinished;
        const bytesRead = readSync(file, buffer);
        if (bytesRead > 0) yield Buffer.from(buffer.subarray(0, bytesRead));
        else if (wasFinished) return;
        else await sleep(POLL_MS);
      }
    } finally {
      closeSync(file);
    }
  }
  return Readable.from(pieces(), { objectMode: false });
}
