import type { ContainedLaunch } from "../sandbox/containment.ts";
import { ignore } from "../util/timing.ts";
import { Channel } from "./channel.ts";
import { Connection } from "./connection.ts";
import { contextStamp, filesStamp } from "./freshness.ts";
import { channelKey, needsOwnProcess, processKey } from "./keys.ts";

const IDLE_MS = 2 * 60_000;
/** Lets a vendor send its request before the next run's spare competes for the processor. */
const SPARE_DELAY_MS = 40;
const MOST_IDLE = 4;
const MOST_REMEMBERED = 64;

/** What waits for a later run: a process, with or without a spare channel on it. */
interface Idle {
  connection: Connection;
  /** `stamp` is of what the vendor would have read when the channel was opened. */
  spare?: { channel: Channel; stamp: string; mcpServers: number };
  expiry: NodeJS.Timeout;
}

/** Hands out channels: on a shared process where the launch agrees, and opened ahead where runs repeat. */
export class ConnectionPool {
  /** Every connection, and for a shared one what a launch must match to join it. */
  readonly #connections = new Map<Connection, { key: string; stamp: string } | undefined>();
  readonly #inUse = new Set<Channel>();
  /** Channels that the vendor may still be writing or locking. */
  readonly #closing = new Map<Channel, { done: Promise<void>; sessionRef?: string }>();
  /** Oldest first. A spare goes by its channel key, and a kept process by its folder. */
  readonly #idle = new Map<string, Idle>();
  /** The channel keys of recent runs. */
  readonly #seen = new Set<string>();
  readonly #onOwnerIdle = (): void => this.#trimIdle(0);
  #isClosed = false;

  /** Takes a fresh spare if there is one, else opens a channel now. */
  async take(launch: ContainedLaunch): Promise<Channel> {
    const { resume } = launch.options;
    if (resume) await this.settled(resume);
    const key = channelKey(launch);
    const idle = resume ? undefined : this.#idle.get(key);
    const spare = idle && this.#hasRoom(idle.connection, launch) ? idle.spare : undefined;
    if (spare) {
      this.#inUse.add(spare.channel);
      this.#forget(key);
      if (spare.stamp === (await contextStamp(launch)) && spare.channel.takesTurns) return spare.channel;
      this.#inUse.delete(spare.channel);
    }
    const channel = new Channel(this.#connect(launch, false), launch, false);
    this.#inUse.add(channel);
    if (spare) this.#discard(spare.channel);
    return channel;
  }

  /** Whether a run other than this channel's is using its process. */
  isShared(channel: Channel): boolean {
    return [...this.#inUse].some((other) => other !== channel && other.connection === channel.connection);
  }

  /** Notes a one-off run. From the second with the same launch on, the next one is prepared. */
  expectMore(launch: ContainedLaunch): void {
    if (!launch.section.warm) return;
    const key = channelKey(launch);
    if (this.#seen.delete(key)) setTimeout(() => this.warm(launch).catch(ignore), SPARE_DELAY_MS).unref();
    this.#seen.add(key);
    if (this.#seen.size > MOST_REMEMBERED) this.#seen.delete(this.#seen.values().next().value as string);
  }

  /** Starts what can be started ahead of a run. */
  async warm(launch: ContainedLaunch): Promise<void> {
    const { section, options, transport, mcp } = launch;
    const key = channelKey(launch);
    if (!section.warm || this.#isClosed || options.resume || this.#idle.has(key)) return;
    if (!section.warm.conversation) {
      const connection = transport.shared ? this.#connect(launch, true) : undefined;
      if (connection) this.keep(connection, launch);
      await connection?.ready.catch(ignore);
      return;
    }
    // Taken first, so that a change while the vendor reads shows as a difference.
    const stamp = await contextStamp(launch);
    if (this.#isClosed || this.#idle.has(key)) return;
    const channel = new Channel(this.#connect(launch, true), launch, true);
    const mcpServers = Object.values(mcp).filter(({ command }) => command).length;
    this.#park(key, channel.connection, { channel, stamp, mcpServers });
    await channel.ready;
  }

  /** Keeps a shared process for a while after its last conversation. */
  keep(connection: Connection, { transport, section }: ContainedLaunch): void {
    if (!transport.shared || !section.warm || !connection.takesConversations || this.#isClosed) return;
    this.#forget(connection.dir);
    this.#park(connection.dir, connection);
  }

  /** Closes a channel. Its process ends when nothing else needs it. */
  release(channel: Channel, sessionRef?: string): Promise<void> {
    this.#inUse.delete(channel);
    const done = channel
      .close()
      .then(() => this.#disposeIfUnused(channel.connection, channel))
      .finally(() => this.#closing.delete(channel))
      // Two that close together each wait for the other.
      .then(() => this.#disposeIfUnused(channel.connection));
    this.#closing.set(channel, { done, sessionRef });
    return done;
  }

  /** Resolves when the vendor is done with this conversation, or with all that are closing. */
  async settled(sessionRef?: string): Promise<void> {
    const closing = [...this.#closing.values()].filter((each) => !sessionRef || each.sessionRef === sessionRef);
    await Promise.all(closing.map(({ done }) => done));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#trimIdle(0);
    await this.settled();
    await Promise.all([...this.#connections.keys()].map((connection) => connection.dispose()));
  }

  #hasRoom(connection: Connection, launch: ContainedLaunch): boolean {
    return !needsOwnProcess(launch) || ![...this.#inUse].some((channel) => channel.connection === connection);
  }

  /** A shared connection that fits the launch, or a new one. */
  #connect(launch: ContainedLaunch, isAhead: boolean): Connection {
    const { transport, installation, section } = launch;
    const wanted = transport.shared
      ? { key: processKey(launch), stamp: filesStamp(installation, section.warm?.process ?? []) }
      : undefined;
    for (const [connection, known] of this.#connections) {
      if (!known || known.key !== wanted?.key) continue;
      if (known.stamp !== wanted.stamp) connection.retire();
      if (!connection.takesConversations) this.#expire(connection.dir);
      else if (isAhead || this.#hasRoom(connection, launch)) return connection;
    }
    const connection = new Connection(launch);
    this.#connections.set(connection, wanted);
    return connection;
  }

  #isNeeded(connection: Connection, except?: Channel): boolean {
    const holders = [...this.#inUse, ...this.#closing.keys(), ...this.#idle.values()];
    return holders.some((holder) => holder !== except && holder.connection === connection);
  }

  async #disposeIfUnused(connection: Connection, except?: Channel): Promise<void> {
    if (!this.#connections.has(connection) || this.#isNeeded(connection, except)) return;
    await connection.dispose();
    this.#connections.delete(connection);
  }

  /** A spare has nothing to store, so its process is not waited for. */
  #discard(spare: Channel): void {
    if (!this.#isNeeded(spare.connection)) void spare.connection.stop();
    void this.release(spare);
  }

  #park(key: string, connection: Connection, spare?: Idle["spare"]): void {
    // A program that forgets to close still lets its vendors end in good order.
    if (this.#idle.size === 0) process.once("beforeExit", this.#onOwnerIdle);
    this.#idle.set(key, { connection, spare, expiry: setTimeout(() => this.#expire(key), IDLE_MS).unref() });
    this.#trimIdle(MOST_IDLE);
  }

  #forget(key: string): void {
    clearTimeout(this.#idle.get(key)?.expiry);
    if (this.#idle.delete(key) && this.#idle.size === 0) process.off("beforeExit", this.#onOwnerIdle);
  }

  #expire(key: string): void {
    const idle = this.#idle.get(key);
    this.#forget(key);
    if (idle?.spare) this.#discard(idle.spare.channel);
    else if (idle) void this.#disposeIfUnused(idle.connection);
  }

  /** Drops the oldest until at most `most` processes are idle, MCP servers included, or only the newest is left. */
  #trimIdle(most: number): void {
    for (const key of this.#idle.keys()) {
      const idle = [...this.#idle.values()];
      const vendors = new Set(idle.map(({ connection }) => connection)).size;
      const processes = idle.reduce((sum, { spare }) => sum + (spare?.mcpServers ?? 0), vendors);
      if (processes <= most || (most > 0 && idle.length === 1)) return;
      this.#expire(key);
    }
  }
}
