import { levenshtein } from "#libraries";
import type { ErrorKind } from "./spec/schema.gen.ts";

export type ReinsErrorCode =
  | "unknown-agent"
  | "not-found"
  | "capability"
  | "probe-failed"
  | "invalid-option"
  | "unsupported-option"
  | "prompt-transport"
  | "invalid-spec"
  | "untrusted"
  | "uncontained"
  | "queue-full"
  | "budget-exceeded"
  | "conflict"
  | "disabled";

// Global symbols, so that the checks hold across two installed copies of the package.
const BRAND: unique symbol = Symbol.for("agent-reins.ReinsError");
const TURN_BRAND: unique symbol = Symbol.for("agent-reins.TurnError");

/** A set-up problem, raised before the agent starts, or changes that do not apply. */
export class ReinsError extends Error {
  override readonly name = "ReinsError";
  readonly code: ReinsErrorCode;
  /** With `unsupported-option`: the values that would work. */
  readonly supported?: string[];
  /** With `conflict`: the files, from the checkout's top. */
  declare readonly files?: string[];

  constructor(code: ReinsErrorCode, message: string, supported?: string[]) {
    super(message);
    this.code = code;
    if (supported) this.supported = supported;
    Object.defineProperty(this, BRAND, { value: true });
  }

  static isInstance(value: unknown): value is ReinsError {
    return value instanceof Error && BRAND in value;
  }
}

/** Thrown by a transport to fail a turn with a kind that it knows. Any other error is classified by its message. */
export class TurnError extends Error {
  readonly kind: ErrorKind;

  constructor(kind: ErrorKind, message: string) {
    super(message);
    this.kind = kind;
    Object.defineProperty(this, TURN_BRAND, { value: true });
  }

  static isInstance(value: unknown): value is TurnError {
    return value instanceof Error && TURN_BRAND in value;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** ` Did you mean "x"?`, or nothing when no choice is near. */
export function didYouMean(typed: string, choices: readonly string[], mostEdits?: number): string {
  const { closest, distance } = levenshtein();
  const word = typed.slice(0, 64).toLowerCase();
  const lowered = choices.map((choice) => choice.toLowerCase());
  const best = lowered.length > 0 ? closest(word, lowered) : undefined;
  if (best === undefined || distance(word, best) > (mostEdits ?? Math.max(2, best.length / 3))) return "";
  return ` Did you mean "${choices[lowered.indexOf(best)]}"?`;
}

/** The same, or else all the choices. */
export const choicesFor = (typed: string, choices: readonly string[]): string =>
  didYouMean(typed, choices) || ` Expected one of: ${choices.join(", ")}.`;

/** The choice that differs only by a slip of the hand: letters out of order, or at most `edits` of them wrong. */
export function nearMiss(typed: string, choices: readonly string[], edits: number): string | undefined {
  const letters = (word: string): string => [...word.toLowerCase()].sort().join("");
  return (
    choices.find((each) => letters(each) === letters(typed)) ?? choices.find((each) => didYouMean(typed, [each], edits))
  );
}
