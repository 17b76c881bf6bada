import { bestOf, type Entry } from "../cli/compare.ts";
import type { TurnStart } from "./protocol.ts";
import { Thread } from "./thread.ts";

/** A thread whose turns are several agents' goes at one prompt. */
export class Comparison extends Thread {
  /** Resolves once every turn has passed the policy and begun. */
  async begin(starts: TurnStart[]): Promise<void> {
    const { reins, policy } = this.backend;
    const admitted = await Promise.all(starts.map(({ settings }) => policy.admit(settings)));
    const entries: Entry[] = starts.map(({ settings }) => ({ name: settings.agent }));
    for (const [turn, start] of starts.entries()) {
      const options = {
        workspace: "in-place" as const,
        ...admitted[turn],
        prompt: start.prompt + (start.script ?? ""),
        // With a fallback, one agent's column could hold another's answer. An approved call could reach the original.
        fallback: [],
        tools: { allow: [], approve: [] },
      };
      void this.runTurn(
        turn,
        start,
        (hooks) => reins.run({ ...options, ...hooks }),
        ({ workMs = 0 }, result) => {
          (entries[turn] as Entry).result = result && { ...result, durationMs: workMs };
          const best = !this.isRunning && bestOf(entries);
          if (best) this.add({ type: "best" }, entries.indexOf(best));
        },
      );
    }
  }
}
