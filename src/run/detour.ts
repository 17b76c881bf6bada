import type { AttemptOptions } from "../types.ts";
import { pickBy } from "../util/objects.ts";

const FIRST_REST_MS = 60_000;
const LONGEST_REST_MS = 30 * 60_000;

/** The fallback that a session stays with while its own agent is unavailable. */
export class Detour {
  #attempt: AttemptOptions | undefined;
  #until = 0;
  #setbacks = 0;

  get attempt(): AttemptOptions | undefined {
    return Date.now() < this.#until ? this.#attempt : undefined;
  }

  /** The session's own agent was unavailable. It is left alone until `retryAt`, or for twice as long as the time before. */
  rest(retryAt = ""): void {
    const guess = Math.min(FIRST_REST_MS * 2 ** this.#setbacks++, LONGEST_REST_MS);
    this.#until = Date.parse(retryAt) || Date.now() + guess;
  }

  /** A turn was answered: by this fallback, or else by the session's own agent. */
  answeredBy(attempt: AttemptOptions | undefined): void {
    this.#attempt = attempt && pickBy(attempt, (_, name) => !["prompt", "images", "resume", "continue"].includes(name));
    if (attempt) return;
    this.#until = 0;
    this.#setbacks = 0;
  }
}
