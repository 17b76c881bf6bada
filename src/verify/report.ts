import type { DryRun } from "../types.ts";

/**
 * `blind spot`: it failed, as the spec says it will. `not offered`: the spec does not claim it. `not checkable`: it does,
 * but the check cannot be made.
 */
export type Verdict = "passed" | "failed" | "blind spot" | "not offered" | "not checkable";

/** What a spec's author needs to mend a failed check. */
export interface Evidence {
  launch: DryRun;
  /** The first records that no rule matched. */
  unmatched: unknown[];
  stderr: string;
}

export interface CheckResult {
  transport: string;
  check: string;
  verdict: Verdict;
  /** What was seen, or why nothing was. */
  detail: string;
  evidence?: Evidence;
}

export interface Report {
  agent: string;
  /** False when a check failed, or a posture is unproved. */
  ok: boolean;
  /** The postures that the spec leaves to the vendor and that could not be checked, as `<transport> <posture>`. */
  unproved: string[];
  checks: CheckResult[];
}

/** Ends a check that did not pass. */
export class Unmet extends Error {
  readonly verdict: Verdict;
  readonly evidence: Evidence | undefined;

  constructor(verdict: Exclude<Verdict, "passed">, detail: string, evidence?: Evidence) {
    super(detail);
    this.verdict = verdict;
    this.evidence = evidence;
  }
}
