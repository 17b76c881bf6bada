import { compileRules, type Sink } from "../rules/rules.ts";
import type { AgentSpec, TransportSpec } from "../spec/schema.gen.ts";
import type { RunError } from "../types.ts";
import { lineSplitter } from "../util/lines.ts";
import { ignore } from "../util/timing.ts";
import { loginError } from "./failures.ts";
import type { Redactor } from "./secrets.ts";

export const STDERR_TAIL = 16 * 1024;

export interface StderrListener {
  /** Takes what the spec's `stderr` rules emit. */
  sink: Sink;
  text(text: string): void;
  asksForLogin(error: RunError): void;
}

/** One turn's standard error: masked, run through the spec's rules, and kept only as its tail. */
export class StderrReader {
  tail = "";
  readonly #spec: AgentSpec;
  readonly #listener: StderrListener;
  readonly #mask: (piece?: string) => string;
  readonly #lines: ReturnType<typeof lineSplitter> | undefined;

  constructor(spec: AgentSpec, { stream }: TransportSpec, redactor: Redactor, listener: StderrListener) {
    const rules = stream?.stderr && compileRules(stream.stderr);
    this.#spec = spec;
    this.#listener = listener;
    this.#mask = redactor.stream();
    this.#lines =
      rules && lineSplitter((line) => rules({ line }, listener.sink), { limit: STDERR_TAIL, onTooLong: ignore });
  }

  write(piece: string): void {
    this.#take(this.#mask(piece));
  }

  end(): void {
    this.#take(this.#mask());
    this.#lines?.end();
  }

  #take(text: string): void {
    if (!text) return;
    this.tail = (this.tail + text).slice(-STDERR_TAIL);
    this.#lines?.write(text);
    this.#listener.text(text);
    // By the piece, not the line: a question to the user has no newline.
    const error = loginError(this.#spec, this.tail.slice(-Math.min(text.length + 100, 1000)).trim());
    if (error) this.#listener.asksForLogin(error);
  }
}
