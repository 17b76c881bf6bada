import type { FinishReason } from "../transport.ts";
import { inOnePiece } from "../util/text.ts";

/** What a reader of the text is told: first what is taken back from its end, then what is added. */
export interface TextListener {
  withdraw(text: string): void;
  add(text: string, delta: boolean): void;
}

const MOST_JOINED = 4096;
const CONTINUED: unknown[] = ["output-limit", "incomplete", "unknown"] satisfies FinishReason[];

/**
 * Decides what the answer is, on every transport: the model's last message that has any text, with the cut parts that
 * it continues. A message ends when it is sent whole, when its reply finishes, at a tool call, or when another id comes.
 */
export class Answer {
  /** How the latest reply ended, if the vendor has said so. */
  finish: FinishReason | undefined;
  /** Since the last tool call: how many messages were continued, and how many were withdrawn. */
  continuations = 0;
  withdrawals = 0;
  readonly #listener: TextListener;
  /** A vendor may tell how a message ends before its text has arrived. */
  readonly #finishes = new Map<string, FinishReason>();
  #id: string | undefined;
  /** The answer, unless the current message gets any text. */
  #earlier = "";
  /** The cut parts that the current message continues. */
  #carried = "";
  /** The current message: its blocks that were sent whole, and the deltas after them. */
  #blocks = "";
  #olderDeltas = "";
  #newestDeltas = "";
  /** Deltas ahead of the last tool call, which a vendor may still repeat whole. */
  #beforeCall = "";
  #lastWithdrawn = "";

  constructor(listener: TextListener) {
    this.#listener = listener;
  }

  get text(): string {
    const latest = this.#carried + this.#current;
    return latest.trim() || !this.#earlier ? latest : this.#earlier;
  }

  /** For a turn that failed: a draft is better than nothing. */
  get partialText(): string {
    return this.#carried + this.#current || this.#lastWithdrawn || this.#earlier;
  }

  get #current(): string {
    return this.#blocks + this.#deltas;
  }

  get #deltas(): string {
    return this.#olderDeltas + this.#newestDeltas;
  }

  set #deltas(text: string) {
    this.#olderDeltas = text;
    this.#newestDeltas = "";
  }

  delta(text: string, id?: string): void {
    if (!this.#enter(id)) return;
    this.#newestDeltas += text;
    if (this.#newestDeltas.length > MOST_JOINED) this.#deltas = this.#olderDeltas + inOnePiece(this.#newestDeltas);
    this.#listener.add(text, true);
  }

  /** A message, or one block of it, in full. What came of it as deltas is not given out again. */
  whole(text: string, id?: string): void {
    if (this.#repeatsNarration(text)) return;
    const isStreamed = this.#deltas !== "" && (id === undefined || this.#id === undefined || id === this.#id);
    if (!isStreamed && !this.#enter(id)) return;
    const streamed = this.#deltas;
    const rest = streamed.startsWith(text) ? streamed.slice(text.length).trimStart() : "";
    if (text.startsWith(streamed)) this.#add(text.slice(streamed.length), streamed !== "");
    else if (!rest && streamed.trim() !== text.trim()) this.#restate(streamed, text);
    this.#blocks += text;
    this.#deltas = "";
    if (!rest) return;
    // The next message had begun to stream already.
    this.#setAside();
    this.#deltas = rest;
  }

  /** The vendor's own word on its final text. It counts unless the last reply was seen to end whole. */
  final(text: string): void {
    const current = this.#current;
    if (text === this.text || (this.finish === "stop" && current)) return;
    if (!current) this.#add(text, false);
    else if (current.trim() !== text.trim() && current.trimEnd().endsWith(text.trimEnd())) this.#restate(current, text);
    // Some vendors give all the parts here, and some the last.
    if (text.startsWith(this.#carried)) this.#carried = "";
    this.#blocks = text;
    this.#deltas = "";
  }

  /** Without an id, it speaks of the current message. */
  finished(reason: FinishReason, id?: string): void {
    const isCurrent = id === undefined || id === this.#id;
    if (reason === "discarded") {
      if (isCurrent && this.finish !== "stop" && this.finish !== "output-limit") this.#withdraw();
      return;
    }
    if (this.#finishes.get(id as string) === "summary") return;
    if (id !== undefined) this.#finishes.set(id, reason);
    if (reason !== "summary") this.finish = reason;
    else if (isCurrent) this.#withdraw();
  }

  toolCalled(): void {
    this.#beforeCall = this.#deltas || this.#beforeCall;
    this.#setAside();
    this.finish = undefined;
    this.continuations = 0;
    this.withdrawals = 0;
  }

  /** Begins a new message where the current one has ended. Returns whether its text is for the user. */
  #enter(id: string | undefined): boolean {
    if (id !== undefined && id === this.#id && this.#current) return true;
    const told = id === undefined ? undefined : this.#finishes.get(id);
    if (told === "summary") return false;
    const isNew = this.finish !== undefined || this.#blocks !== "" || (id !== undefined && this.#id !== undefined);
    if (isNew && this.#current) this.#leave(this.#finishes.get(this.#id as string) ?? this.finish);
    this.#id = id;
    this.finish = told;
    return true;
  }

  #leave(reason: FinishReason | undefined): void {
    if (reason === "content-filter") this.#withdraw();
    else if (!CONTINUED.includes(reason)) this.#setAside();
    else {
      this.#carried += this.#current;
      this.#clear();
      this.continuations++;
    }
  }

  /** Whether `text` repeats deltas that came ahead of the last tool call. */
  #repeatsNarration(text: string): boolean {
    const [narration, streamed] = [this.#beforeCall, this.#deltas];
    if (!narration || (streamed && text.startsWith(streamed))) return false;
    if (text.length <= narration.length && narration.includes(text.trim())) {
      this.#beforeCall = narration.startsWith(text) ? narration.slice(text.length).trimStart() : "";
      this.#earlier = this.#earlier.endsWith(text) ? this.#earlier : text;
      return true;
    }
    if (!text.startsWith(narration + streamed)) return false;
    this.#add(text.slice(narration.length + streamed.length), true);
    this.#beforeCall = "";
    this.#clear();
    this.#earlier = text;
    return true;
  }

  #setAside(): void {
    this.#earlier = this.text;
    this.#carried = "";
    this.#lastWithdrawn = "";
    this.#clear();
  }

  #withdraw(): void {
    const draft = this.#current;
    this.#clear();
    if (!draft) return;
    this.#lastWithdrawn = draft;
    this.withdrawals++;
    this.#listener.withdraw(draft);
  }

  #restate(streamed: string, text: string): void {
    this.#listener.withdraw(streamed);
    this.#add(text, false);
  }

  #add(text: string, delta: boolean): void {
    if (text) this.#listener.add(text, delta);
  }

  #clear(): void {
    this.#blocks = "";
    this.#deltas = "";
  }
}
