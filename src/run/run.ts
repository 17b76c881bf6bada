import { withDefaults } from "../config/defaults.ts";
import { acceptRun } from "../config/options.ts";
import type { Verdict } from "../conversation/deadlines.ts";
import { ReinsError } from "../errors.ts";
import { EventLog } from "../events/event-log.ts";
import type { ContainedLaunch } from "../sandbox/containment.ts";
import type { AgentOptions, FailedAttempt, ResolvedOptions, Result, Run, RunOptions, StartSettings } from "../types.ts";
import { withoutUndefined } from "../util/objects.ts";
import { deferred, ignore, onAbort, unlessAborted } from "../util/timing.ts";
import { Attempt, type Stage } from "./attempt.ts";
import type { RunContext } from "./context.ts";
import type { Detour } from "./detour.ts";
import { Dialogue } from "./dialogue.ts";
import { Fallbacks } from "./fallback.ts";
import { awaitingRuns, withCallbacksAwaitedBy } from "./nesting.ts";
import { requireOpen } from "./prepare.ts";
import type { Ticket } from "./queue.ts";
import { RunRecord } from "./record.ts";
import { startTrace, type Trace } from "./trace.ts";
import { type Worker, Workplace } from "./workplace.ts";

/** The session that a run is a turn of. Its state is asked for when it is needed, since earlier turns may change it. */
export interface SessionTurn extends NonNullable<Worker["session"]> {
  state(): { options: AgentOptions; dialogue: Dialogue; detour: Detour };
  /** The earlier turns, if any is still under way. */
  after?: Promise<unknown>;
}

const CANCELLED: Verdict = { status: "cancelled" };

/** One run, from its set-up checks to its Result. `#loop` shows the whole of it. */
export class ActiveRun implements Run {
  readonly events: EventLog;
  /** Rejects for a set-up problem. */
  readonly admission: Promise<unknown>;
  readonly #context: RunContext;
  readonly #call: RunOptions;
  readonly #session: SessionTurn | undefined;
  readonly #pace: StartSettings["pace"];
  readonly #workplace: Workplace;
  /** The runs whose callbacks started this one. */
  readonly #awaitedBy = awaitingRuns();
  readonly #abort = new AbortController();
  readonly #hasSent = deferred<void>();
  readonly #done: Promise<Result>;
  // Set by `#begin`.
  #first!: ResolvedOptions;
  #stage!: Stage;
  #fallbacks!: Fallbacks;
  #record!: RunRecord;
  #attempt!: Attempt;
  #keyVariable: string | undefined;
  #trace: Trace | undefined;

  constructor(
    context: RunContext,
    call: RunOptions,
    { keepEvents = true, pace }: StartSettings,
    session?: SessionTurn,
  ) {
    requireOpen(context);
    this.#context = context;
    this.#call = call;
    this.#session = session;
    this.#pace = pace;
    const { signal } = this.#abort;
    this.#workplace = new Workplace(context, {
      who: this,
      awaitedBy: this.#awaitedBy,
      signal,
      tell: this.#tell,
      session,
    });
    this.#begin();
    this.events = new EventLog(keepEvents, this.#first.onEvent);
    // A call's own signal adds to those of its session and its instance.
    const owners = [call, session?.state().options, context.levels.at(-1)?.defaults, this.#first];
    const listeners = [...new Set(owners.map((each) => each?.signal))].map((each) => onAbort(each, this.cancel));
    context.active.add(this);
    const admitted = this.#admit();
    this.admission = admitted;
    this.#done = admitted
      .then(([launch, ticket]) => this.#execute(launch, ticket))
      .finally(() => {
        this.#hasSent.resolve();
        for (const stopListening of listeners) stopListening();
        context.active.delete(this);
      });
    this.#done.catch(ignore);
  }

  get keyVariable(): string | undefined {
    return this.#keyVariable;
  }

  readonly done = (): Promise<Result> => this.#done;

  readonly cancel = (): void => this.#abort.abort(CANCELLED);

  readonly steer = async (text: string): Promise<void> => {
    acceptRun({ prompt: text });
    await this.#hasSent.promise;
    if (!this.#context.active.has(this) || !(await this.#attempt.steer(text)))
      throw new ReinsError("invalid-option", "The turn is over, so there is nothing to steer.");
  };

  readonly #emit: Stage["emit"] = (event) => {
    this.events.push(event);
    this.#trace?.hear(event);
  };

  readonly #tell = (message: string): void => this.#emit({ type: "notice", message });

  /** Prepare, send, repair, check, fall back: until an attempt does not fail, or none is left. */
  async #loop(first: ContainedLaunch | undefined): Promise<void> {
    const { signal } = this.#abort;
    for (let next = first; next && !signal.aborted; next = await unlessAborted(this.#prepare(), signal)) {
      const launch = await this.#enterWorkplace(next);
      if (!launch) return;
      const attempt = this.#attempt;
      for (let turn: ContainedLaunch | undefined = launch; turn; turn = await this.#nextTurn(attempt)) {
        const sending = attempt.send(turn);
        this.#hasSent.resolve();
        await sending;
        await attempt.repair();
      }
      this.#record.played(attempt.options, launch, await attempt.end());

      const { status, error } = this.#record.outcome;
      if (status === "completed") this.#fallbacks.answered();
      if (status !== "failed" || !error || (error.kind === "budget-exceeded" && this.#context.budget.exhaustion))
        return;
      if (!(await unlessAborted(this.#fallBack(error, attempt.hasLeftChanges), signal))) return;
    }
  }

  async #nextTurn(attempt: Attempt): Promise<ContainedLaunch | undefined> {
    return (await attempt.waitOutLimit()) ?? attempt.check();
  }

  /** Takes the options as they are now, and makes the first attempt of them. */
  #begin(): void {
    const context = this.#context;
    const { options, dialogue = new Dialogue(context), detour } = this.#session?.state() ?? {};
    const own = { ...options, ...withoutUndefined(this.#call) };
    this.#first = withDefaults(context, own);
    this.#stage = {
      context,
      dialogue,
      workplace: this.#workplace,
      signal: this.#abort.signal,
      pace: this.#pace,
      emit: this.#emit,
    };
    this.#fallbacks = new Fallbacks(context, own, this.#first, this, detour);
    this.#record = new RunRecord(this.#first);
    this.#try(this.#fallbacks.takeDetour() ?? this.#first);
  }

  #try(options: ResolvedOptions): void {
    this.#attempt = new Attempt(this.#stage, withCallbacksAwaitedBy(this, options), this.#fallbacks.hasMore);
  }

  /** The set-up checks. A turn that waits for its session takes no place in the queue from others meanwhile. */
  async #admit(): Promise<[ContainedLaunch | undefined, Ticket | undefined]> {
    const { signal } = this.#abort;
    const launch = await (signal.aborted ? this.#prepare() : unlessAborted(this.#prepare(), signal));
    if (launch) this.#record.admitted(launch.transport.name);
    return [launch, this.#session?.after ? undefined : this.#enterQueue()];
  }

  /** A run that another waits for uses that one's place. */
  #enterQueue(): Ticket | undefined {
    const { signal } = this.#abort;
    const hasPlace = this.#awaitedBy.some((run) => this.#context.active.has(run as Run));
    return signal.aborted || hasPlace ? undefined : this.#context.queue.enter(signal);
  }

  /** Waits for its place and its files, and runs the loop within the time limit. Never rejects. */
  async #execute(prepared: ContainedLaunch | undefined, entered: Ticket | undefined): Promise<Result> {
    const { signal } = this.#abort;
    const { timeoutMs } = this.#first;
    const after = this.#session?.after;
    let ticket = entered;
    let startedAt = performance.now();
    let timer: NodeJS.Timeout | undefined;
    try {
      if (after) await unlessAborted(after, signal);
      if (after && !signal.aborted) this.#begin();
      ticket ??= this.#enterQueue();
      await ticket?.wait;
      const hasWaited = !signal.aborted && (await this.#reserve());
      // Much may have changed while it waited: the checkout, the budget, the session.
      const isStale = (after || ticket?.wait || hasWaited) && !signal.aborted;
      const launch = isStale ? await unlessAborted(this.#prepare(), signal) : prepared;
      startedAt = performance.now();
      this.#trace = await startTrace(this.#first, this.#context.secrets);
      const error = { kind: "incomplete", message: `The run took longer than ${timeoutMs} ms (timeoutMs).` };
      if (timeoutMs) timer = setTimeout(() => this.#abort.abort({ status: "timeout", error }), timeoutMs);
      await this.#loop(launch);
      const { status } = this.#record.outcome;
      if (signal.aborted && (status === "cancelled" || (status === "failed" && this.#fallbacks.hasMore)))
        this.#record.cutOff(signal.reason);
    } catch (thrown) {
      if (signal.aborted) this.#record.cutOff(signal.reason);
      else this.#record.threw(thrown);
    }
    clearTimeout(timer);
    await this.#leaveWorkplace();
    ticket?.release();
    return this.#conclude(Math.round(performance.now() - startedAt));
  }

  /** Resolves with whether the files may have changed while it waited for them. */
  #reserve(): Promise<boolean> {
    const { options, resumes } = this.#attempt;
    return this.#workplace.reserve(options, resumes && `${options.agent} ${resumes}`);
  }

  /** Prepares the current attempt, moving on past an agent that is not installed and past a fallback that is refused. */
  async #prepare(): Promise<ContainedLaunch> {
    try {
      const launch = await this.#attempt.prepare();
      this.#keyVariable = launch.keyVariable;
      return launch;
    } catch (error) {
      if (!ReinsError.isInstance(error) || !(error.code === "not-found" || this.#fallbacks.isUnderWay)) throw error;
      const refusal = { kind: error.code, message: error.message };
      this.#record.refused(this.#attempt.options, refusal);
      if (await this.#fallBack(refusal, false)) return this.#prepare();
      throw error;
    }
  }

  /** Readies the files for an attempt. On a copy, its launch is then made for that. */
  async #enterWorkplace(launch: ContainedLaunch): Promise<ContainedLaunch | undefined> {
    if (this.#fallbacks.isUnderWay && !this.#workplace.suits(this.#attempt.options)) {
      await this.#leaveWorkplace();
      await this.#reserve();
    }
    await this.#workplace.beginAttempt();
    return this.#workplace.isCopy ? unlessAborted(this.#prepare(), this.#abort.signal) : launch;
  }

  async #leaveWorkplace(): Promise<void> {
    const { agent, sessionRef } = this.#record.outcome;
    this.#record.changed(await this.#workplace.leave(sessionRef && `${agent} ${sessionRef}`));
  }

  /** Makes the next fallback the current attempt, and returns whether there is one. */
  async #fallBack(error: FailedAttempt["error"], changed: boolean): Promise<boolean> {
    const { signal } = this.#abort;
    const { agent: from, prompt = "" } = this.#attempt.options;
    const failure = { agent: from, error, prompt, changed };
    const next = !signal.aborted && (await this.#fallbacks.next(failure, this.#record.wasRefused));
    if (signal.aborted) return false;
    if (!next) {
      const message = this.#fallbacks.whyNot(failure);
      if (message) this.#tell(message);
      return false;
    }
    const message = `${from} failed (${error.kind}: ${error.message}); trying ${next.agent}.`;
    this.#emit({ type: "notice", message, fallback: { from, to: next.agent } });
    this.#try(next);
    return true;
  }

  #conclude(durationMs: number): Result {
    const result = this.#record.result(durationMs);
    const { status, error, changes } = result;
    this.#attempt.remember(changes);
    if (status === "failed" && error) this.#emit({ type: "error", message: error.message, kind: error.kind });
    this.#emit({ type: "session.ended", status });
    this.#trace?.end(result);
    return result;
  }
}
