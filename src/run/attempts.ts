import { ReinsError } from "../errors.ts";
import { withDefaults } from "../plan/defaults.ts";
import { makePlan, type Plan } from "../plan/plan.ts";
import { Thread } from "../seat/thread.ts";
import { totalUsage } from "../stream/usage.ts";
import type { Attempt, EventBody, FailedAttempt, RunOptions, Usage } from "../types.ts";
import { withoutUndefined } from "../util/objects.ts";
import type { RunContext } from "./context.ts";
import { Fallbacks } from "./fallback.ts";

/** The sequence of a run's attempts: whose turn it is, on which conversation, and what has been tried. */
export class Attempts {
  /** The first attempt's options, with their defaults. */
  readonly first: RunOptions;
  readonly tried: Attempt[] = [];
  thread: Thread;
  readonly #context: RunContext;
  readonly #call: () => RunOptions;
  readonly #fallbacks: Fallbacks;
  readonly #signal: AbortSignal;
  readonly #emit: (event: EventBody) => void;
  readonly #session: Thread | undefined;
  #fallback: RunOptions | undefined;

  /** `call` is asked anew for each plan, since a session's options may change while a turn waits. */
  constructor(
    context: RunContext,
    call: () => RunOptions,
    session: Thread | undefined,
    signal: AbortSignal,
    emit: (event: EventBody) => void,
  ) {
    this.#context = context;
    this.#call = call;
    this.#session = session;
    this.#signal = signal;
    this.#emit = emit;
    this.first = withDefaults(context, call());
    this.#fallbacks = new Fallbacks(context, call(), this.first);
    this.thread = session ?? new Thread(context.seats, this.first, false);
  }

  get hasFallback(): boolean {
    return this.#fallbacks.hasMore;
  }

  get usage(): Usage {
    return totalUsage(this.tried.map(({ usage = {} }) => usage));
  }

  get #options(): RunOptions {
    return this.#fallback ?? withDefaults(this.#context, this.#call());
  }

  /** Plans a turn of the current attempt. */
  async planTurn(changes: Partial<RunOptions> = {}): Promise<Plan> {
    const { thread } = this;
    const { budget, newest } = this.#context;
    const options = { ...this.#options, ...changes };
    budget.requireFunds();
    if (options.continue && !thread.ref && !thread.isSession) thread.ref = await newest(options);
    const plan = await makePlan(
      this.#context,
      { ...options, resume: thread.ref, fork: thread.forks },
      {
        ...thread.circumstances(budget.usdLeft),
        isSession: thread.isSession,
        isFollowUp: thread.isOwn || thread.hasHistory,
        isDry: this.#signal.aborted,
      },
    );
    budget.admit(plan);
    return plan;
  }

  /** Plans the current attempt, moving on past an agent that is not installed and past a fallback that is refused. */
  async plan(): Promise<Plan> {
    try {
      return await this.planTurn();
    } catch (error) {
      if (!ReinsError.isInstance(error) || !(error.code === "not-found" || this.#fallback)) throw error;
      const refusal = { kind: error.code, message: error.message };
      this.record({ status: "refused", error: refusal });
      if (await this.fallBack(refusal, false)) return this.plan();
      throw error;
    }
  }

  record(attempt: Omit<Attempt, "agent">): void {
    const { agent = "", model } = this.#options;
    this.tried.push(withoutUndefined({ agent, model, ...attempt }));
  }

  /** Moves on to the next attempt, if there is one. */
  async fallBack(error: FailedAttempt["error"], changed: boolean): Promise<boolean> {
    const { agent: from = "", prompt } = this.#options;
    const isRefusal = this.tried.at(-1)?.status === "refused";
    const next = this.#signal.aborted
      ? undefined
      : await this.#fallbacks.next({ agent: from, error, prompt, changed }, isRefusal);
    const unused = !next && !this.#signal.aborted && this.#fallbacks.whyNot({ agent: from, error, prompt, changed });
    if (unused) this.#emit({ type: "notice", message: unused });
    if (!next || this.#signal.aborted) return false;
    const to = next.agent as string;
    const loss =
      to !== this.first.agent && (this.#session?.hasHistory || this.first.resume || this.first.continue)
        ? " without the earlier conversation"
        : "";
    this.#emit({
      type: "notice",
      message: `${from} failed (${error.kind}: ${error.message}); trying ${to}${loss}.`,
      fallback: { from, to },
    });
    this.#fallback = next;
    // Another model of the same vendor can go on with a session's conversation.
    this.thread = (to === this.first.agent && this.#session) || new Thread(this.#context.seats, next, false);
    return true;
  }
}
