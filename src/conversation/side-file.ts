import { setTimeout as sleep } from "node:timers/promises";
import { UsageCounter } from "../events/usage.ts";
import type { Launch } from "../launch/launch.ts";
import { compileCondition, compileMatch, compilePath } from "../rules/expressions.ts";
import { findFiles, readFileRecords } from "../rules/records.ts";
import { compileRules, type Emitted, type Sink, sideFilesOf } from "../rules/rules.ts";
import type { SideFile } from "../spec/schema.gen.ts";
import { statOf } from "../util/files.ts";

const UNTIL_PATIENCE_MS = 1500;

interface Places {
  dir?: string;
  sessionRef?: string;
}

/** Feeds a turn what its vendor keeps in a file. A file that is read `before` tells the whole conversation's usage. */
export class SideFileReader {
  readonly #file: SideFile;
  readonly #launch: Launch;
  readonly #sink: Sink;
  /** Where each file ended ahead of the turn. What lies before that is another turn's. */
  readonly #starts = new Map<string, number>();
  /** A fork's file begins with a copy of these turns, whose ends must not pass for this turn's. */
  #copiedTurns = 0;

  constructor(file: SideFile, launch: Launch, sink: Sink) {
    this.#file = file;
    this.#launch = launch;
    this.#sink = sink;
  }

  isRead(moment: "before" | "after"): boolean {
    return (this.#file.read ?? ["after"]).includes(moment);
  }

  /** Call it before the vendor can have written anything of this turn. */
  async readBefore(places: Places): Promise<void> {
    // A file in the process's own folder exists only once the process does.
    if (this.#file.path.startsWith("{dir}") !== Boolean(places.dir)) return;
    const paths = await this.#find(places);
    // A vendor may write any other format anew, where it only adds to a log.
    if (this.#file.format !== "json" || this.#file.until)
      for (const path of paths) this.#starts.set(path, Number(statOf(path)?.size ?? 0));
    if (!this.isRead("before") || !this.#launch.options.resume) return;
    await this.#reportTotal(paths, "earlier");
    const isLast = compileMatch(this.#file.until ?? []);
    for (const path of this.#launch.options.fork ? paths : [])
      await readFileRecords(path, this.#file.format, (record) => isLast(record) && this.#copiedTurns++);
  }

  /** While `mayGrow`, waits for a vendor that writes the file only after it has answered. */
  async readAfter(places: Places, mayGrow: () => boolean): Promise<void> {
    if (!this.isRead("after")) return;
    const deadline = Date.now() + (this.#file.until ? UNTIL_PATIENCE_MS : 0);
    let read = await this.#readTurn(places);
    while (!read.isWhole && Date.now() < deadline && mayGrow())
      read = await sleep(2).then(() => this.#readTurn(places));
    // The stream has told of the text already, so only how the last reply ended still matters.
    const last = read.events.findLast(([{ type }]) => type === "finish");
    for (const each of read.events)
      if (each[0].type !== "finish" || each === last) this.#sink(...this.#launch.redactor.redact(each));
    if (this.isRead("before")) await this.#reportTotal(read.paths, "conversation");
  }

  async #find(places: Places): Promise<string[]> {
    const { path } = this.#file;
    if (path.includes("{sessionRef}") && !places.sessionRef) return [];
    return (await findFiles(path, { ...places, home: this.#launch.installation.home?.path })).sort();
  }

  async #readTurn(places: Places) {
    const { format, rules, until = [], sessionRef } = this.#file;
    const [apply, isLast, ownerOf] = [compileRules(rules), compileMatch(until), sessionRef && compilePath(sessionRef)];
    const read = { paths: await this.#find(places), events: [] as [Emitted, unknown][], isWhole: false };
    const keep: Sink = (emitted, record) => {
      if (emitted.type !== "usage" || !this.isRead("before")) read.events.push([emitted, record]);
    };
    let toSkip = this.#copiedTurns;
    const take = (record: unknown): void => {
      if (toSkip > 0) {
        toSkip -= Number(isLast(record));
        return;
      }
      if (ownerOf && ownerOf(record) !== places.sessionRef) return;
      const isMatched = apply(record, keep);
      read.isWhole = isLast(record) || (read.isWhole && !isMatched);
    };
    for (const path of read.paths) await readFileRecords(path, format, take, this.#starts.get(path));
    return read;
  }

  async #reportTotal(paths: string[], total: "earlier" | "conversation"): Promise<void> {
    const [apply, counter] = [compileRules(this.#file.rules), new UsageCounter({})];
    const count: Sink = (emitted) => emitted.type === "usage" && counter.count(emitted);
    for (const path of paths) await readFileRecords(path, this.#file.format, (record) => apply(record, count));
    if (paths.length > 0) this.#sink({ type: "usage", ...counter.usage, total }, undefined);
  }
}

export function sideFileReaders(launch: Launch, sink: Sink): SideFileReader[] {
  const files = sideFilesOf(launch.section).filter((file) => compileCondition(file)(launch.template.scope));
  return files.map((file) => new SideFileReader(file, launch, sink));
}
