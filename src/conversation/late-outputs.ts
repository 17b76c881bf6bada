import { setTimeout as sleep } from "node:timers/promises";
import type { Launch } from "../launch/launch.ts";
import type { Emitted, Sink } from "../rules/rules.ts";

/** How long after each other the history is looked at. A vendor stores a result just after it has told of it. */
const PAUSES_MS = [5, 50];

/** For a transport that tells of some tool results without their output: takes that from the vendor's history. */
export class LateOutputs {
  readonly #launch: Launch;
  readonly #sink: Sink;
  readonly #sessionRef: () => string | undefined;
  #last: Promise<void> = Promise.resolve();

  constructor(launch: Launch, sink: Sink, sessionRef: () => string | undefined) {
    this.#launch = launch;
    this.#sink = sink;
    this.#sessionRef = sessionRef;
  }

  /** Resolves when no result is held back. */
  get settled(): Promise<void> {
    return this.#last;
  }

  readonly take: Sink = (emitted, raw) => {
    if (emitted.type !== "tool.result" || emitted.output || emitted.denied) return this.#sink(emitted, raw);
    this.#last = this.#last.then(async () => this.#sink({ ...emitted, output: await this.#outputOf(emitted) }, raw));
  };

  async #outputOf({ id }: Emitted): Promise<string | undefined> {
    const { installation, options, redactor } = this.#launch;
    const { readHistory } = await import("../vendor/history/index.ts");
    for (const pause of PAUSES_MS) {
      await sleep(pause);
      const messages = await readHistory(installation.spec, options, this.#sessionRef() ?? "").catch(() => []);
      const stored = messages
        .flatMap(({ content }) => content)
        .findLast((block) => block.type === "tool.result" && block.id === id);
      if (stored?.type === "tool.result") return redactor.redact(stored.output);
    }
    return undefined;
  }
}
