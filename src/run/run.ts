import { randomUUID } from "node:crypto";
import { withDefaults } from "../config/defaults.ts";
import { checkRun } from "../config/options.ts";
import { Conversation } from "../conversation/conversation.ts";
import type { Verdict } from "../conversation/deadlines.ts";
import type { TurnResult } from "../conversation/turn.ts";
import { messageOf, ReinsError } from "../errors.ts";
import { EventLog } from "../events/event-log.ts";
import { totalUsage } from "../events/usage.ts";
import type { ContainedLaunch } from "../sandbox/containment.ts";
import type {
  AgentOptions,
  Attempt,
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
import type { RunContext } from "./context.ts";
import { Fallbacks } from "./fallback.ts";
import { conversationFor, prepare, requireOpen } from "./prepare.ts";
import type { Ticket } from "./queue.ts";
import { checkAnswer, repairPrompt, retoldPrompt } from "./repair.ts";

/** The session that a run is a turn of. Its state is asked for when it is needed, since earlier turns may change it. */
export interface SessionTurn {
  state(): { options: AgentOptions; conversation: Conversation };
  /** The earlier turns, if any is still under way. */
  after?: Promise<unknown>;
}

type Outcome = Omit<Result, "runId" | "usage" | "durationMs">;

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
  readonly #attempts: Attempt[] = [];
  readonly #abort = new AbortController();
  readonly #hasSent = deferred<void>();
  readonly #done: Promise<Result>;
  /** The current attempt: its options if it is a fallback, and its conversation once it has one. */
  #fallback: ResolvedOptions | undefined;
  #conversation: Conversation | undefined;
  #keyVariable: string | undefined;
  #outcome: Outcome;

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
    this.#fallbacks = new Fallbacks(context, this.#ownOptions, this.#first);
    this.events = new EventLog(keepEvents, this.#first.onEvent);
    const nothing = { text: "", denials: [], exitCode: null, signal: null, stderr: "" };
    this.#outcome = { ...nothing, ...CANCELLED, agent: this.#first.agent, transport: "auto" };
    // A call's own signal adds to those of its session and its instance.
    const owners = [call, session?.state().options, context.levels.at(-1)?.defaults, this.#first];
    const listeners = [...new Set(owners.map((each) => each?.signal))].map((signal) => onAbort(signal, this.cancel));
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
    checkRun({ prompt: text });
    await this.#hasSent.promise;
    const conversation = this.#context.active.has(this) ? this.#conversation : undefined;
    if (!(await conversation?.steer(text)))
      throw new ReinsError("invalid-option", "The turn is over, so there is nothing to steer.");
  };

  /** Prepare, send, repair, fall back: until an attempt does not fail, or none is left. */
  async #loop(first: ContainedLaunch | undefined): Promise<void> {
    const { signal } = this.#abort;
    for (let launch = first; launch && !signal.aborted; launch = await unlessAborted(this.#prepare(), signal)) {
      const meter = this.#context.budget.meter(launch);
      const turns = [await this.#send(launch, meter)];
      let answer = await checkAnswer(turns[0] as TurnResult, launch.options.schema);

      const repair = answer.problem && (await this.#prepareRepair(launch, answer, answer.problem));
      if (repair) {
        const second = await this.#send(repair, meter, true);
        turns.push(second);
        // Where the repair itself fails, the first answer and its problem say more.
        if (second.status !== "failed") answer = await checkAnswer(second, launch.options.schema);
      }
      await this.#conversation?.endRun(answer.status === "completed");
      this.#record(launch, answer, turns, meter);

      const { status, error } = answer;
      if (status !== "failed" || !error || (error.kind === "budget-exceeded" && this.#context.budget.exhaustion))
        return;
      const changed = turns.some(({ mayHaveChanged }) => mayHaveChanged);
      if (!(await unlessAborted(this.#fallBack(error, changed), signal))) return;
    }
  }

  /** The set-up checks. A turn that waits for its session takes no place in the queue from others meanwhile. */
  async #admit(): Promise<[ContainedLaunch | undefined, Ticket | undefined]> {
    const { signal } = this.#abort;
    const launch = await (signal.aborted ? this.#prepare() : unlessAborted(this.#prepare(), signal));
    this.#outcome.transport = launch?.transport.name ?? "auto";
    return [launch, this.#session?.after || signal.aborted ? undefined : this.#context.queue.enter(signal)];
  }

  /** Waits for its place, and runs the loop within the time limit. Never rejects. */
  async #execute(prepared: ContainedLaunch | undefined, entered: Ticket | undefined): Promise<Result> {
    const { signal } = this.#abort;
    const { timeoutMs } = this.#first;
    const after = this.#session?.after;
    let ticket = entered;
    let startedAt = performance.now();
    let timer: NodeJS.Timeout | undefined;
    try {
      if (after) await unlessAborted(after, signal);
      if (!signal.aborted) ticket ??= this.#context.queue.enter(signal);
      await ticket?.wait;
      // Much may have changed while it waited: the checkout, the budget, the session.
      const isStale = (after || ticket?.wait) && !signal.aborted;
      const launch = isStale ? await unlessAborted(this.#prepare(), signal) : prepared;
      startedAt = performance.now();
      const error = { kind: "incomplete", message: `The run took longer than ${timeoutMs} ms (timeoutMs).` };
      if (timeoutMs) timer = setTimeout(() => this.#abort.abort({ status: "timeout", error }), timeoutMs);
      await this.#loop(launch);
      const wasCutOff = signal.aborted && this.#outcome.status === "failed" && this.#fallbacks.hasMore;
      if (wasCutOff) this.#outcome = { ...this.#outcome, error: undefined, ...signal.reason };
    } catch (thrown) {
      const kind = ReinsError.isInstance(thrown) && thrown.code === "budget-exceeded" ? thrown.code : "unknown";
      const earlier = this.#outcome.error;
      const message = earlier ? `${earlier.message}\nThe fallback failed too: ${messageOf(thrown)}` : messageOf(thrown);
      this.#outcome = { ...this.#outcome, status: "failed", error: { kind, ...earlier, message } };
    }
    clearTimeout(timer);
    ticket?.release();
    return this.#conclude(Math.round(performance.now() - startedAt));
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
      const { agent, model } = options;
      this.#attempts.push(withoutUndefined({ agent, model, status: "refused", error: refusal }));
      if (await this.#fallBack(refusal, false)) return this.#prepare();
      throw error;
    }
  }

  async #prepareTurn(options: ResolvedOptions, conversation: Conversation): Promise<ContainedLaunch> {
    const { budget } = this.#context;
    budget.requireFunds();
    const launch = await prepare(this.#context, options, conversation, this.#abort.signal.aborted);
    budget.admit(launch);
    this.#keyVariable = launch.keyVariable;
    return launch;
  }

  /** Asks in the same conversation where it can go on, else in a new one where nothing would be done twice. */
  async #prepareRepair(
    launch: ContainedLaunch,
    first: TurnResult,
    problem: string,
  ): Promise<ContainedLaunch | undefined> {
    const { prompt = "", persist, resume } = launch.options;
    const conversation = this.#conversation as Conversation;
    const ask = (text: string, on: Conversation): Promise<ContainedLaunch | undefined> =>
      this.#prepareTurn(
        { ...this.#options, prompt: text, images: undefined, transport: launch.transport.name },
        on,
      ).catch(ignore);
    const canGoOn = conversation.isOpen || (conversation.sessionRef && persist !== false);
    const goingOn = canGoOn ? await ask(repairPrompt(problem), conversation) : undefined;
    if (goingOn || first.mayHaveChanged || conversation.isSession || resume) return goingOn;
    await conversation.endRun(false);
    this.#conversation = new Conversation(this.#context.pool);
    return ask(retoldPrompt(prompt, first.text, problem), this.#conversation);
  }

  async #send(launch: ContainedLaunch, meter: Meter, isRepair = false): Promise<TurnResult> {
    const emit = (event: EventBody): void => {
      if (!isRepair || event.type !== "session.started") this.events.push(event);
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
    return turn;
  }

  #record(launch: ContainedLaunch, answer: TurnResult, turns: TurnResult[], meter: Meter): void {
    const { agent, model } = this.#options;
    const { status, error, text, output, exitCode, signal, stderr } = answer;
    this.#attempts.push(withoutUndefined({ agent, model, status, error, usage: meter.usage }));
    this.#outcome = {
      ...{ status, error, text, output, exitCode, signal, stderr, agent },
      sessionRef: turns.at(-1)?.sessionRef,
      denials: turns.flatMap(({ denials }) => denials),
      model: turns[0]?.spending.model ?? launch.options.model,
      transport: launch.transport.name,
    };
  }

  /** Makes the next fallback the current attempt, and returns whether there is one. */
  async #fallBack(error: FailedAttempt["error"], changed: boolean): Promise<boolean> {
    const { signal } = this.#abort;
    const { agent: from, prompt = "" } = this.#options;
    const failure = { agent: from, error, prompt, changed };
    const next = !signal.aborted && (await this.#fallbacks.next(failure, this.#attempts.at(-1)?.status === "refused"));
    if (signal.aborted) return false;
    if (!next) {
      const message = this.#fallbacks.whyNot(failure);
      if (message) this.events.push({ type: "notice", message });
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

  #conclude(durationMs: number): Result {
    const { status, error } = this.#outcome;
    const { fallback, onFallback } = this.#first;
    if (status === "failed" && error) this.events.push({ type: "error", message: error.message, kind: error.kind });
    this.events.push({ type: "session.ended", status });
    return withoutUndefined({
      runId: randomUUID(),
      ...this.#outcome,
      usage: totalUsage(this.#attempts.map(({ usage = {} }) => usage)),
      attempts: fallback?.length || onFallback ? this.#attempts : undefined,
      durationMs,
    });
  }
}
