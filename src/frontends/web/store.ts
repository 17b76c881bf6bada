import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { claimFirst } from "../../admin-changes.ts";
import { writePrivateFile } from "../../util/files.ts";
import { digest, isRecord } from "../../util/objects.ts";
import { stateDir } from "../../util/paths.ts";
import { parseJson } from "../../util/text.ts";
import { orNothing } from "../../util/timing.ts";
import type { Entry, ThreadSummary } from "./protocol.ts";

/** A whole conversation could be longer than a string may be. */
const ENTRIES_A_WRITE = 100;

/**
 * The threads of one folder, on disk. A stored format: `ID.json` has `version` and a thread's summary, and `ID.jsonl` its
 * log. A write that fails does not stop a turn, whose log is in memory too.
 */
export class ThreadStore {
  readonly #folder: string;

  /** Servers with the same `identity` that run at once each get a folder of their own. */
  constructor(identity: unknown) {
    const folderAt = (place: number): string => join(stateDir(), "ui", `${digest(identity).slice(0, 24)}-${place}`);
    this.#folder = claimFirst(folderAt, "session");
  }

  /** Newest first. */
  summaries(): ThreadSummary[] {
    return readdirSync(this.#folder)
      .filter((name) => name.endsWith(".json"))
      .map((name) => parseJson(readFileSync(join(this.#folder, name), "utf8")))
      .flatMap((stored) => (isRecord(stored) && stored.version === 1 ? (stored.thread as ThreadSummary) : []))
      .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  }

  save(thread: ThreadSummary): void {
    orNothing(() => writePrivateFile(this.#fileOf(thread.id, "json"), JSON.stringify({ version: 1, thread })));
  }

  /** A line that was half written is skipped. */
  entries(id: string): Entry[] {
    const file = this.#fileOf(id, "jsonl");
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
    return lines.flatMap((line) => (parseJson(line) as Entry | undefined) ?? []);
  }

  append(id: string, entries: Entry[]): void {
    for (let from = 0; from < entries.length; from += ENTRIES_A_WRITE) {
      const lines = entries.slice(from, from + ENTRIES_A_WRITE).map((entry) => `\n${JSON.stringify(entry)}`);
      orNothing(() => appendFileSync(this.#fileOf(id, "jsonl"), lines.join(""), { mode: 0o600 }));
    }
  }

  remove(id: string): void {
    for (const extension of ["json", "jsonl"]) rmSync(this.#fileOf(id, extension), { force: true });
  }

  #fileOf(id: string, extension: string): string {
    return join(this.#folder, `${id}.${extension}`);
  }
}
