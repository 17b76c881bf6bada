import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { atOnce, findTree, killTree } from "../process/tree.ts";
import { type Check, demand, newWord, outcome, scriptedCall } from "./bench.ts";
import { Unmet } from "./report.ts";

const POLL_MS = 100;
/** A killed process takes a moment to leave the process table. */
const EXIT_POLLS = 30;

export const INTERRUPTION_CHECKS: Record<string, Check> = {
  async cancel(bench) {
    if (process.platform === "win32") throw new Unmet("not checkable", "it needs a POSIX shell");
    // The command alone carries this variable, so it is found wherever the vendor has put it.
    const mark = `HELD_${newWord()}`;
    writeFileSync(join(bench.cwd, "hold.sh"), `${mark}=1 exec sleep 600\n`);
    const tools = [scriptedCall(bench.spec, "shell", { command: "sh hold.sh" })];
    const isRunning = (): boolean => atOnce(findTree(mark)).length > 0;
    const stop = new AbortController();
    const watch = setInterval(() => stop.signal.aborted || (isRunning() && stop.abort()), POLL_MS);
    try {
      const trial = await bench.trial({ tools, hang: true }, { permission: "full", signal: stop.signal });
      demand(trial, stop.signal.aborted, `the command never started: the run ended as ${outcome(trial)}`);
      demand(trial, trial.result.status === "cancelled", `the run ended as ${outcome(trial)}`);
      for (let polls = 0; polls < EXIT_POLLS && isRunning(); polls++) await sleep(POLL_MS);
      demand(trial, !isRunning(), "the command outlived the cancel");
      return "ended a running command, and left no process of it";
    } finally {
      clearInterval(watch);
      killTree(mark);
    }
  },
};
