import type { Command } from "commander";
import { messageOf, ReinsError } from "../../../errors.ts";
import type { Reins } from "../../../index.ts";
import { changeFiles } from "../changes.ts";
import { bestOf, comparisonTable, compete } from "../compare.ts";
import { addExample, addRunFlags, agentAndModel, type Flags } from "../flags.ts";
import { interruption } from "../interrupt.ts";
import { checkOf, withReins } from "../open.ts";
import { EXIT, paint, printJson } from "../output.ts";
import { readPrompt } from "../prompt.ts";

interface CompareFlags extends Flags {
  prompt?: string;
  promptFile?: string;
  stdin: boolean;
  apply?: boolean;
}

const say = (style: "dim" | "red", text: string): void => console.error(paint(style, text, process.stderr));

function requireComparable(names: string[], { workspace = "copy", apiKeyEnv, baseUrl }: CompareFlags): void {
  if (workspace !== "copy")
    throw new ReinsError("invalid-option", "Each agent works on a copy. Leave out --workspace.");
  if (apiKeyEnv && !baseUrl && new Set(names.map((name) => agentAndModel(name).agent)).size > 1)
    throw new ReinsError(
      "invalid-option",
      "--api-key-env would send one vendor's key to the others. Set each vendor's own variable.",
    );
}

async function compare(reins: Reins, names: string[], flags: CompareFlags): Promise<void> {
  const prompt = await readPrompt(flags.prompt, flags);
  if (!prompt)
    throw new ReinsError(
      "invalid-option",
      "The prompt is empty. Pass it with --prompt or --prompt-file, or on standard input.",
    );
  const signal = interruption();
  const options = {
    prompt,
    permission: flags.permission ?? "edit",
    workspace: "copy",
    check: checkOf(flags),
    signal,
  } as const;
  // A misspelt name is found before the others have spent anything.
  for (const name of names)
    if (!reins.specs().some(({ id }) => id === agentAndModel(name).agent)) await reins.dryRun(agentAndModel(name));
  const entries = await Promise.all(
    names.map(async (name) => {
      const entry = await compete(reins, name, options);
      const problem = (entry.refusal ?? entry.result?.error)?.message;
      say(problem ? "red" : "dim", `${name}: ${problem ?? entry.result?.status}`);
      return entry;
    }),
  );
  const best = bestOf(entries);
  const changes = signal.aborted ? undefined : best?.result?.changes;
  const fault =
    flags.apply && changes ? await changeFiles(reins, changes, "apply", { signal }).catch(messageOf) : undefined;
  const isApplied = Boolean(flags.apply && changes && !fault);
  if (flags.json) printJson({ entries, best: best ? entries.indexOf(best) : null, applied: isApplied });
  else console.log(comparisonTable(entries, best));
  if (fault) say("red", fault);
  if (!best) say("red", "No agent completed with a change, so there is nothing to apply.");
  else if (changes)
    say(
      "dim",
      isApplied
        ? `Applied the changes of ${best.name}. Undo them with \`reins changes revert ${changes.id}\`.`
        : `Apply the best with \`reins changes apply ${changes.id}\`.`,
    );
  process.exitCode = signal.aborted ? EXIT.cancelled : best && !fault ? EXIT.completed : EXIT.failed;
}

export function define(command: Command): void {
  command
    .description("Let several agents make one edit at once, each on a copy of its own, and compare how they did")
    .argument("<agents...>", "each an agent, or agent:model")
    .option("--prompt <text>", "the task; piped input follows it")
    .option("--prompt-file <file>", "read the task from a file")
    .option("--no-stdin", "do not read standard input")
    .option(
      "--apply",
      "apply the best: of those that pass, the fewest attempts, then the fewest changed lines, then the quickest",
    )
    .option("--json", "print every Result as JSON");
  addRunFlags(command).action((names: string[], flags: CompareFlags) => {
    requireComparable(names, flags);
    return withReins(flags, (reins) => compare(reins, names, flags));
  });
  addExample(command, 'reins compare claude codex gemini --prompt "Fix the failing test" --check "npm test" --apply');
}
