import { CallError } from "../server/errors.ts";
import { Chat } from "./chat.ts";
import type { OpenChat } from "./open-chat.ts";
import type { ThreadInfo } from "./protocol.ts";

const IDLE_THREADS = 30;
const IDLE_PROCESSES = 4;

/** The open threads. Those that were used longest ago give up their process, and then their log. */
export class OpenChats {
  #newestFirst: OpenChat[] = [];

  list(): ThreadInfo[] {
    return this.#newestFirst.map((thread) => thread.info());
  }

  find(id: string): OpenChat {
    const thread = this.#newestFirst.find((known) => known.id === id);
    if (thread) return thread;
    throw new CallError("invalid_params", "This conversation is no longer open. Look for it in the history.");
  }

  /** Adds a thread, or marks it as just used. */
  keep(thread: OpenChat): ThreadInfo {
    const others = this.#newestFirst.filter((other) => other !== thread);
    const idle = others.filter((other) => !other.isRunning);
    for (const old of idle.slice(IDLE_PROCESSES)) if (old instanceof Chat) old.release();
    const dropped = idle.slice(IDLE_THREADS);
    this.#newestFirst = [thread, ...others.filter((other) => !dropped.includes(other))];
    return thread.info();
  }
}
