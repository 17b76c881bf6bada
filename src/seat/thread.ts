import { TurnError } from "../errors.ts";
import type { Plan, PlanNeeds } from "../plan/plan.ts";
import type { EventBody } from "../types.ts";
import { unlessAborted } from "../util/timing.ts";
import { conversationKey, type Seat, type Seats } from "./seats.ts";
import { type Place, queueAt, type Speaker } from "./turn-order.ts";

type Circumstances = Pick<PlanNeeds, "budgetUsd" | "parentEnv">;

/** One conversation across its turns: of a session, or of a run and its second try at a schema. */
export class Thread implements Speaker {
  /** The vendor's id for it, once known. */
  ref: string | undefined;
  /** Whether the next turn branches off `ref`. */
  forks: boolean;
  /** Whether the vendor holds turns of it that `ref` should lead to. */
  hasHistory = false;
  /** Whether it began here, with these options. */
  isOwn = false;
  readonly isSession: boolean;
  readonly seats: Seats;
  seat: Seat | undefined;
  #pinned: Circumstances | undefined;
  /** Its place at the conversation during a run, and its last place while it keeps the conversation open. */
  #place: Place | undefined;
  #lastPlace: Place | undefined;

  constructor(seats: Seats, { resume, fork }: { resume?: string; fork?: boolean }, isSession: boolean) {
    this.seats = seats;
    this.ref = resume;
    this.forks = Boolean(fork);
    this.isSession = isSession;
  }

  get isOpen(): boolean {
    return Boolean(this.seat?.link.isAlive && !this.seat.isSpent);
  }

  /** These go into the launch, so they hold still while its process is open: a change would cost that process. */
  circumstances(budgetUsd: number | undefined): Circumstances {
    if (!this.isOpen || !this.#pinned) this.#pinned = { budgetUsd, parentEnv: { ...process.env } };
    return this.#pinned;
  }

  /** Waits until no other run has a turn under way in the conversation. */
  async claim({ site, options }: Plan, signal: AbortSignal, emit: (event: EventBody) => void): Promise<void> {
    if (!options.resume || options.fork || options.persist === false) return;
    this.#place = queueAt(`${site.spec.id} ${options.resume}`, this);
    if (this.#place.isBehind)
      emit({ type: "notice", message: `Waiting for another run's turn in the conversation ${options.resume}.` });
    if (this.#place.wait) await unlessAborted(this.#place.wait, signal);
  }

  /** Others learn a new conversation's id from its events, while its first turn still runs. */
  claimNew({ site, options }: Plan, sessionRef: string): void {
    // One that is not stored lives only in its process, so it can be neither joined nor given up.
    if (options.persist !== false) this.#place ??= queueAt(`${site.spec.id} ${sessionRef}`, this);
  }

  giveWay(): Promise<void> {
    return this.#closeSeat();
  }

  /** The seat of the last turn if it still serves, else a new one that resumes the conversation. */
  async seatFor(plan: Plan): Promise<Seat> {
    if (this.isOpen && this.seat?.key === conversationKey(plan)) return this.seat;
    await this.#closeSeat();
    if (this.hasHistory && (!this.ref || plan.options.persist === false)) {
      const why = this.ref ? "it was not stored (persist: false)" : `${plan.site.spec.name} never gave its id`;
      throw new TurnError(
        "session-not-found",
        `The conversation cannot go on in a new process: ${why}. Call reset() to start anew.`,
      );
    }
    this.seat = await this.seats.take(plan);
    return this.seat;
  }

  /** After a run: a session keeps its seat, and a one-off run that went well keeps the process for the next. */
  async rest(plan: Plan, wentWell: boolean): Promise<void> {
    const { seat } = this;
    this.#lastPlace = this.#place;
    this.#place = undefined;
    if (seat && this.isSession && !seat.isSpent) return this.#lastPlace?.leave(true);
    if (seat && !this.isSession && wentWell) void this.seats.keepProcess(plan, seat.link);
    const left = this.leave();
    // Secret files are gone by the time of the Result, unless their process lives on.
    if (!seat?.link.isAlive) await left;
  }

  async leave(): Promise<void> {
    const place = this.#lastPlace;
    await this.#closeSeat();
    place?.leave(false);
  }

  async #closeSeat(): Promise<void> {
    const { seat } = this;
    this.seat = undefined;
    if (seat) await this.seats.release(seat, this.ref);
  }
}
