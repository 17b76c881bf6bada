import type { AgentEvent, EventBody } from "../types.ts";
import { notify } from "../util/timing.ts";

/** A run's events, for any number of readers, each from the first. */
export class EventLog implements AsyncIterable<AgentEvent> {
  readonly #events: AgentEvent[] | undefined;
  readonly #onEvent: ((event: AgentEvent) => void) | undefined;
  #waiting: (() => void)[] = [];
  #isOver = false;

  /** Without `keep` nobody can read later, so nothing is stored. */
  constructor(keep: boolean, onEvent?: (event: AgentEvent) => void) {
    this.#events = keep ? [] : undefined;
    this.#onEvent = onEvent;
  }

  readonly push = (body: EventBody): void => {
    if (this.#isOver) return;
    // Stamped in place, since a copy of each of a million events shows in the time.
    const event = body as AgentEvent;
    event.at = Date.now();
    this.#isOver = event.type === "session.ended";
    this.#events?.push(event);
    if (this.#onEvent) notify(this.#onEvent, event);
    if (this.#waiting.length === 0) return;
    for (const wake of this.#waiting.splice(0)) wake();
  };

  // By hand rather than as a generator, which costs three promises an event.
  [Symbol.asyncIterator](): AsyncIterator<AgentEvent> {
    let position = 0;
    const next = (): Promise<IteratorResult<AgentEvent>> => {
      const value = this.#events?.[position];
      if (value) position++;
      if (value || this.#isOver) return Promise.resolve(value ? { value, done: false } : { value, done: true });
      return new Promise<void>((wake) => this.#waiting.push(wake)).then(next);
    };
    return { next };
  }
}
