import type { Channel } from "../connection/channel.ts";
import { channelKey } from "../connection/keys.ts";
import type { ConnectionPool } from "../connection/pool.ts";
import { TurnError } from "../errors.ts";
import type { ContainedLaunch } from "../sandbox/containment.ts";
import type { EventBody } from "../types.ts";
import { unlessAborted } from "../util/timing.ts";
import { Turn, type TurnControls, type TurnResult } from "./turn.ts";
import { type Place, queueAt, type Speaker } from "./turn-order.ts";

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

/** The turns that a vendor keeps under one id: those of a session, or of a run and its repairs. */
export class Conversation implements Speaker {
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
  /** Its place in line during a run, and its last place while it holds the conversation open. */
  #place: Place | undefined;
  #lastPlace: Place | undefined;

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
      if (event.type === "session.started" && event.sessionRef)
        this.#place ??= this.#getInLine(launch, event.sessionRef);
      controls.emit(event);
    };
    this.#turn = new Turn(launch, this.#pool, { ...controls, emit });
    if (!this.#place) await this.#waitInLine(launch, controls);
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
    this.#lastPlace = this.#place;
    this.#place = undefined;
    if (this.isSession && this.isOpen) return this.#lastPlace?.leave(true);
    const closed = this.close(wentWell && !this.isSession);
    // Secret files are gone by the time of the Result, unless their process lives on.
    if (!connection?.isAlive) await closed;
  }

  async close(keepsProcess = false): Promise<void> {
    const place = this.#lastPlace;
    await this.giveWay(keepsProcess);
    place?.leave(false);
  }

  async giveWay(keepsProcess = false): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    if (open && keepsProcess) await this.#pool.releaseAndKeep(open.channel, open.launch, this.#sessionRef);
    else if (open) await this.#pool.release(open.channel, this.#sessionRef);
  }

  /** One that is not stored lives only in its process, so no other run can join it. */
  #getInLine({ installation, options }: ContainedLaunch, sessionRef: string): Place | undefined {
    return options.persist === false ? undefined : queueAt(`${installation.spec.id} ${sessionRef}`, this);
  }

  async #waitInLine(launch: ContainedLaunch, { signal, emit }: TurnControls): Promise<void> {
    const { sessionRef } = this;
    this.#place = sessionRef ? this.#getInLine(launch, sessionRef) : undefined;
    if (this.#place?.isBehind)
      emit({ type: "notice", message: `Waiting for another run's turn in the conversation ${sessionRef}.` });
    if (this.#place?.wait) await unlessAborted(this.#place.wait, signal);
  }

  /** The channel of the last turn if it still serves, else a new one that resumes the conversation. */
  async #channelFor(launch: ContainedLaunch): Promise<Channel> {
    if (this.#open && this.isOpen && channelKey(this.#open.launch) === channelKey(launch)) return this.#open.channel;
    await this.giveWay();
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
