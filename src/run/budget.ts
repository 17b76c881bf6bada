import { ReinsError } from "../errors.ts";
import type { Spending } from "../events/estimate.ts";
import { addUsage, totalUsage } from "../events/usage.ts";
import type { Launch } from "../launch/launch.ts";
import { rulesOf } from "../rules/rules.ts";
import type { Config, Price } from "../spec/schema.gen.ts";
import type { RunError, Usage } from "../types.ts";

/** Counts one attempt against the budget. */
export interface Meter {
  /** What its turns have used, with a cost where one can be had. */
  readonly usage: Usage;
  /** Counts the turn under way so far. Returns an error once the budget is spent. */
  check(spending: Spending): RunError | undefined;
  /** Counts a turn that has ended. */
  add(spending: Spending, isCompleted: boolean): void;
}

/** A dear model's prices, for work whose cost the vendor would have told had it finished. A budget errs on the safe side. */
const UNKNOWN_PRICE: Price = { input: 5, cachedInput: 0.5, output: 25 };

function reports({ section, transport }: Launch, field: "costUsd" | "inputTokens"): boolean {
  const emits = rulesOf(section).flatMap(({ emit }) => (emit?.type === "usage" ? emit : []));
  return emits.length > 0 ? emits.some((emit) => emit[field] !== undefined) : Boolean(transport.reportsUsage);
}

function estimate({ inputTokens = 0, cachedInputTokens = 0, outputTokens = 0 }: Usage, price: Price): number {
  const fresh = (inputTokens - cachedInputTokens) * price.input;
  return (
    Math.round((fresh + cachedInputTokens * (price.cachedInput ?? price.input) + outputTokens * price.output) * 1e4) /
    1e10
  );
}

/** What the runs of one instance have spent, and may. */
export class Budget {
  readonly #limits: NonNullable<Config["budget"]>;
  readonly #pricing: Map<string, Price>;
  readonly #spent = { usd: 0, tokens: 0 };
  /** Agents that were expected to tell their cost and did not. */
  readonly #silent = new Set<string>();

  constructor({ budget = {}, pricing = {} }: Config) {
    this.#limits = budget;
    this.#pricing = new Map(Object.entries(pricing));
  }

  get usdLeft(): number | undefined {
    return this.#limits.usd === undefined ? undefined : Math.max(0, this.#limits.usd - this.#spent.usd);
  }

  /** Says which limit is used up, if one is. */
  get exhaustion(): string | undefined {
    const { usd = Number.POSITIVE_INFINITY, tokens = Number.POSITIVE_INFINITY } = this.#limits;
    const wayOn = "Raise it, or start a new Reins instance.";
    if (this.#spent.usd >= usd) return `The budget of $${usd} is spent ($${this.#spent.usd.toFixed(4)}). ${wayOn}`;
    return this.#spent.tokens >= tokens
      ? `The budget of ${tokens} tokens is spent (${this.#spent.tokens}). ${wayOn}`
      : undefined;
  }

  #priceOf({ options }: Launch, model?: string): Price | undefined {
    return [options.model, model, options.agent].map((name) => this.#pricing.get(name ?? "")).find(Boolean);
  }

  requireFunds(): void {
    const { exhaustion } = this;
    if (exhaustion) throw new ReinsError("budget-exceeded", exhaustion);
  }

  /** Refuses a run that the budget could not keep count of. */
  admit(launch: Launch): void {
    const { id } = launch.installation.spec;
    const hasTokens = reports(launch, "inputTokens");
    const hasCost = (reports(launch, "costUsd") && !this.#silent.has(id)) || (hasTokens && this.#priceOf(launch));
    if (this.#limits.usd !== undefined && !hasCost) {
      const wayOn = hasTokens ? ` Add pricing for "${launch.options.model ?? id}", or set the budget in tokens.` : "";
      throw new ReinsError(
        "unsupported-option",
        `${id} does not report its cost, so a budget in dollars cannot be kept.${wayOn}`,
      );
    }
    if (this.#limits.tokens !== undefined && !hasTokens) {
      throw new ReinsError(
        "unsupported-option",
        `${id} does not report its usage, so a budget in tokens cannot be kept.`,
      );
    }
  }

  meter(launch: Launch): Meter {
    const counted = { usd: 0, tokens: 0 };
    /** `price` is for the tokens whose cost the vendor has not told. */
    const count = ({ reported, unreported }: Spending, price: Price | undefined): number | undefined => {
      const all = addUsage(reported, unreported);
      const unpriced = reported.costUsd === undefined ? all : unreported;
      const usd = (reported.costUsd ?? 0) + (price ? estimate(unpriced, price) : 0);
      this.#spent.usd += usd - counted.usd;
      this.#spent.tokens += (all.totalTokens ?? 0) - counted.tokens;
      Object.assign(counted, { usd, tokens: all.totalTokens ?? 0 });
      return price && all.totalTokens ? usd : undefined;
    };
    const turns: Usage[] = [];
    return {
      get usage() {
        return totalUsage(turns);
      },
      check: (spending) => {
        count(spending, this.#priceOf(launch, spending.model));
        const message = this.exhaustion;
        return message ? { kind: "budget-exceeded", message } : undefined;
      },
      add: (spending, isCompleted) => {
        const { reported, model } = spending;
        const known = this.#priceOf(launch, model);
        const isCostMissing = reported.costUsd === undefined && !known && reports(launch, "costUsd");
        if (isCostMissing && isCompleted) this.#silent.add(launch.installation.spec.id);
        // What a finished attempt reports is all there is.
        const final = isCompleted && reported.totalTokens ? { ...spending, unreported: {} } : spending;
        const costUsd = count(final, known ?? (isCostMissing ? UNKNOWN_PRICE : undefined));
        const isEstimate = reported.costUsd === undefined && reported.totalTokens && (known || !isCompleted);
        turns.push(isEstimate && costUsd !== undefined ? { ...reported, costUsd, costEstimated: true } : reported);
        Object.assign(counted, { usd: 0, tokens: 0 });
      },
    };
  }
}
