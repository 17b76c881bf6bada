import { setTimeout as sleep } from "node:timers/promises";
import type { Transcript } from "../events/transcript.ts";
import type { Launch } from "../launch/launch.ts";
import type { Sink } from "../rules/rules.ts";

/** How long after each other the history is looked at. A vendor stores a result just after it has told of it. */
const PAUSES_MS = [5, 50];

async function storedOutput(
  { installation, options }: Launch,
  sessionRef: string,
  id: unknown,
): Promise<string | undefined> {
  const { readHistory } = await import("../vendor/history/index.ts");
  for (const pause of PAUSES_MS) {
    await sleep(pause);
    const messages = await readHistory(installation.spec, options, sessionRef).catch(() => []);
    const blocks = messages.flatMap(({ content }) => content);
    const stored = blocks.findLast((block) => block.type === "tool.result" && block.id === id);
    if (stored?.type === "tool.result") return stored.output;
  }
  return undefined;
}

/** For a transport that tells of some tool results without their output: takes that from the vendor's history. */
export function lateOutputs(launch: Launch, transcript: Transcript): { take: Sink; settled(): Promise<void> } {
  let last = Promise.resolve();
  const take: Sink = (emitted, raw) => {
    if (emitted.type !== "tool.result" || emitted.output || emitted.denied) return transcript.take(emitted, raw);
    last = last.then(async () => {
      const output = await storedOutput(launch, transcript.sessionRef ?? "", emitted.id);
      transcript.take({ ...emitted, output: launch.redactor.redact(output) }, raw);
    });
  };
  return { take, settled: () => last };
}
