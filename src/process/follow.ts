import { closeSync, openSync, readSync } from "node:fs";
import { Readable } from "node:stream";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 15;

/** A file's content as it grows, until `finished` settles. It does not keep the host alive. */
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
        // Timers and signals must get their turn, however fast the file grows.
        await setImmediate();
        const bytesRead = readSync(file, buffer);
        if (bytesRead > 0) yield Buffer.from(buffer.subarray(0, bytesRead));
        else if (wasFinished) return;
        else await sleep(POLL_MS, undefined, { ref: false });
      }
    } finally {
      closeSync(file);
    }
  }
  return Readable.from(pieces(), { objectMode: false });
}
