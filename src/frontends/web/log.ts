import { randomUUID } from "node:crypto";
import type { Entry, Step, ThreadSummary } from "./protocol.ts";
import type { ThreadStore } from "./store.ts";
import { advance, isWaiting, type Turn, withoutScript } from "./turns.ts";

const TITLE_LENGTH = 120;

/** All that has happened in one thread. With a store, it is read from the disk when it is first needed. */
export class ThreadLog {
  readonly summary: ThreadSummary;
  readonly #store: ThreadStore | undefined;
  #entries: Entry[] | undefined;

  constructor(summary: ThreadSummary, store?: ThreadStore) {
    this.summary = summary;
    this.#store = store;
  }

  static begin(kind: ThreadSummary["kind"], store?: ThreadStore): ThreadLog {
    const summary = { id: randomUUID(), kind, title: "", updatedAt: "", settings: [], sessionRefs: [], changes: [] };
    return new ThreadLog(summary, store);
  }

  get entries(): Entry[] {
    if (!this.#entries) {
      this.#entries = this.#store?.entries(this.summary.id) ?? [];
      this.#endInterrupted();
    }
    return this.#entries;
  }

  get turns(): Turn[] {
    return advance([], this.entries);
  }

  add(step: Step, turn: number): void {
    this.addAll([{ ...step, turn }]);
  }

  /** The summary is saved once, however many turns the entries hold. */
  addAll(entries: Entry[]): void {
    for (const entry of entries) this.entries.push(entry);
    this.#store?.append(this.summary.id, entries);
    if (entries.filter((entry) => this.#summarise(entry)).length > 0) this.#store?.save(this.summary);
  }

  /** Frees the memory of a log that is on disk. */
  unload(): void {
    if (this.#store) this.#entries = undefined;
  }

  /** Returns whether the summary has changed. */
  #summarise(step: Step): boolean {
    const { summary } = this;
    if (step.type === "start") {
      summary.title ||= withoutScript(step.prompt).slice(0, TITLE_LENGTH);
      summary.settings = summary.kind === "chat" ? [step.settings] : [...summary.settings, step.settings];
      summary.updatedAt = new Date().toISOString();
    } else if (step.type === "ready" && step.sessionRef && !summary.sessionRefs.includes(step.sessionRef))
      summary.sessionRefs.push(step.sessionRef);
    else if (step.type === "end" && step.changes) summary.changes.push(step.changes);
    else return false;
    return true;
  }

  /** A stored turn with no end was under way when its server died. */
  #endInterrupted(): void {
    for (const [turn, { parts, end }] of this.turns.entries()) {
      if (end) continue;
      for (const { key } of parts.filter(isWaiting)) this.add({ type: "answer", key }, turn);
      this.add({ type: "end", status: "interrupted" }, turn);
    }
  }
}
