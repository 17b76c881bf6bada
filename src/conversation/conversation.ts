import type { Channel } from "../connection/channel.ts";
import { channelKey } from "../connection/keys.ts";
import type { ConnectionPool } from "../connection/pool.ts";
import { TurnError } from "../errors.ts";
import type { ContainedLaunch } from "../sandbox/containment.ts";
import type { EventBody } from "../types.ts";
import { type Lock, Locks } from "../util/locks.ts";
import { unlessAborted } from "../util/timing.ts";
import { Turn, type TurnControls, type TurnResult } from "./turn.ts";

/** What a conversation's next launch must know of it. */
export interface Continuation {
  resume?: string;
  fork: boolean;
  /** Whether more turns are to follow. */
  isSession: boolean;
  /** Whether it began with these same options. */
  isFollowUp: boolean;
  budgetUsd?: number;
  /** What the vendor inherits from. */
  parentEnv: NodeJS.ProcessEnv;
}

interface Start {
  resume?: string;
  fork?: boolean;
  isSession?: boolean;
  hasHistory?: boolean;
}

/** For all instances in this process. Two turns that resume one conversation at once would each write a branch, and one would be lost. */
const locks = new Locks();
/** Who last had each conversation. A process that holds it open would never learn what another adds, so it gives way first. */
const holders = new Map<string, Conversation>();

/** The turns that a vendor keeps under one id: those of a session, or of a run and its repairs. */
export class Conversation {
  readonly isSession: boolean;
  readonly #pool: ConnectionPool;
  #sessionRef: string | undefined;
  /** Whether the next turn branches off `#sessionRef`. */
  #forks: boolean;
  #hasHistory: boolean;
  #beganHere = false;
  #open: { channel: Channel; launch: ContainedLaunch } | undefined;
  #turn: Turn | undefined;
  #pinned: Pick<Continuation, "budgetUsd" | "parentEnv"> | undefined;
  #lock: Lock | undefined;
  #closing: Promise<void> | undefined;

  constructor(pool: ConnectionPool, { resume, fork = false, isSession = false, hasHistory = false }: Start = {}) {
    this.#pool = pool;
    this.#sessionRef = resume;
    this.#forks = fork;
    this.#hasHistory = hasHistory;
    this.isSession = isSession;
  }

  /** The vendor's id for it, once it has one of its own. */
  get sessionRef(): string | undefined {
    return this.#forks ? undefined : this.#sessionRef;
  }

  /** The id that its next turn goes on from, or branches off. */
  get resumes(): string | undefined {
    return this.#sessionRef;
  }

  /** Whether the vendor holds turns of it. */
  get hasHistory(): boolean {
    return this.#hasHistory;
  }

  get isOpen(): boolean {
    return Boolean(this.#open?.channel.takesTurns);
  }

  continuation(budgetUsd?: number): Continuation {
    // These go into the launch, so they hold still while its process is open: a change would cost that process.
    if (!this.isOpen || !this.#pinned) this.#pinned = { budgetUsd, parentEnv: { ...process.env } };
    const isFollowUp = this.#beganHere || this.#hasHistory;
    return { ...this.#pinned, resume: this.#sessionRef, fork: this.#forks, isSession: this.isSession, isFollowUp };
  }

  /** Takes one turn, after any other run's turn in the same conversation. Never rejects. */
  async send(launch: ContainedLaunch, controls: TurnControls): Promise<TurnResult> {
    const emit = (event: EventBody): void => {
      // Others learn a new conversation's id from its events, while its first turn still runs.
      if (event.type === "session.started") void this.#waitInLine(launch, event.sessionRef, controls);
      controls.emit(event);
    };
    this.#turn = new Turn(launch, this.#pool, { ...controls, emit });
    await this.#waitInLine(launch, this.sessionRef, controls);
    const result = await this.#turn.run(() => this.#channelFor(launch));
    this.#turn = undefined;
    this.#hasHistory ||= result.hasSpoken;
    if (result.sessionRef) {
      this.#beganHere ||= !this.#sessionRef;
      this.#sessionRef = result.sessionRef;
      this.#forks = false;
    }
    return { ...result, sessionRef: result.error?.kind === "session-not-found" ? undefined : this.sessionRef };
  }

  /** Resolves with whether a turn was under way. */
  async steer(text: string): Promise<boolean> {
    return (await this.#turn?.steer(text)) ?? false;
  }

  /** Lets other runs take their turn. A session stays open; a one-off run that went well leaves its process for the next. */
  async endRun(wentWell: boolean): Promise<void> {
    const connection = this.#open?.channel.connection;
    const closed = this.isSession && this.isOpen ? undefined : this.close(wentWell && !this.isSession);
    locks.release(this.#lock);
    this.#lock = undefined;
    // Secret files are gone by the time of the Result, unless their process lives on.
    if (!connection?.isAlive) await closed;
  }

  async close(keepsProcess = false): Promise<void> {
    await this.#giveWay(keepsProcess);
    for (const [id, holder] of holders) if (holder === this && !this.#open) holders.delete(id);
  }

  async #giveWay(keepsProcess = false): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    if (open)
      this.#closing = this.#pool.release(open.channel, this.#sessionRef, keepsProcess ? open.launch : undefined);
    await this.#closing;
  }

  /** One that is not stored lives only in its process, so no other run can join it. */
  async #waitInLine(
    { installation, options }: ContainedLaunch,
    sessionRef: string | undefined,
    { signal, emit }: TurnControls,
  ): Promise<void> {
    if (this.#lock || !sessionRef || options.persist === false) return;
    const id = `${installation.spec.id} ${sessionRef}`;
    const message = `Waiting for another run's turn in the conversation ${sessionRef}.`;
    this.#lock = { who: this, on: id, awaitedBy: [] };
    await locks.acquire(this.#lock, signal, () => emit({ type: "notice", message }));
    const holder = holders.get(id);
    if (holder && holder !== this && !signal.aborted) await unlessAborted(holder.#giveWay(), signal);
    if (!holder || !signal.aborted) holders.set(id, this);
  }

  /** The channel of the last turn if it still serves, else a new one that resumes the conversation. */
  async #channelFor(launch: ContainedLaunch): Promise<Channel> {
    if (this.#open && this.isOpen && channelKey(this.#open.launch) === channelKey(launch)) return this.#open.channel;
    await this.#giveWay();
    if (this.#hasHistory && (!this.#sessionRef || launch.options.persist === false)) {
      const { name } = launch.installation.spec;
      const why = this.#sessionRef ? "it was not stored (persist: false)" : `${name} never gave its id`;
      throw new TurnError(
        "session-not-found",
        `The conversation cannot go on in a new process: ${why}. Call reset() to start anew.`,
      );
    }
    this.#open = { channel: await this.#pool.take(launch, !this.isSession && !this.#hasHistory), launch };
    return this.#open.channel;
  }
}
