import { Argument, type Command } from "commander";
import { ReinsError } from "../../../errors.ts";
import { type Changes, createReins } from "../../../index.ts";
import { isPlainFile } from "../../../util/files.ts";
import { changeFiles, countChanges, listFiles } from "../changes.ts";
import { type NamedChanges, readChangesFile, requireNearby } from "../changes-file.ts";
import { addExample } from "../flags.ts";
import { interruption } from "../interrupt.ts";
import { EXIT, paint, printJson, table } from "../output.ts";

interface ChangesFlags {
  cwd?: string;
  job?: string;
  json?: boolean;
}

type Action = "list" | "show" | "apply" | "revert" | "drop";

const admin = () => import("../../../admin-changes.ts");
const say = (text: string): void => console.error(paint([], text));

async function list({ json }: ChangesFlags): Promise<void> {
  const { clearAbandoned, listSaved, unfinishedApplies } = await admin();
  await clearAbandoned(say);
  unfinishedApplies().forEach(say);
  const saved = listSaved();
  if (json)
    return printJson(
      saved.map(({ changes: { id, root, files, copy }, savedAt, state, title }) => ({
        id,
        savedAt,
        state,
        title,
        root,
        files,
        copy,
      })),
    );
  const rows = saved.map(({ changes, savedAt, state, title }) => [
    changes.id,
    savedAt.slice(0, 19),
    state,
    countChanges(changes),
    changes.root,
    title,
  ]);
  console.log(
    rows.length > 0
      ? table([["ID", "SAVED (UTC)", "STATE", "CHANGED", "CHECKOUT", "RUN"], ...rows])
      : "No changes are saved.",
  );
}

/** In a pipe the patch stays as it is, for `git apply`. */
function show(changes: Changes): void {
  const colours = { "+": "green", "-": "red", "@": "cyan", d: "bold" } as const;
  const coloured = (line: string): string =>
    paint(colours[line[0] as "+"] ?? [], line.replace(/[^\P{Cc}\t\r]/gu, "\ufffd"));
  for (const line of listFiles(changes, process.stderr, Number.POSITIVE_INFINITY)) console.error(line);
  if (changes.incomplete)
    say(`There is no patch. ${changes.incomplete}${changes.copy ? ` The work is in ${changes.copy}.` : ""}`);
  process.stdout.write(process.stdout.isTTY ? changes.patch.split("\n").map(coloured).join("\n") : changes.patch);
}

/** Each job of a batch stands for itself: one that conflicts does not hold up the rest. */
async function change(all: NamedChanges[], direction: "apply" | "revert", { cwd, json }: ChangesFlags): Promise<void> {
  const reins = await createReins({ config: false });
  const signal = interruption();
  const done = direction === "apply" ? "applied" : "reverted";
  for (const { changes, job } of direction === "apply" ? all : all.toReversed()) {
    try {
      await changeFiles(reins, changes, direction, { cwd, signal });
      if (json) printJson({ status: done, id: changes.id, job });
      else say(`${job === undefined ? changes.id : job}: ${done} ${countChanges(changes)}.`);
    } catch (error) {
      if (all.length === 1 || !ReinsError.isInstance(error)) throw error;
      const { code, message, files } = error;
      if (json) printJson({ status: "refused", id: changes.id, job, error: { code, message, files } });
      else console.error(paint("red", `${job}: ${message}`, process.stderr));
      process.exitCode = EXIT.failed;
    }
  }
}

async function act(action: Action, id: string | undefined, flags: ChangesFlags): Promise<void> {
  if (action === "list") return list(flags);
  if (!id) throw new ReinsError("invalid-option", `Name the changes to ${action}. \`reins changes\` lists them.`);
  const { findSaved, dropSaved } = await admin();
  if (action === "drop") return dropSaved(findSaved(id).changes);
  const isFile = /[./\\]/.test(id) || isPlainFile(id);
  const all = isFile ? readChangesFile(id, flags.job) : [{ changes: findSaved(id).changes }];
  if (action === "show") return all.forEach(({ changes }) => void (flags.json ? printJson(changes) : show(changes)));
  if (isFile && flags.cwd === undefined) for (const { changes } of all) requireNearby(changes);
  return change(all, action, flags);
}

export function define(command: Command): void {
  command
    .description("List the changes that runs have made, or show, apply, revert or drop some")
    .addArgument(new Argument("[action]").choices(["list", "show", "apply", "revert", "drop"]).default("list"))
    .argument("[id]", "the id of saved changes; or a file with a Result, or with a batch's results")
    .option("--cwd <folder>", "the checkout to change, if not the one that they were made for")
    .option("--job <id>", "one job of a batch's results (default: all that completed)")
    .option("--json", "print JSON")
    .action(act);
  addExample(command, "reins changes show 3f9a1c", "reins changes apply results.jsonl --cwd .");
}
