import type { Command } from "commander";
import type { UsageLimits } from "../../../index.ts";
import { addConfigFlags, addExample, type Flags } from "../flags.ts";
import { withReins } from "../open.ts";
import { bar, paint, printJson, table } from "../output.ts";

function rowsOf({ agent, plan = "", windows, reason = "" }: UsageLimits): string[][] {
  if (windows.length === 0) return [[agent, plan, "", "", paint("dim", reason)]];
  return windows.map(({ name, usedPercent, resetsAt }) => {
    const colour = usedPercent >= 90 ? "red" : usedPercent >= 70 ? "yellow" : "green";
    const gauge = process.stdout.isTTY ? `${paint(colour, bar(usedPercent / 100, 20))} ` : "";
    return [
      agent,
      plan,
      name,
      `${gauge}${Math.floor(usedPercent)}%`,
      resetsAt ? new Date(resetsAt).toLocaleString() : "",
    ];
  });
}

export function define(command: Command): void {
  command
    .description("Show how much of each plan is used; sends no prompt")
    .argument("[agents...]", "default: every installed one")
    .option("--home <home>", "the vendor's home: inherit, private or a path")
    .option("--json", "print JSON");
  addConfigFlags(command).action((agents: string[], flags: Flags) =>
    withReins(flags, async (reins) => {
      const named = [...new Set(agents)].map((agent) => reins.usageLimits(agent));
      const limits = await (named.length > 0 ? Promise.all(named) : reins.usageLimits());
      if (flags.json) return printJson(agents.length === 1 ? limits[0] : limits);
      console.log(table([["AGENT", "PLAN", "WINDOW", "USED", "RESETS"], ...limits.flatMap(rowsOf)]));
    }),
  );
  addExample(command, "reins usage claude codex");
}
