import type { Usage } from "../types.ts";

const COUNTS = ["inputTokens", "cachedInputTokens", "outputTokens", "reasoningTokens", "costUsd"] as const;
type Counts = Partial<Record<(typeof COUNTS)[number], unknown>>;

function combine(left: Counts, right: Counts, join: (left?: number, right?: number) => number | undefined): Usage {
  const number = (value: unknown): number | undefined => (Number.isFinite(value) ? (value as number) : undefined);
  const usage: Usage = {};
  for (const name of COUNTS) {
    const value = join(number(left[name]), number(right[name]));
    // Rounded so that sums of dollars do not show the noise of binary fractions.
    if (value !== undefined) usage[name] = Math.round(value * 1e10) / 1e10;
  }
  if (usage.inputTokens !== undefined || usage.outputTokens !== undefined) {
    usage.totalTokens = (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0);
  }
  return usage;
}

export function addUsage(left: Usage, right: Counts): Usage {
  return combine(left, right, (a, b) => (a === undefined ? b : a + (b ?? 0)));
}

/** What several attempts or runs used together, marked where the cost is an estimate or lacks one of them. */
export function totalUsage(parts: Usage[]): Usage {
  const total = parts.reduce(addUsage, {});
  const lacksCost = ({ costUsd, totalTokens, costPartial }: Usage) =>
    costPartial || (totalTokens && costUsd === undefined);
  if (parts.some(({ costEstimated }) => costEstimated)) total.costEstimated = true;
  if (total.costUsd !== undefined && parts.some(lacksCost)) total.costPartial = true;
  return total;
}

function subtractUsage(total: Counts, earlier: Counts): Usage {
  return combine(total, earlier, (a, b) => (a === undefined ? undefined : Math.max(0, a - (b ?? 0))));
}

/** Counts a vendor's usage reports, whichever way it totals them. */
export class UsageCounter {
  /** This run's share. */
  usage: Usage = {};
  /** The conversation's total ahead of this run; undefined while that is unknown. */
  #earlier: Usage | undefined;

  constructor(earlier: Usage | undefined) {
    this.#earlier = earlier;
  }

  /** The conversation's total with this run's share, where it is known. */
  get conversationUsage(): Usage | undefined {
    return this.#earlier && addUsage(this.#earlier, this.usage);
  }

  beginAfter(earlier: Usage | undefined): void {
    this.#earlier ??= earlier;
  }

  /** Returns what the report added, if anything. */
  count(report: Counts & { total?: string }): Usage | undefined {
    const before = this.usage;
    if (report.total === "earlier") this.#earlier = addUsage({}, report);
    else if (!report.total) this.usage = addUsage(before, report);
    else if (report.total === "run" || this.#earlier) {
      const share = subtractUsage(report, report.total === "run" ? {} : (this.#earlier ?? {}));
      this.usage = combine(share, before, (total, counted) => total ?? counted);
    }
    const told = Object.fromEntries(COUNTS.filter((name) => name in report).map((name) => [name, this.usage[name]]));
    const added = subtractUsage(told, before);
    return Object.values(added).some(Boolean) ? added : undefined;
  }
}
