import { withDefaults } from "../config/defaults.ts";
import { checkRun } from "../config/options.ts";
import { Conversation } from "../conversation/conversation.ts";
import type { Verdict } from "../conversation/deadlines.ts";
import type { TurnResult } from "../conversation/turn.ts";
import { messageOf, ReinsError } from "../errors.ts";
import { EventLog } from "../events/event-log.ts";
import { couldLeaveChanges } from "../launch/posture.ts";
import type { ContainedLaunch } from "../sandbox/containment.ts";
import type {
  AgentOptions,
  CheckResult,
  EventBody,
  FailedAttempt,
  ResolvedOptions,
  Result,
  Run,
  RunOptions,
  StartSettings,
} from "../types.ts";
import { withoutUndefined } from "../util/objects.ts";
import { deferred, ignore, onAbort, unlessAborted } from "../util/timing.ts";
import type { Meter } from "./budget.ts";
import { checkFailure, checkOf, checkPrompt, runCheck } from "./check.ts";
import type { RunContext } from "./context.ts";
import { Fallbacks } from "./fallback.ts";
import { awaitedBy, awaitingRuns } from "./nesting.ts";
import { conversationFor, prepare, requireOpen } from "./prepare.ts";
import type { Ticket } from "./queue.ts";
import { type Played, RunRecord } from "./record.ts";
import { checkAnswer, repairPrompt, retoldPrompt } from "./repair.ts";
import { type Worker, Workplace } from "./workplace.ts";

/** The session that a run is a turn of. Its state is asked for when it is needed, since earlier turns may change it. */
export interface SessionTurn extends NonNullable<Worker["session"]> {
  state(): { options: AgentOptions; conversation: Conversation };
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
  readonly #first: ResolvedOptions;
  readonly #fallbacks: Fallbacks;
  readonly #record: RunRecord;
  readonly #workplace: Workplace;
  /** The runs whose callbacks started this one. */
  readonly #awaitedBy = awaitingRuns();
  readonly #abort = new AbortController();
  readonly #hasSent = deferred<void>();
  readonly #done: Promise<Result>;
  /** The current attempt: its options if it is a fallback, and its conversation once it has one. */
  #fallback: ResolvedOptions | undefined;
  #conversation: Conversation | undefined;
  #keyVariable: string | undefined;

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
    this.#first = this.#options;
    this.#fallbacks = new Fallbacks(context, this.#ownOptions, this.#first, this);
    this.events = new EventLog(keepEvents, this.#first.onEvent);
    this.#record = new RunRecord(this.#first);
    const { signal } = this.#abort;
    this.#workplace = new Workplace(context, {
      who: this,
      awaitedBy: this.#awaitedBy,
      signal,
      tell: this.#tell,
      session,
    });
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

  readonly #tell = (message: string): void => this.events.push({ type: "notice", message });

  readonly steer = async (text: string): Promise<void> => {
    checkRun({ prompt: text });
    await this.#hasSent.promise;
    const conversation = this.#context.active.has(this) ? this.#conversation : undefined;
    if (!(await conversation?.steer(text)))
      throw new ReinsError("invalid-option", "The turn is over, so there is nothing to steer.");
  };

  /** Prepare, send, repair, check, fall back: until an attempt does not fail, or none is left. */
  async #loop(first: ContainedLaunch | undefined): Promise<void> {
    const { signal } = this.#abort;
    for (let next = first; next && !signal.aborted; next = await unlessAborted(this.#prepare(), signal)) {
      const launch = await this.#enterWorkplace(next);
      if (!launch) return;
      const played = await this.#play(launch);
      await this.#conversation?.endRun(played.answer.status === "completed");
      this.#record.played(this.#options, launch, played);

      const { status, error } = played.answer;
      if (status !== "failed" || !error || (error.kind === "budget-exceeded" && this.#context.budget.exhaustion))
        return;
      const changed = couldLeaveChanges(launch.options) && played.turns.some(({ mayHaveChanged }) => mayHaveChanged);
      if (!(await unlessAborted(this.#fallBack(error, changed), signal))) return;
    }
  }

  /** One attempt: an answer, then the check, whose output asks for another answer until it passes. */
  async #play(launch: ContainedLaunch): Promise<Played> {
    const { signal } = this.#abort;
    const wanted = checkOf(launch.options);
    const meter = this.#context.budget.meter(launch);
    const turns: TurnResult[] = [];
    let answer = await this.#answer(launch, meter, turns);
    let check: CheckResult | undefined;
    try {
      for (let attempt = 1; wanted && answer.status === "completed"; attempt++) {
        check = await runCheck(launch, wanted, attempt, signal, this.events.push);
        if (check.passed) break;
        const isLast = signal.aborted || attempt >= wanted.attempts;
        if (!isLast) await this.#workplace.look("others");
        const followUp = !isLast && (await this.#prepareFollowUp(launch, answer, checkPrompt(wanted, check), true));
        if (followUp) answer = await this.#answer(followUp, meter, turns);
        else
          answer = {
            ...answer,
            ...(signal.reason ?? { status: "failed", error: launch.redactor.redact(checkFailure(wanted, check)) }),
          };
      }
    } catch (thrown) {
      answer = {
        ...answer,
        status: "failed",
        error: {
          kind: this.#context.budget.exhaustion ? "budget-exceeded" : "check-failed",
          message: messageOf(thrown),
        },
      };
    }
    return { answer, turns, usage: meter.usage, check };
  }

  /** A turn, and a second where its answer does not fit the schema. */
  async #answer(launch: ContainedLaunch, meter: Meter, turns: TurnResult[]): Promise<TurnResult> {
    const { schema } = launch.options;
    let answer = await checkAnswer(await this.#send(launch, meter, turns), schema);
    const repair =
      answer.problem &&
      (await this.#prepareFollowUp(launch, answer, repairPrompt(answer.problem), !answer.mayHaveChanged).catch(ignore));
    const second = repair && (await this.#send(repair, meter, turns));
    // Where the repair itself fails, the first answer and its problem say more.
    if (second && second.status !== "failed") answer = await checkAnswer(second, schema);
    await this.#workplace.look("agent");
    return answer;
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
      ticket ??= this.#enterQueue();
      await ticket?.wait;
      const hasWaited = !signal.aborted && (await this.#workplace.reserve(this.#options, this.#conversationName));
      // Much may have changed while it waited: the checkout, the budget, the session.
      const isStale = (after || ticket?.wait || hasWaited) && !signal.aborted;
      const launch = isStale ? await unlessAborted(this.#prepare(), signal) : prepared;
      startedAt = performance.now();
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
    const { status, error } = this.#record.outcome;
    if (status === "failed" && error) this.events.push({ type: "error", message: error.message, kind: error.kind });
    this.events.push({ type: "session.ended", status });
    return this.#record.result(Math.round(performance.now() - startedAt));
  }

  /** Readies the files for an attempt. On a copy, its launch is then made for that. */
  async #enterWorkplace(launch: ContainedLaunch): Promise<ContainedLaunch | undefined> {
    if (this.#fallback && !this.#workplace.suits(this.#fallback)) {
      await this.#leaveWorkplace();
      await this.#workplace.reserve(this.#fallback, undefined);
    }
    await this.#workplace.beginAttempt();
    return this.#workplace.isCopy ? unlessAborted(this.#prepare(), this.#abort.signal) : launch;
  }

  async #leaveWorkplace(): Promise<void> {
    const { agent, sessionRef } = this.#record.outcome;
    this.#record.changed(await this.#workplace.leave(sessionRef && `${agent} ${sessionRef}`));
  }

  get #conversationName(): string | undefined {
    const resume = this.#conversation?.continuation(this.#context.budget.usdLeft).resume;
    return resume && `${this.#options.agent} ${resume}`;
  }

  get #ownOptions(): RunOptions {
    return { ...this.#session?.state().options, ...withoutUndefined(this.#call) };
  }

  get #options(): ResolvedOptions {
    return this.#fallback ?? withDefaults(this.#context, this.#ownOptions);
  }

  /** Prepares the current attempt, moving on past an agent that is not installed and past a fallback that is refused. */
  async #prepare(): Promise<ContainedLaunch> {
    const options = this.#options;
    try {
      // Another model of the same vendor can go on with a session's conversation.
      const ofSession = options.agent === this.#first.agent ? this.#session?.state().conversation : undefined;
      this.#conversation = ofSession ?? this.#conversation ?? (await conversationFor(this.#context, options));
      return await this.#prepareTurn(options, this.#conversation);
    } catch (error) {
      if (!ReinsError.isInstance(error) || !(error.code === "not-found" || this.#fallback)) throw error;
      const refusal = { kind: error.code, message: error.message };
      this.#record.refused(options, refusal);
      if (await this.#fallBack(refusal, false)) return this.#prepare();
      throw error;
    }
  }

  async #prepareTurn(options: ResolvedOptions, conversation: Conversation): Promise<ContainedLaunch> {
    const { budget } = this.#context;
    budget.requireFunds();
    const { onApproval: decide } = options;
    const onApproval: typeof decide = decide && ((call) => awaitedBy(this, () => decide(call)));
    const placed = this.#workplace.place({ ...options, onApproval });
    const launch = await prepare(this.#context, placed, conversation, this.#abort.signal.aborted);
    budget.admit(launch);
    this.#keyVariable = launch.keyVariable;
    return launch;
  }

  /** Asks in the same conversation where it can go on, else in a new one if it `mayRetell` the task. */
  async #prepareFollowUp(
    launch: ContainedLaunch,
    last: TurnResult,
    text: string,
    mayRetell: boolean,
  ): Promise<ContainedLaunch | undefined> {
    const { prompt = "", persist, resume } = this.#options;
    const conversation = this.#conversation as Conversation;
    const ask = (words: string, on: Conversation): Promise<ContainedLaunch> =>
      this.#prepareTurn({ ...this.#options, prompt: words, images: undefined, transport: launch.transport.name }, on);
    const canGoOn = conversation.isOpen || (conversation.sessionRef && persist !== false);
    const mustGoOn = !mayRetell || conversation.isSession || resume;
    const goingOn = canGoOn
      ? await ask(text, conversation).catch((error) => (mustGoOn ? Promise.reject(error) : undefined))
      : undefined;
    if (goingOn || mustGoOn) return goingOn;
    await conversation.endRun(false);
    this.#conversation = new Conversation(this.#context.pool);
    return ask(retoldPrompt(prompt, last.text, text), this.#conversation);
  }

  /** Adds the turn to `turns`. */
  async #send(launch: ContainedLaunch, meter: Meter, turns: TurnResult[]): Promise<TurnResult> {
    const emit = (event: EventBody): void => {
      if (turns.length === 0 || event.type !== "session.started") this.events.push(event);
    };
    const sending = (this.#conversation as Conversation).send(launch, {
      signal: this.#abort.signal,
      hasFallback: this.#fallbacks.hasMore,
      pace: this.#pace,
      overBudget: meter.check,
      emit,
    });
    this.#hasSent.resolve();
    const turn = await sending;
    meter.add(turn.spending, turn.status === "completed");
    turns.push(turn);
    return turn;
  }

  /** Makes the next fallback the current attempt, and returns whether there is one. */
  async #fallBack(error: FailedAttempt["error"], changed: boolean): Promise<boolean> {
    const { signal } = this.#abort;
    const { agent: from, prompt = "" } = this.#options;
    const failure = { agent: from, error, prompt, changed };
    const next = !signal.aborted && (await this.#fallbacks.next(failure, this.#record.wasRefused));
    if (signal.aborted) return false;
    if (!next) {
      const message = this.#fallbacks.whyNot(failure);
      if (message) this.#tell(message);
      return false;
    }
    const first = this.#first;
    const hasPast = this.#session?.state().conversation.hasHistory || first.resume || first.continue;
    const loss = next.agent !== first.agent && hasPast ? " without the earlier conversation" : "";
    const message = `${from} failed (${error.kind}: ${error.message}); trying ${next.agent}${loss}.`;
    this.events.push({ type: "notice", message, fallback: { from, to: next.agent } });
    this.#fallback = next;
    this.#conversation = undefined;
    return true;
  }
}
