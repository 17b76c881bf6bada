import { existsSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { modelListPath, readDocument } from "../../../admin.ts";
import { messageOf, ReinsError } from "../../../errors.ts";
import type { ModelInfo, Reins } from "../../../index.ts";
import { writePrivateFile } from "../../../util/files.ts";
import { addExample, addHomeFlags, type Flags } from "../flags.ts";
import { withReins } from "../open.ts";
import { paint, printJson, table } from "../output.ts";

type Lists = Record<string, ModelInfo[]>;

/** The models of one agent, or of every installed one that can be asked. */
async function gather(reins: Reins, agent: string | undefined, live: boolean): Promise<Lists> {
  if (agent) return { [agent]: await reins.models(agent, { live }) };
  const installed = (await reins.agents({ versions: false })).filter((each) => each.installed && each.enabled);
  const ask = async ({ id }: { id: string }) => {
    const models = await reins.models(id, { live }).catch((error) => {
      if (ReinsError.isInstance(error) && error.code === "invalid-spec") throw error;
      console.error(paint("yellow", `${id}: ${messageOf(error)}`, process.stderr));
      return [];
    });
    return [id, models] as const;
  };
  return Object.fromEntries((await Promise.all(installed.map(ask))).filter(([, models]) => models.length > 0));
}

async function mayOverwrite(path: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return /^y/i.test(await terminal.question(`Overwrite ${path}? [y/N] `).finally(() => terminal.close()));
}

async function init(reins: Reins, agent: string | undefined, force: boolean): Promise<string> {
  const path = modelListPath();
  if (existsSync(path) && !force && !(await mayOverwrite(path))) {
    throw new ReinsError("invalid-option", `${path} exists already. Edit it, or pass --force to overwrite it.`);
  }
  // Renewing one agent's list keeps the others'.
  const others = agent && existsSync(path) ? readDocument(path).data : {};
  writePrivateFile(
    path,
    `${JSON.stringify({ ...(others as Lists), ...(await gather(reins, agent, true)) }, null, 2)}\n`,
  );
  return path;
}

function printTable(lists: Lists): void {
  const rows = Object.entries(lists).flatMap(([agent, models]) =>
    models.map(({ id, name = "", isDefault, efforts = [] }) => [
      agent,
      isDefault ? `${id} (default)` : id,
      name,
      efforts.join(" "),
    ]),
  );
  const none = `No models are listed. Any id that the vendor knows works with --model, and ${modelListPath()} can list them.`;
  console.log(rows.length > 0 ? table([["AGENT", "MODEL", "NAME", "EFFORTS"], ...rows]) : none);
}

export function define(command: Command): void {
  command
    .description("List models and the efforts that each takes")
    .usage("[init | inspect] [agent] [options]")
    .argument("[action]", "`inspect` prints the vendors' catalogs as JSON; `init` writes them as your editable list")
    .argument("[agent]", "default: every installed one")
    .option("--force", "with init: overwrite the list")
    .option("--transport <name>", "the efforts of this transport alone")
    .option("--json", "print JSON");
  addHomeFlags(command).action(
    (first: string | undefined, second: string | undefined, flags: Flags & { force?: boolean }) => {
      const action = first === "init" || first === "inspect" ? first : undefined;
      const agent = action ? second : first;
      return withReins({ ...flags, agent }, async (reins) => {
        if (action === "init") {
          const path = await init(reins, agent, Boolean(flags.force));
          return flags.json ? printJson({ path }) : console.log(`Wrote ${path}`);
        }
        const lists = await gather(reins, agent, action === "inspect");
        return flags.json || action ? printJson(agent ? lists[agent] : lists) : printTable(lists);
      });
    },
  );
  addExample(command, "reins models codex", "reins models init");
}
