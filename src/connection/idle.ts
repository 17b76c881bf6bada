import type { Channel } from "./channel.ts";
import type { Connection } from "./connection.ts";

const IDLE_MS = 2 * 60_000;
const MOST_IDLE = 4;

/** What waits for a later run: a process, with a spare channel, with a spent one that a reset can replace, or with neither. */
export interface Idle {
  /** The channel key of the runs that can take it. A bare process goes by its folder. */
  key: string;
  connection: Connection;
  /** `stamp` is of what the vendor would have read when the channel was opened. */
  spare?: { channel: Channel; stamp: string; mcpServers: number };
  spent?: { channel: Channel; sessionRef?: string };
}

/** Holds a few idle processes, each for a while. */
export class IdleList {
  /** Oldest first, each with its time limit. */
  readonly #held = new Map<Idle, NodeJS.Timeout>();
  readonly #end: (idle: Idle) => void;

  /** `end` gets what is held no longer, unless it was taken. */
  constructor(end: (idle: Idle) => void) {
    this.#end = end;
  }

  get all(): Idle[] {
    return [...this.#held.keys()];
  }

  withKey(key: string): Idle[] {
    return this.all.filter((idle) => idle.key === key);
  }

  add(idle: Idle): void {
    // A program that forgets to close still lets its vendors end in good order.
    if (this.#held.size === 0) process.once("beforeExit", this.expireAll);
    this.#held.set(idle, setTimeout(() => this.expire(idle), IDLE_MS).unref());
    this.#trim();
  }

  /** Returns whether it was still held. */
  take(idle: Idle): boolean {
    clearTimeout(this.#held.get(idle));
    const wasHeld = this.#held.delete(idle);
    if (wasHeld && this.#held.size === 0) process.off("beforeExit", this.expireAll);
    return wasHeld;
  }

  readonly expire = (idle: Idle): void => {
    if (this.take(idle)) this.#end(idle);
  };

  readonly expireAll = (): void => this.all.forEach(this.expire);

  /**
   * Drops the oldest until few processes are left, MCP servers included, or only the newest. One with a spent channel
   * does not count: under load it is about to be taken, and otherwise it soon becomes a spare or ends.
   */
  #trim(): void {
    const counted = this.all.filter(({ spent }) => !spent);
    const vendors = new Set(counted.map(({ connection }) => connection)).size;
    const processes = counted.reduce((sum, { spare }) => sum + (spare?.mcpServers ?? 0), vendors);
    if (processes <= MOST_IDLE || counted.length === 1) return;
    this.expire(counted[0] as Idle);
    this.#trim();
  }
}
