import { existsSync, mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../errors.ts";
import { ReinsError, type Usage } from "../../index.ts";
import { isRecord } from "../../util/objects.ts";
import { ignore } from "../../util/timing.ts";
import { isJobId, type JobRef, keyOf } from "./jobs.ts";
import { LineFile } from "./line-file.ts";
import { lock } from "./lock.ts";
import type { Outcome } from "./outcome.ts";

/** Raised only when a field changes its meaning or goes away. */
const FORMAT = 1;

type ResultLine = JobRef & Outcome & { format: number };

/** What stays in memory of a recorded job. */
export interface Summary extends JobRef {
  status: Outcome["status"];
  agent?: string;
  usage?: Usage;
  durationMs?: number;
  message?: string;
}

/** A job that has been handed on and has no result yet. */
export interface Pending extends JobRef {
  /** The start of its name in Redis. A job without one ran here. */
  batch?: string;
  /** Whether Redis has confirmed that it holds the job. */
  sent?: boolean;
}

const isJobRef = (line: unknown): line is JobRef & Record<string, unknown> =>
  isRecord(line) && isJobId(line.id) && typeof line.fingerprint === "string";

function summarise(line: ResultLine): Summary {
  const { id, fingerprint, status, agent, usage, durationMs } = line as Summary;
  // Copied through bytes: a slice would keep the whole message alive.
  const message = line.error && Buffer.from(String(line.error.message).slice(0, 300)).toString();
  return { id, fingerprint, status, agent, usage, durationMs, message };
}

function prepare(path: string): string {
  try {
    mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path)) {
      writeFileSync(path, "", { flag: "a" });
      // Deleting the results is how one starts over.
      rmSync(`${realpathSync(path)}.pending`, { force: true });
    }
    if (!statSync(path).isFile()) throw new Error("it is not a regular file");
    writeFileSync(path, "", { flag: "a" });
    return realpathSync(path);
  } catch (error) {
    throw new ReinsError("invalid-option", `Cannot keep results in ${path}: ${messageOf(error)}.`);
  }
}

/** A batch's memory: the results file, with one line for each job, and beside it the jobs that are under way. */
export class Ledger {
  readonly recorded = new Map<string, Summary>();
  readonly pending = new Map<string, Pending>();
  onRecord: ((summary: Summary) => void) | undefined;
  readonly #results: LineFile<ResultLine>;
  readonly #journal: LineFile<Pending>;
  readonly #unlock: () => void;

  private constructor(path: string, unlock: () => void) {
    this.#results = new LineFile(path);
    this.#journal = new LineFile(`${path}.pending`);
    this.#unlock = unlock;
  }

  static async open(path: string): Promise<Ledger> {
    const realPath = prepare(path);
    const ledger = new Ledger(realPath, await lock(realPath));
    await ledger.#load().catch((error: unknown) => {
      ledger.#release();
      throw error;
    });
    return ledger;
  }

  async #load(): Promise<void> {
    await this.#results.read((line) => {
      const isResult = isJobRef(line) && line.format === FORMAT && typeof line.status === "string";
      if (isResult) this.recorded.set(keyOf(line), summarise(line as unknown as ResultLine));
      return isResult;
    });
    await this.#journal.read((line) => {
      if (isJobRef(line) && !this.recorded.has(keyOf(line))) this.pending.set(keyOf(line), line);
      return isJobRef(line);
    });
    await this.#compactJournal();
  }

  /** Notes that jobs have been handed on, so that a batch which is killed does not start them again. */
  begin(jobs: JobRef[], place: Pick<Pending, "batch" | "sent"> = {}): void {
    for (const { id, fingerprint } of jobs) {
      this.pending.set(keyOf({ id }), { id, fingerprint, ...place });
      this.#journal.append({ id, fingerprint, ...place });
    }
    this.#journal.flush();
  }

  /** Takes back `begin` for a job that never started. */
  withdraw(job: JobRef): void {
    this.pending.delete(keyOf(job));
  }

  record({ id, fingerprint, options }: JobRef, outcome: Outcome): void {
    const line = { ...outcome, metadata: options?.metadata, id, fingerprint, format: FORMAT };
    const summary = summarise(line);
    this.#results.append(line);
    this.recorded.set(keyOf(line), summary);
    this.pending.delete(keyOf(line));
    this.onRecord?.(summary);
  }

  flush(): void {
    this.#results.flush();
  }

  /** Removes the results of jobs that are to run again. */
  async forget(jobs: JobRef[]): Promise<void> {
    if (jobs.length === 0) return;
    for (const job of jobs) this.recorded.delete(keyOf(job));
    await this.#results.keep((line) => this.recorded.has(keyOf(line)));
  }

  async close(): Promise<void> {
    this.flush();
    // On a full disk it stays as it is, and the next batch tidies it.
    await this.#compactJournal().catch(ignore);
    this.#release();
  }

  #compactJournal(): Promise<void> {
    return this.#journal.keep((line) => this.pending.has(keyOf(line)));
  }

  #release(): void {
    this.#results.close();
    this.#journal.close();
    if (statSync(this.#journal.path, { throwIfNoEntry: false })?.size === 0) rmSync(this.#journal.path);
    this.#unlock();
  }
}
