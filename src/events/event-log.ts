import type { AgentEvent, EventBody } from "../types.ts";
import { notify, orNothing } from "../util/timing.ts";

const PAGE_EVENTS = 500;

/** Few runs need it, and to load it would slow every start. */
const zlib = () => process.getBuiltinModule("node:zlib");

/** Copied out of zlib's larger buffer. A plugin's own record may be no JSON. */
const packed = (events: AgentEvent[]): Buffer | AgentEvent[] =>
  orNothing(() => Buffer.from(zlib().deflateRawSync(JSON.stringify(events), { level: 1 }))) ?? events;

/** A run's events, for any number of readers, each from the first. */
export class EventLog implements AsyncIterable<AgentEvent> {
  /** All but the last two are packed, since their readers have mostly moved on. */
  readonly #pages: (AgentEvent[] | Buffer)[] = [];
  #newest: AgentEvent[] | undefined;
  readonly #onEvent: ((event: AgentEvent) => void) | undefined;
  #waiting: (() => void)[] = [];
  #isOver = false;

  /** Without `keep` nobody can read later, so nothing is stored. */
  constructor(keep: boolean, onEvent?: (event: AgentEvent) => void) {
    if (keep) this.#addPage();
    this.#onEvent = onEvent;
  }

  readonly push = (body: EventBody): void => {
    if (this.#isOver) return;
    // Stamped in place, since a copy of each of a million events shows in the time.
    const event = body as AgentEvent;
    event.at = Date.now();
    this.#isOver = event.type === "session.ended";
    if (this.#newest?.push(event) === PAGE_EVENTS) this.#addPage();
    if (this.#onEvent) notify(this.#onEvent, event);
    if (this.#waiting.length === 0) return;
    for (const wake of this.#waiting.splice(0)) wake();
  };

  // By hand rather than as a generator, which costs three promises an event.
  [Symbol.asyncIterator](): AsyncIterator<AgentEvent> {
    let [page, position, events] = [0, 0, this.#read(0)];
    const next = (): Promise<IteratorResult<AgentEvent>> => {
      if (position === PAGE_EVENTS) [position, events] = [0, this.#read(++page)];
      const value = events[position];
      if (value) position++;
      if (value || this.#isOver) return Promise.resolve(value ? { value, done: false } : { value, done: true });
      return new Promise<void>((wake) => this.#waiting.push(wake)).then(next);
    };
    return { next };
  }

  #read(page: number): AgentEvent[] {
    const stored = this.#pages[page] ?? [];
    return Array.isArray(stored) ? stored : JSON.parse(String(zlib().inflateRawSync(stored)));
  }

  #addPage(): void {
    const older = this.#pages.length - 2;
    if (older >= 0) this.#pages[older] = packed(this.#pages[older] as AgentEvent[]);
    this.#newest = [];
    this.#pages.push(this.#newest);
  }
}
