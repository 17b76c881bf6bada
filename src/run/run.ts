import { randomUUID } from "node:crypto";
import { messageOf, ReinsError } from "../errors.ts";
import { defuse } from "../launch/defuse.ts";
import { checkRun } from "../plan/options.ts";
import type { Plan } from "../plan/plan.ts";
import type { Thread } from "../seat/thread.ts";
import { EventLog } from "../stream/event-log.ts";
import type { Conversation } from "../transport.ts";
import type { AgentOptions, Result, Run, RunOptions, StartSettings } from "../types.ts";
import { withoutUndefined } from "../util/objects.ts";
import { deferred, ignore, onAbort, unlessAborted } from "../util/timing.ts";
import { type AttemptResult, runAttempt } from "./attempt.ts";
import { Attempts } from "./attempts.ts";
import type { RunContext } from "./context.ts";
import type { Ticket } from "./pool.ts";
import type { Stop } from "./watch.ts";

/** A turn's place in its session. */
export interface SessionPlace {
  thread: Thread;
  /** The earlier turns, if any is still under way. */
  after?: Promise<unknown>;
  /** The session's own options, as they are when asked. */
  options(): AgentOptions;
}

type Outcome = AttemptResult["result"];

const CANCELLED: Stop = { status: "cancelled" };
const NOTHING = { text: "", usage: {}, exitCode: null, signal: null, stderr: "" };

/** One run from its set-up checks to its Result: the queue, the time limit and the attempts. */
export class ActiveRun implements Run {
  readonly events: EventLog;
  /** Rejects for a set-up problem. */
  readonly admission: Promise<void>;
  readonly #context: RunContext;
  readonly #attempts: Attempts;
  readonly #pace: StartSettings["pace"];
  readonly #abort = new AbortController();
  readonly #done: Promise<Result>;
  readonly #hasBegun = deferred<void>();
  #turn: { plan: Plan; conversation: Conversation } | undefined;

  constructor(
    context: RunContext,
    call: RunOptions,
    { keepEvents = true, pace }: StartSettings,
    session?: SessionPlace,
  ) {
    context.requireOpen();
    const { signal } = this.#abort;
    const options = (): RunOptions => ({ ...session?.options(), ...withoutUndefined(call) });
    this.#context = context;
    this.#pace = pace;
    this.#attempts = new Attempts(context, options, session?.thread, signal, (event) => this.events.push(event));
    this.events = new EventLog(keepEvents, this.#attempts.first.onEvent);
    // A call's own signal adds to those of its session and its instance.
    const signals = new Set([
      call.signal,
      session?.options().signal,
      context.levels.at(-1)?.defaults?.signal,
      this.#attempts.first.signal,
    ]);
    const listeners = [...signals].map((each) => onAbort(each, this.cancel));
    context.active.add(this);
    // A turn that waits for its session takes no place from others meanwhile.
    const planning = signal.aborted ? this.#attempts.plan() : unlessAborted(this.#attempts.plan(), signal);
    const admitted = planning.then((plan) => ({
      plan,
      ticket: session?.after || signal.aborted ? undefined : context.pool.enter(signal),
    }));
    this.admission = admitted.then(ignore);
    this.#done = admitted
      .then(({ plan, ticket }) => this.#execute(plan, ticket, session?.after))
      .finally(() => {
        this.#turn = undefined;
        this.#hasBegun.resolve();
        for (const stopListening of listeners) stopListening();
        context.active.delete(this);
      });
    this.#done.catch(ignore);
  }

  readonly done = (): Promise<Result> => this.#done;

  readonly cancel = (): void => this.#abort.abort(CANCELLED);

  readonly steer = async (text: string): Promise<void> => {
    checkRun({ prompt: text });
    await this.#hasBegun.promise;
    if (!this.#turn) throw new ReinsError("invalid-option", "The turn is over, so there is nothing to steer.");
    const { plan, conversation } = this.#turn;
    if (!conversation.steer) {
      throw new ReinsError(
        "unsupported-option",
        `${plan.site.spec.id} (transport ${plan.transport.name}) cannot be steered.`,
      );
    }
    await conversation.steer(defuse(text, plan.section.defuse, plan.site.cwd));
  };

  async #attempt(plan: Plan): Promise<AttemptResult> {
    const attempts = this.#attempts;
    const attempt = await runAttempt(plan, attempts.thread, {
      budget: this.#context.budget,
      signal: this.#abort.signal,
      hasFallback: attempts.hasFallback,
      emit: this.events.push,
      pace: this.#pace,
      stop: (stop) => this.#abort.abort(stop),
      replan: (prompt) => attempts.planTurn({ prompt, images: undefined, transport: plan.transport.name }),
      underway: (conversation) => {
        this.#turn = { plan, conversation };
        this.#hasBegun.resolve();
      },
    });
    const { status, error, usage } = attempt.result;
    attempts.record({ status, error, usage });
    return attempt;
  }

  async #execute(
    planned: Plan | undefined,
    entered: Ticket | undefined,
    after: Promise<unknown> | undefined,
  ): Promise<Result> {
    const { signal } = this.#abort;
    const attempts = this.#attempts;
    const { agent = "", timeoutMs, fallback, onFallback } = attempts.first;
    let outcome: Outcome = {
      ...NOTHING,
      ...CANCELLED,
      denials: [],
      agent,
      transport: planned?.transport.name ?? "auto",
    };
    let [ticket, plan, startedAt] = [entered, planned, performance.now()];
    let timer: NodeJS.Timeout | undefined;
    try {
      if (after) await unlessAborted(after, signal);
      if (!signal.aborted) ticket ??= this.#context.pool.enter(signal);
      await ticket?.wait;
      // Much may have changed while it waited: the checkout, the budget, the session.
      if ((after || ticket?.wait) && !signal.aborted) plan = await unlessAborted(attempts.plan(), signal);
      startedAt = performance.now();
      const late: Stop = {
        status: "timeout",
        error: { kind: "incomplete", message: `The run took longer than ${timeoutMs} ms (timeoutMs).` },
      };
      if (timeoutMs) timer = setTimeout(() => this.#abort.abort(late), timeoutMs);
      while (plan && !signal.aborted) {
        const { result, changed } = await this.#attempt(plan);
        outcome = result;
        if (
          result.status !== "failed" ||
          !result.error ||
          !(await unlessAborted(attempts.fallBack(result.error, changed), signal))
        )
          break;
        plan = await unlessAborted(attempts.plan(), signal);
      }
      if (signal.aborted && outcome.status === "failed" && attempts.hasFallback)
        outcome = { ...outcome, error: undefined, ...signal.reason };
    } catch (thrown) {
      const kind = ReinsError.isInstance(thrown) && thrown.code === "budget-exceeded" ? thrown.code : "unknown";
      const earlier = outcome.error;
      const message = earlier ? `${earlier.message}\nThe fallback failed too: ${messageOf(thrown)}` : messageOf(thrown);
      outcome = { ...outcome, status: "failed", error: { kind, ...earlier, message } };
    }
    clearTimeout(timer);
    ticket?.release();
    const { status, error } = outcome;
    if (status === "failed" && error) this.events.push({ type: "error", message: error.message, kind: error.kind });
    this.events.push({ type: "session.ended", status });
    const durationMs = Math.round(performance.now() - startedAt);
    return withoutUndefined({
      runId: randomUUID(),
      ...outcome,
      usage: attempts.usage,
      attempts: fallback?.length || onFallback ? attempts.tried : undefined,
      durationMs,
    });
  }
}
