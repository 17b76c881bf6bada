import { type Channel, LINGER_MS } from "../connection/channel.ts";
import type { Transcript } from "../events/transcript.ts";
import type { Deadlines } from "./deadlines.ts";

/** Ends a process for one turn that has given its whole answer and does not exit. */
export class Linger {
  readonly #channel: Channel;
  readonly #transcript: Transcript;
  readonly #deadlines: Deadlines;
  #hasEndedIt = false;

  constructor(channel: Channel, transcript: Transcript, deadlines: Deadlines) {
    this.#channel = channel;
    this.#transcript = transcript;
    this.#deadlines = deadlines;
  }

  /** If so, the way in which the process ended says nothing about the turn. */
  get hasEndedIt(): boolean {
    return this.#hasEndedIt;
  }

  /** Call it at each end-of-turn record. A vendor may go on after one, as it does for a background subagent. */
  wait(): void {
    const { progress } = this.#transcript;
    this.#deadlines.after(LINGER_MS, () => {
      const hasEnded = this.#transcript.progress === progress && this.hurry();
      if (!hasEnded && this.#transcript.end) this.wait();
    });
  }

  /** Ends the process now if its answer is complete, and returns whether it is. */
  hurry(): boolean {
    const { connection } = this.#channel;
    if (!this.#transcript.isFinished) return false;
    this.#hasEndedIt ||= connection.isAlive;
    void connection.stop();
    return true;
  }
}
