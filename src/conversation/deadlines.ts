import { connect } from "node:net";
import type { Transcript } from "../events/transcript.ts";
import type { RunError, Status } from "../types.ts";

/** How a turn ended. */
export interface Verdict {
  status: Status;
  error?: RunError;
}

const DEFAULT_IDLE_MS = 15 * 60_000;
/** How long a vendor may keep retrying while there is no work to lose. */
const PATIENCE_MS: Partial<Record<RunError["kind"], number>> = {
  billing: 0,
  // Long enough for the vendor to pick up a renewed login.
  auth: 3000,
  network: 6000,
  "rate-limit": 12_000,
  overloaded: 12_000,
  incomplete: 12_000,
};
const PATIENCE_WITH_FALLBACK_MS = 2000;
const PATIENCE_MID_RUN_MS = 5 * 60_000;
const KNOCK_AFTER_MS = 8000;
const LOGIN_PATIENCE_MS = 5000;
/** A vendor that sends no record for this long after a refused key is waiting for a person, or backing off. */
const SILENCE_AFTER_AUTH_MS = 10_000;
/** Some vendors go round for ever, at full price, with a model that keeps misbehaving. */
const MOST_CONTINUATIONS = 10;
const MOST_WITHDRAWALS = 5;
const MOST_COMPACTIONS = 5;

/** Ends a turn that is silent, or that retries in vain. Its timer keeps the host alive while the turn runs. */
export class Deadlines {
  readonly #giveUp: (error: RunError) => void;
  readonly #transcript: Transcript;
  readonly #timers = new Set<NodeJS.Timeout>();
  #activity = 0;
  #records = 0;
  /** When the retries began, how far the model had come, and how often the context has overflowed since. */
  #retries = { since: 0, progress: -1, overflows: 0 };
  #excuses = 0;

  constructor(idleMs: number | undefined, transcript: Transcript, stop: (verdict: Verdict) => void) {
    this.#giveUp = (error) => stop({ status: "failed", error });
    this.#transcript = transcript;
    // Polled, since re-arming a timer for each of a million records would cost more than reading them.
    const limit = idleMs ?? DEFAULT_IDLE_MS;
    let [seen, since] = [0, performance.now()];
    const look = (): void => {
      if (seen !== this.#activity || this.#excuses > 0) [seen, since] = [this.#activity, performance.now()];
      else if (performance.now() - since >= limit)
        stop({
          status: "timeout",
          error: { kind: "incomplete", message: `The agent was silent for ${limit} ms (idleTimeoutMs).` },
        });
    };
    this.#timers.add(setInterval(look, Math.min(limit / 8, 1000)));
  }

  /** A notice, or standard error. */
  heardText(): void {
    this.#activity++;
  }

  heardRecord(): void {
    this.#activity++;
    this.#records++;
  }

  /** While the vendor waits for the caller, its silence is no fault. */
  excusing<T>(wait: Promise<T>): Promise<T> {
    this.#excuses++;
    return wait.finally(() => this.#excuses--);
  }

  /** The vendor spoke of a login. If it neither ends nor gets going, it is waiting for a person. */
  waitingForLogin(error: RunError): void {
    if (this.#transcript.progress > 0 || this.#timers.size > 100) return;
    this.after(LOGIN_PATIENCE_MS, () => this.#transcript.progress === 0 && this.#giveUp(error));
  }

  after(ms: number, action: () => void): void {
    this.#timers.add(setTimeout(action, ms));
  }

  /** The vendor reported an error and tries again. Only a further error ends the turn: silence may be the model at work. */
  retrying(error: RunError, hasFallback: boolean): void {
    const { progress, hasWork } = this.#transcript;
    const now = Date.now();
    const atStart = PATIENCE_MS[error.kind];
    if (atStart === undefined && error.kind !== "context-length") return;
    if (this.#retries.progress !== progress) this.#retries = { since: now, progress, overflows: 0 };
    if (atStart === undefined) {
      if (++this.#retries.overflows >= MOST_COMPACTIONS) this.#giveUp(error);
      return;
    }
    const isFinal = error.kind === "auth" || error.kind === "billing";
    const withoutWork = hasFallback ? Math.min(atStart, PATIENCE_WITH_FALLBACK_MS) : atStart;
    const patience = !hasWork ? withoutWork : isFinal ? (PATIENCE_MS.auth as number) : PATIENCE_MID_RUN_MS;
    const records = this.#records;
    if (now - this.#retries.since >= patience) this.#giveUp(error);
    // A vendor that names a far time will end by itself or wait for it in silence.
    else if (Date.parse(error.retryAt ?? "") - now > patience)
      this.after(atStart, () => this.#transcript.progress === progress && this.#giveUp(error));
    else if (error.kind === "auth" && progress === 0)
      this.after(SILENCE_AFTER_AUTH_MS, () => this.#records === records && this.#giveUp(error));
  }

  /** A reply ended. Ends the turn if too many in a row were not whole. */
  replyFinished(): void {
    const { continuations, withdrawals, finish } = this.#transcript.answer;
    if (finish === "stop" || (continuations < MOST_CONTINUATIONS && withdrawals < MOST_WITHDRAWALS)) return;
    const isCapped = withdrawals < MOST_WITHDRAWALS && finish !== "incomplete";
    const cause = isCapped ? undefined : this.#transcript.errors.findLast(({ kind }) => kind !== "unknown");
    const message = cause?.message ?? "One reply after another ended early";
    this.#giveUp({ kind: cause?.kind ?? (isCapped ? "output-limit" : "incomplete"), message });
  }

  /** Some vendors retry a dead endpoint without a word, so Reins knocks itself when nothing has come. */
  checkEndpoint(baseUrl: string): void {
    this.after(KNOCK_AFTER_MS, () => {
      if (this.#transcript.progress > 0) return;
      const { hostname, port, protocol, host } = new URL(baseUrl);
      const socket = connect({
        host: hostname.replace(/^\[|\]$/g, ""),
        port: Number(port) || (protocol === "https:" ? 443 : 80),
        timeout: 6000,
      });
      socket.unref().on("connect", () => socket.destroy());
      socket.on("timeout", () => socket.destroy(new Error("no answer")));
      socket.on("error", ({ message, code }: NodeJS.ErrnoException) => {
        if (this.#transcript.progress === 0)
          this.#giveUp({ kind: "network", message: `Cannot reach ${host}: ${message || code}` });
      });
    });
  }

  end(): void {
    for (const timer of this.#timers) clearTimeout(timer);
  }
}
