import { randomUUID } from "node:crypto";
import type { Verdict } from "../conversation/deadlines.ts";
import type { TurnResult } from "../conversation/turn.ts";
import { messageOf, ReinsError } from "../errors.ts";
import { classify } from "../events/failures.ts";
import { totalUsage } from "../events/usage.ts";
import type { Launch } from "../launch/launch.ts";
import type {
  Attempt,
  Changes,
  CheckResult,
  FailedAttempt,
  ResolvedOptions,
  Result,
  ResultFields,
  Usage,
} from "../types.ts";
import { withoutUndefined } from "../util/objects.ts";

type Outcome = Omit<ResultFields, "runId" | "usage" | "durationMs">;

/** An attempt that was sent. `answer` is the turn that speaks for it. */
export interface Played {
  answer: TurnResult;
  turns: TurnResult[];
  usage: Usage;
  check?: CheckResult;
}

/** What a run has come to so far, from which its Result is made. */
export class RunRecord {
  readonly #listsAttempts: boolean;
  readonly #attempts: Attempt[] = [];
  readonly #workspace: Result["workspace"];
  readonly #metadata: unknown;
  #outcome: Outcome;
  #changes: Changes | undefined;

  constructor({ agent, fallback, onFallback, workspace, metadata }: ResolvedOptions) {
    this.#metadata = metadata;
    this.#workspace = workspace === "copy" ? workspace : undefined;
    this.#listsAttempts = Boolean(fallback?.length || onFallback);
    const nothing = { text: "", denials: [], exitCode: null, signal: null, stderr: "" };
    this.#outcome = { ...nothing, status: "cancelled", agent, transport: "auto" };
  }

  get outcome(): Readonly<Outcome> {
    return this.#outcome;
  }

  get wasRefused(): boolean {
    return this.#attempts.at(-1)?.status === "refused";
  }

  admitted(transport: string): void {
    this.#outcome.transport = transport;
  }

  refused({ agent, model }: ResolvedOptions, error: FailedAttempt["error"]): void {
    this.#attempts.push(withoutUndefined({ agent, model, status: "refused", error }));
  }

  played({ agent, model }: ResolvedOptions, launch: Launch, { answer, turns, usage, check }: Played): void {
    const { status, error, text, output, exitCode, signal, stderr } = answer;
    this.#attempts.push(withoutUndefined({ agent, model, status, error, usage }));
    this.#outcome = {
      ...{ status, error, text, output, exitCode, signal, stderr, agent, check },
      sessionRef: turns.at(-1)?.sessionRef,
      denials: turns.flatMap(({ denials }) => denials),
      model: turns[0]?.spending.model ?? launch.options.model,
      transport: launch.transport.name,
    };
  }

  changed(changes: Changes | undefined): void {
    this.#changes = changes ?? this.#changes;
  }

  /** A cancel or the time limit came between two attempts, or ahead of the first. */
  cutOff(verdict: Verdict): void {
    this.#outcome = { ...this.#outcome, error: undefined, ...verdict };
  }

  /** Something other than a turn failed. */
  threw(thrown: unknown): void {
    const isSpent = ReinsError.isInstance(thrown) && thrown.code === "budget-exceeded";
    const isFull = classify({}, messageOf(thrown))?.kind === "unwritable";
    const earlier = this.#outcome.error;
    const message = earlier ? `${earlier.message}\nThe fallback failed too: ${messageOf(thrown)}` : messageOf(thrown);
    const kind = isSpent ? "budget-exceeded" : isFull ? "unwritable" : "unknown";
    this.#outcome = { ...this.#outcome, status: "failed", error: { kind, ...earlier, message } };
  }

  result(durationMs: number): Result {
    return withoutUndefined({
      runId: randomUUID(),
      ...this.#outcome,
      changes: this.#changes,
      workspace: this.#workspace,
      usage: totalUsage(this.#attempts.map(({ usage = {} }) => usage)),
      attempts: this.#listsAttempts ? this.#attempts : undefined,
      durationMs,
      metadata: this.#metadata,
    }) as Result;
  }
}
