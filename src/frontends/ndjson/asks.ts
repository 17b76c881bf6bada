import { onAbort } from "../../util/timing.ts";
import type { Asking, CallId } from "../server/tool.ts";
import { badFrame, type InboundFrame, type OutboundFrame } from "./frames.ts";

/** What the server has asked its host, and waits to hear. */
export class Asks {
  readonly #send: (frame: OutboundFrame) => void;
  readonly #waiting = new Map<number, (value: unknown, error?: string | null) => void>();
  #keys = 0;
  #isClosed = false;

  constructor(send: (frame: OutboundFrame) => void) {
    this.#send = send;
  }

  ask(id: CallId, asking: Asking, signal: AbortSignal): Promise<unknown> {
    if (this.#isClosed) return Promise.reject(new Error("The host has left."));
    const key = ++this.#keys;
    const reply = new Promise((resolve, reject) => {
      this.#waiting.set(key, (value, error) => (typeof error === "string" ? reject(new Error(error)) : resolve(value)));
    });
    this.#send({ ...asking, id, key });
    const stopListening = onAbort(signal, () => {
      this.#send({ type: "withdrawn", id, key });
      this.#waiting.get(key)?.(undefined, "It was cancelled.");
    });
    return reply.finally(() => {
      stopListening();
      this.#waiting.delete(key);
    });
  }

  /** A reply may cross the frame that withdraws its question, so only a key that was never given is a fault. */
  reply({ key, value, error }: InboundFrame & { type: "reply" }): void {
    if (key < 1 || key > this.#keys) this.#send(badFrame(`Nothing was asked with the key ${key}.`));
    this.#waiting.get(key)?.(value, error);
  }

  /** No reply can come any more. */
  close(): void {
    this.#isClosed = true;
    for (const settle of this.#waiting.values()) settle(undefined, "The host has left.");
  }
}
