import { setTimeout as sleep } from "node:timers/promises";
import { Conversation } from "../conversation/conversation.ts";
import { type Exchange, exchangeOf, withRecord } from "../conversation/hand-over.ts";
import type { TurnControls, TurnResult } from "../conversation/turn.ts";
import { messageOf } from "../errors.ts";
import { couldLeaveChanges } from "../launch/posture.ts";
import type { ContainedLaunch } from "../sandbox/containment.ts";
import type { Changes, CheckResult, EventBody, ResolvedOptions } from "../types.ts";
import { ignore } from "../util/timing.ts";
import type { Meter } from "./budget.ts";
import { checkFailure, checkOf, checkPrompt, runCheck } from "./check.ts";
import type { RunContext } from "./context.ts";
import type { Dialogue } from "./dialogue.ts";
import { prepare } from "./prepare.ts";
import type { Played } from "./record.ts";
import { checkAnswer, repairPrompt, retoldPrompt } from "./repair.ts";
import type { Workplace } from "./workplace.ts";

/** The provider's clock may be a little behind. */
const LIMIT_MARGIN_MS = 2000;
const AFTER_LIMIT =
  "A usage limit interrupted you. It has lifted, so go on with the task, and then give your whole answer.";

/** What the attempts of one run share. */
export interface Stage extends Pick<TurnControls, "signal" | "pace" | "emit"> {
  context: RunContext;
  dialogue: Dialogue;
  workplace: Workplace;
}

/** One agent's try at a run: the steps that the run's loop takes it through. */
export class Attempt {
  readonly options: ResolvedOptions;
  readonly #stage: Stage;
  readonly #hasFallback: boolean;
  readonly #turns: TurnResult[] = [];
  #conversation: Conversation | undefined;
  #missed: Exchange[] = [];
  /** Set by the first turn. */
  #sent: { launch: ContainedLaunch; meter: Meter } | undefined;
  #answer!: TurnResult & { problem?: string };
  #check: CheckResult | undefined;
  #lastPrompt = "";
  #waitedMs = 0;

  constructor(stage: Stage, options: ResolvedOptions, hasFallback: boolean) {
    this.#stage = stage;
    this.options = options;
    this.#hasFallback = hasFallback;
  }

  /** The stored conversation that it goes on with, if it does. */
  get resumes(): string | undefined {
    return this.#conversation?.resumes;
  }

  /** Whether it may have changed something that no later attempt starts without. */
  get hasLeftChanges(): boolean {
    return couldLeaveChanges(this.options) && this.#turns.some(({ mayHaveChanged }) => mayHaveChanged);
  }

  /** The launch of its first turn, with what the agent has missed of the conversation. */
  async prepare(): Promise<ContainedLaunch> {
    const { dialogue, emit } = this.#stage;
    this.#conversation ??= await dialogue.conversationFor(this.options);
    this.#missed = await dialogue.missedBy(this.#conversation, (message) => emit({ type: "notice", message }));
    return this.#launchFor({ prompt: this.#firstPrompt });
  }

  async send(launch: ContainedLaunch): Promise<void> {
    this.#answer = await checkAnswer(await this.#takeTurn(launch), this.options.schema);
  }

  /** Asks once more, where the answer does not fit the schema. */
  async repair(): Promise<void> {
    const { problem, mayHaveChanged } = this.#answer;
    const launch = problem && (await this.#followUp(repairPrompt(problem), !mayHaveChanged).catch(ignore));
    const turn = launch && (await this.#takeTurn(launch));
    // Where the repair itself fails, the first answer and its problem say more.
    if (turn && turn.status !== "failed") this.#answer = await checkAnswer(turn, this.options.schema);
  }

  /** Waits for a usage limit to lift, where `maxWaitMs` lets it and no fallback would follow. Gives the turn that goes on. */
  async waitOutLimit(): Promise<ContainedLaunch | undefined> {
    const { signal, emit, context } = this.#stage;
    const { error, hasSpoken } = this.#answer;
    const { maxWaitMs = 0, resume, continue: continues } = this.options;
    const waitMs = Math.max(Date.parse(error?.retryAt ?? "") - Date.now(), 0) + LIMIT_MARGIN_MS;
    const isDue = error?.kind === "rate-limit" && this.#waitedMs + waitMs <= maxWaitMs;
    if (!isDue || (this.#hasFallback && !this.hasLeftChanges)) return undefined;
    this.#waitedMs += waitMs;
    emit({ type: "notice", message: `Waiting until ${error.retryAt}, when the usage limit lifts.` });
    await sleep(waitMs, undefined, { signal }).catch(ignore);
    if (signal.aborted) {
      this.#answer = { ...this.#answer, error: undefined, ...signal.reason };
      return undefined;
    }
    const conversation = this.#conversation as Conversation;
    if (conversation.hasHistory || conversation.isSession || resume || continues)
      return this.#followUp(hasSpoken ? AFTER_LIMIT : this.#lastPrompt, !this.hasLeftChanges).catch(ignore);
    await conversation.endRun(false);
    this.#conversation = new Conversation(context.pool);
    return this.prepare().catch(ignore);
  }

  /** Notes what the agent has changed, and runs the check. Gives the turn that takes its output back, if one is due. */
  async check(): Promise<ContainedLaunch | undefined> {
    const { signal, emit, workplace, context } = this.#stage;
    const wanted = checkOf(this.options);
    await workplace.look("agent");
    if (!wanted || !this.#sent || this.#answer.status !== "completed") return undefined;
    const { launch } = this.#sent;
    try {
      this.#check = await runCheck(launch, wanted, (this.#check?.attempts ?? 0) + 1, signal, emit);
      if (this.#check.passed) return undefined;
      const isLast = signal.aborted || this.#check.attempts >= wanted.attempts;
      if (!isLast) await workplace.look("others");
      const next = isLast ? undefined : await this.#followUp(checkPrompt(wanted, this.#check), true);
      const failure = { status: "failed", error: launch.redactor.redact(checkFailure(wanted, this.#check)) };
      if (!next) this.#answer = { ...this.#answer, ...(signal.reason ?? failure) };
      return next;
    } catch (thrown) {
      const kind = context.budget.exhaustion ? "budget-exceeded" : "check-failed";
      this.#answer = { ...this.#answer, status: "failed", error: { kind, message: messageOf(thrown) } };
      return undefined;
    }
  }

  async end(): Promise<Played> {
    await this.#conversation?.endRun(this.#answer.status === "completed");
    return { answer: this.#answer, turns: this.#turns, usage: this.#sent?.meter.usage ?? {}, check: this.#check };
  }

  /** Resolves with whether a turn was under way. */
  async steer(text: string): Promise<boolean> {
    return (await this.#conversation?.steer(text)) ?? false;
  }

  /** For the attempt that ends its run: adds what was said to the dialogue. */
  remember(changes: Changes | undefined): void {
    if (!this.#sent || !this.#conversation || !this.#turns.some(({ hasSpoken }) => hasSpoken)) return;
    const prompt = this.#sent.launch.redactor.redact(this.options.prompt ?? "");
    const exchange = exchangeOf(
      prompt,
      this.#answer.text,
      this.#turns.flatMap(({ calls }) => calls),
      changes,
    );
    this.#stage.dialogue.add(this.options, this.#conversation, this.#missed, exchange);
  }

  get #firstPrompt(): string {
    return withRecord(this.#missed, this.options.prompt ?? "");
  }

  async #launchFor(turn: Partial<ResolvedOptions>): Promise<ContainedLaunch> {
    const { context, workplace, signal } = this.#stage;
    context.budget.requireFunds();
    const options = workplace.place({ ...this.options, ...turn });
    return prepare(context, options, this.#conversation as Conversation, signal.aborted);
  }

  /** Asks in the same conversation where it can go on, else in a new one if it `mayRetell` the task. */
  async #followUp(text: string, mayRetell: boolean): Promise<ContainedLaunch | undefined> {
    const conversation = this.#conversation as Conversation;
    const ask = (prompt: string): Promise<ContainedLaunch> =>
      this.#launchFor({ prompt, images: undefined, transport: this.#sent?.launch.transport.name });
    const canGoOn = conversation.isOpen || (conversation.sessionRef && this.options.persist !== false);
    if (!mayRetell || conversation.isSession || this.#sent?.launch.options.resume)
      return canGoOn ? ask(text) : undefined;
    const goingOn = canGoOn && (await ask(text).catch(ignore));
    if (goingOn) return goingOn;
    await conversation.endRun(false);
    this.#conversation = new Conversation(this.#stage.context.pool);
    return ask(retoldPrompt(this.#firstPrompt, this.#answer.text, text));
  }

  async #takeTurn(launch: ContainedLaunch): Promise<TurnResult> {
    const { context, signal, pace } = this.#stage;
    this.#sent ??= { launch, meter: context.budget.meter(launch) };
    const { meter } = this.#sent;
    this.#lastPrompt = launch.options.prompt ?? "";
    const isFirst = !this.#turns.some(({ hasSpoken }) => hasSpoken);
    const emit = (event: EventBody): void => {
      if (isFirst || event.type !== "session.started") this.#stage.emit(event);
    };
    const turn = await (this.#conversation as Conversation).send(launch, {
      signal,
      pace,
      emit,
      hasFallback: this.#hasFallback,
      overBudget: meter.check,
    });
    meter.add(turn.spending, turn.status === "completed");
    this.#turns.push(turn);
    return turn;
  }
}
