import { messageOf, ReinsError } from "../../errors.ts";
import type { Changes, Reins, Result, RunOptions } from "../../index.ts";
import { changedLines, countChanges, keepChanges } from "./changes.ts";
import { agentAndModel } from "./flags.ts";
import { describeUsage, paint, table } from "./output.ts";

/** One agent's go at the edit. */
export interface Entry {
  name: string;
  result?: Result;
  /** Why it could not start. */
  refusal?: { code: string; message: string };
}

export async function compete(reins: Reins, name: string, options: RunOptions): Promise<Entry> {
  try {
    const result = await reins.run({ ...options, ...agentAndModel(name) });
    await keepChanges(result, options.prompt);
    return { name, result };
  } catch (error) {
    return {
      name,
      refusal: { code: ReinsError.isInstance(error) ? error.code : "internal", message: messageOf(error) },
    };
  }
}

/** Of those that completed and changed something: the fewest attempts at the check, then the fewest changed lines, then the quickest. */
export function bestOf(entries: Entry[]): Entry | undefined {
  const passed = entries.filter(({ result }) => result?.status === "completed" && result.changes?.patch);
  const rank = ({ result }: Entry): number[] => [
    result?.check?.attempts ?? 0,
    changedLines(result?.changes as Changes),
    result?.durationMs ?? 0,
  ];
  return passed.toSorted(
    (a, b) =>
      rank(a)
        .map((value, at) => value - (rank(b)[at] as number))
        .find(Boolean) ?? 0,
  )[0];
}

export function comparisonTable(entries: Entry[], best: Entry | undefined): string {
  const rows = entries.map((entry) => {
    const { name, result } = entry;
    if (!result) return [name, paint("red", "refused")];
    const { status, error, check, changes, durationMs, usage } = result;
    const outcome = status === "failed" ? `failed (${error?.kind})` : status;
    return [
      entry === best ? paint("bold", `${name} (best)`) : name,
      paint(status === "completed" ? "green" : "red", outcome),
      check ? `${check.passed ? "passed" : "failed"}, attempt ${check.attempts}` : "not run",
      changes ? countChanges(changes) : "",
      `${(durationMs / 1000).toFixed(1)} s`,
      String(usage.totalTokens ?? "unknown"),
      describeUsage({ costUsd: usage.costUsd, costEstimated: usage.costEstimated, costPartial: usage.costPartial }) ||
        "unknown",
      changes?.files.length ? changes.id : "",
    ];
  });
  return table([["AGENT", "OUTCOME", "CHECK", "FILES", "TIME", "TOKENS", "COST", "CHANGES"], ...rows]);
}
