import { CallError } from "../server/errors.ts";
import { Chat } from "./chat.ts";
import { Comparison } from "./comparison.ts";
import { ThreadLog } from "./log.ts";
import { MAX_OPEN, type ThreadInfo } from "./protocol.ts";
import type { ThreadStore } from "./store.ts";
import type { Backend, Thread } from "./thread.ts";

const IDLE_PROCESSES = 4;
const MOST_STORED = 200;
const KEPT_FOR_MS = 30 * 24 * 3_600_000;

/** The threads of a folder. Those that were used longest ago give up their process, then their memory, then their log. */
export class Threads {
  readonly #backend: Backend;
  readonly #store: ThreadStore | undefined;
  #newestFirst: Thread[];

  constructor(backend: Backend, store: ThreadStore | undefined) {
    this.#backend = backend;
    this.#store = store;
    this.#newestFirst = (store?.summaries() ?? []).map(
      (summary) => new (summary.kind === "chat" ? Chat : Comparison)(backend, new ThreadLog(summary, store)),
    );
    this.#trim();
  }

  newChat(): Chat {
    return new Chat(this.#backend, ThreadLog.begin("chat", this.#store));
  }

  newComparison(): Comparison {
    return new Comparison(this.#backend, ThreadLog.begin("compare", this.#store));
  }

  list(): ThreadInfo[] {
    return this.#newestFirst.map((thread) => thread.info());
  }

  find(id: string): Thread {
    const thread = this.#newestFirst.find(({ log }) => log.summary.id === id);
    if (thread) return thread;
    throw new CallError("invalid_params", "This conversation is no longer open. Look for it in the history.");
  }

  /** Adds a thread, or marks it as just used. */
  keep(thread: Thread): ThreadInfo {
    this.#newestFirst = [thread, ...this.#newestFirst.filter((other) => other !== thread)];
    this.#trim();
    return thread.info();
  }

  async stop(): Promise<void> {
    await Promise.all(this.#newestFirst.map((thread) => thread.stop()));
  }

  #trim(): void {
    const idle = this.#newestFirst.filter((thread) => !thread.isRunning);
    for (const old of idle.slice(IDLE_PROCESSES)) old.release();
    for (const old of idle.slice(MAX_OPEN)) old.log.unload();
    const dropped = idle.filter(
      ({ log }, place) => place >= MOST_STORED || Date.now() - Date.parse(log.summary.updatedAt) > KEPT_FOR_MS,
    );
    for (const { log } of dropped) this.#store?.remove(log.summary.id);
    this.#newestFirst = this.#newestFirst.filter((thread) => !dropped.includes(thread));
  }
}
