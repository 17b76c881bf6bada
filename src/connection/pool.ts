import type { ContainedLaunch } from "../sandbox/containment.ts";
import { Recent } from "../util/cache.ts";
import { ignore, settlesWithin } from "../util/timing.ts";
import { Channel, LINGER_MS } from "./channel.ts";
import { Connection } from "./connection.ts";
import { contextStamp, filesStamp, isKnown, startStamp } from "./freshness.ts";
import { type Idle, IdleList } from "./idle.ts";
import { channelKey, isResettable, needsOwnProcess, processKey } from "./keys.ts";

/** Lets a vendor send its request before the next run's spare competes for the processor. */
const SPARE_DELAY_MS = 40;
/** Under load, the next run has taken a process by then. */
const RESET_DELAY_MS = 100;
/** Whatever a reset fails to clear cannot pile up for longer. */
const MOST_RUNS = 50;
const OLDEST_MS = 15 * 60_000;

/** `stamp` is of the files that a process read as it started. `key` is what a launch must match to join a shared one. */
interface Origin {
  key?: string;
  stamp?: string;
  startedAt: number;
  runs: number;
}

/** Hands out channels: on a shared process where the launch agrees, and opened ahead or on a reset process where runs repeat. */
export class ConnectionPool {
  readonly #connections = new Map<Connection, Origin>();
  readonly #inUse = new Set<Channel>();
  /** Channels that the vendor may still be writing or locking. */
  readonly #closing = new Map<Channel, { done: Promise<void>; sessionRef?: string }>();
  readonly #idle = new IdleList((idle) => this.#end(idle));
  /** The channel keys of recent runs. */
  readonly #seen = new Recent<true>(64);
  #isClosed = false;

  /** Takes a fresh spare if there is one, else resets a process that has served such a run, else opens a channel now. */
  async take(launch: ContainedLaunch, isOneOff: boolean): Promise<Channel> {
    const { resume } = launch.options;
    if (resume) await this.settled(resume);
    const isRepeated = isOneOff && this.#seen.has(channelKey(launch));
    if (isOneOff && launch.section.warm) this.#seen.set(channelKey(launch), true);
    // A program's only run lets its process end.
    const channel = await this.#open(launch, isRepeated && isResettable(launch));
    if (isRepeated) void channel.ready.then(() => this.#prepareNext(launch), ignore);
    return channel;
  }

  async #open(launch: ContainedLaunch, keepsProcess: boolean): Promise<Channel> {
    const like = launch.options.resume ? [] : this.#idle.withKey(channelKey(launch));
    const idle = like.filter(({ connection }) => this.#hasRoom(connection, launch));
    const found = idle.find(({ spare }) => spare) ?? (keepsProcess ? idle.find(({ spent }) => spent) : undefined);
    const ahead = found && (found.spare ? found.spare.channel : this.#reset(found, launch, false));
    if (ahead) {
      this.#inUse.add(ahead);
      this.#idle.take(found);
      const isFresh = !found.spare || found.spare.stamp === (await contextStamp(launch));
      // A reset that fails or hangs must not take the run with it.
      const isOpen = isFresh && (!ahead.keepsProcess || (await settlesWithin(ahead.ready, LINGER_MS)));
      if (isOpen && ahead.takesTurns) return ahead;
      this.#inUse.delete(ahead);
    }
    const channel = new Channel(this.#connect(launch, false, keepsProcess), launch, { keepsProcess });
    this.#inUse.add(channel);
    if (ahead) this.#discard(ahead);
    return channel;
  }

  /** Whether a run other than this channel's is using its process. */
  isShared(channel: Channel): boolean {
    return [...this.#inUse].some((other) => other !== channel && other.connection === channel.connection);
  }

  /** Starts what can be started ahead of a run. */
  async warm(launch: ContainedLaunch): Promise<void> {
    const { section, options, transport } = launch;
    const isDue = (): boolean => !this.#isClosed && this.#idle.withKey(channelKey(launch)).length === 0;
    if (!section.warm || options.resume || !isDue()) return;
    // Taken first, so that a change while the vendor reads shows as a difference.
    const stamp = section.warm.conversation && (await contextStamp(launch));
    if (!isDue()) return;
    if (typeof stamp === "string" && isKnown(stamp)) {
      const keepsProcess = isResettable(launch);
      const channel = new Channel(this.#connect(launch, true, keepsProcess), launch, { isWarm: true, keepsProcess });
      await this.#addSpare(channel, launch, stamp).ready;
    } else if (transport.shared) {
      const connection = this.#connect(launch, true);
      this.#keepShared(connection, launch);
      await connection.ready.catch(ignore);
    }
  }

  /** Closes a channel. With the launch of a run that went well, its process is kept for a while where it can serve another. */
  async release(channel: Channel, sessionRef?: string, launch?: ContainedLaunch): Promise<void> {
    if (!launch) return this.#close(channel, sessionRef);
    const { connection } = channel;
    const origin = this.#connections.get(connection) as Origin;
    const isYoung = ++origin.runs < MOST_RUNS && Date.now() - origin.startedAt < OLDEST_MS;
    if (!channel.keepsProcess || !connection.takesConversations || !isYoung || this.#isClosed) {
      this.#keepShared(connection, launch);
      return this.#close(channel, sessionRef);
    }
    const idle = { key: channelKey(launch), connection, spent: { channel, sessionRef } };
    this.#idle.add(idle);
    this.#inUse.delete(channel);
    setTimeout(() => this.#resetAhead(idle, launch).catch(ignore), RESET_DELAY_MS).unref();
  }

  /** Its process ends when nothing else needs it. */
  #close(channel: Channel, sessionRef?: string, afterwards: () => unknown = ignore): Promise<void> {
    this.#inUse.delete(channel);
    const done = channel
      .close()
      .then(() => this.#disposeIfUnused(channel.connection, channel))
      .then(afterwards)
      .catch(ignore)
      .finally(() => this.#closing.delete(channel))
      // Two that close together each wait for the other.
      .then(() => this.#disposeIfUnused(channel.connection));
    this.#closing.set(channel, { done, sessionRef });
    return done;
  }

  /** Resolves when the vendor is done with this conversation, or with all that are closing. */
  async settled(sessionRef?: string): Promise<void> {
    const isMeant = (each?: { sessionRef?: string }): unknown =>
      each && (!sessionRef || each.sessionRef === sessionRef);
    this.#idle.all.filter(({ spent }) => isMeant(spent)).forEach(this.#idle.expire);
    await Promise.all([...this.#closing.values()].filter(isMeant).map(({ done }) => done));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#idle.expireAll();
    await this.settled();
    await Promise.all([...this.#connections.keys()].map((connection) => connection.dispose()));
  }

  #prepareNext(launch: ContainedLaunch): void {
    // Runs at once hand their processes on to one another.
    const isCrowded = (): boolean =>
      isResettable(launch) && [...this.#inUse].filter((each) => each.keepsProcess).length > 1;
    setTimeout(() => isCrowded() || this.warm(launch).catch(ignore), SPARE_DELAY_MS).unref();
  }

  #hasRoom(connection: Connection, launch: ContainedLaunch): boolean {
    return !needsOwnProcess(launch) || ![...this.#inUse].some((channel) => channel.connection === connection);
  }

  /** A shared connection that fits the launch, or a new one. */
  #connect(launch: ContainedLaunch, isAhead: boolean, isKept = false): Connection {
    const { transport, installation, section } = launch;
    const wanted = transport.shared
      ? { key: processKey(launch), stamp: filesStamp(installation, section.warm?.process ?? []) }
      : { stamp: isKept ? startStamp(launch) : undefined };
    for (const [connection, known] of this.#connections) {
      if (!known.key || known.key !== wanted.key) continue;
      if (known.stamp !== wanted.stamp) connection.retire();
      if (!connection.takesConversations) this.#idle.withKey(connection.dir).forEach(this.#idle.expire);
      else if (isAhead || this.#hasRoom(connection, launch)) return connection;
    }
    const connection = new Connection(launch);
    this.#connections.set(connection, { ...wanted, startedAt: Date.now(), runs: 0 });
    return connection;
  }

  #keepShared(connection: Connection, { transport, section }: ContainedLaunch): void {
    if (!transport.shared || !section.warm || !connection.takesConversations || this.#isClosed) return;
    for (const earlier of this.#idle.withKey(connection.dir)) this.#idle.take(earlier);
    this.#idle.add({ key: connection.dir, connection });
  }

  #addSpare(channel: Channel, launch: ContainedLaunch, stamp: string): Channel {
    const mcpServers = Object.values(launch.mcp).filter(({ command }) => command).length;
    this.#idle.add({ key: channelKey(launch), connection: channel.connection, spare: { channel, stamp, mcpServers } });
    return channel;
  }

  /** A new channel in place of a spent one, unless what the process read at its start has changed. */
  #reset(idle: Idle, launch: ContainedLaunch, isWarm: boolean): Channel | undefined {
    const { connection, spent } = idle;
    if (!connection.takesConversations || this.#connections.get(connection)?.stamp !== startStamp(launch))
      this.#idle.expire(idle);
    if (!spent || !this.#idle.take(idle)) return undefined;
    const channel = new Channel(connection, launch, { isWarm, keepsProcess: true });
    const done = settlesWithin(channel.ready, LINGER_MS)
      .then(() => this.#closing.delete(spent.channel))
      .then(() => this.#disposeIfUnused(connection));
    this.#closing.set(spent.channel, { done, sessionRef: spent.sessionRef });
    return channel;
  }

  async #resetAhead(idle: Idle, launch: ContainedLaunch): Promise<void> {
    if (!this.#idle.all.includes(idle)) return;
    const stamp = await contextStamp(launch);
    const channel = this.#reset(idle, launch, true);
    if (channel) this.#addSpare(channel, launch, stamp);
  }

  #isNeeded(connection: Connection, except?: Channel): boolean {
    const holders = [...this.#inUse, ...this.#closing.keys(), ...this.#idle.all];
    return holders.some((holder) => holder !== except && holder.connection === connection);
  }

  async #disposeIfUnused(connection: Connection, except?: Channel): Promise<void> {
    if (!this.#connections.has(connection) || this.#isNeeded(connection, except)) return;
    await connection.dispose();
    this.#connections.delete(connection);
  }

  /** A spare has nothing to store, so its process is not waited for. One that was reset may be storing the run before. */
  #discard(spare: Channel): void {
    const { connection } = spare;
    if (!this.#isNeeded(connection) && !this.#connections.get(connection)?.runs) void connection.stop();
    void this.#close(spare, undefined, () => spare.unstore());
  }

  #end({ connection, spare, spent }: Idle): void {
    if (spare) this.#discard(spare.channel);
    else if (spent) void this.#close(spent.channel, spent.sessionRef);
    else void this.#disposeIfUnused(connection);
  }
}
