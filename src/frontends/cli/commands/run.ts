import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { type Command, Option } from "commander";
import { ReinsError } from "../../../errors.ts";
import type { AgentEvent, Reins, Result, RunOptions } from "../../../index.ts";
import { isRecord } from "../../../util/objects.ts";
import { printable } from "../../../util/text.ts";
import { paceOf } from "../../writing.ts";
import type { EditFlags } from "../finish-edit.ts";
import { addExample, addRunFlags, type Flags, repeated } from "../flags.ts";
import { interruption } from "../interrupt.ts";
import { checkOf, withReins } from "../open.ts";
import { describeLaunch, EXIT, paint, printJson } from "../output.ts";
import { showProgress } from "../progress.ts";
import { readPrompt } from "../prompt.ts";

interface RunFlags extends Flags, EditFlags, Pick<RunOptions, "resume" | "continue" | "fork"> {
  promptFile?: string;
  stdin: boolean;
  image?: string[];
  deny?: string[];
  schema?: string;
  events?: boolean;
  dryRun?: boolean;
}

async function readSchema(path: string): Promise<Record<string, unknown>> {
  const { data } = (await import("../../../admin.ts")).readDocument(path);
  if (isRecord(data) && Object.keys(data).length > 0) return data;
  throw new ReinsError("invalid-option", `${path} holds no JSON Schema.`);
}

function printAnswer({ text, output }: Result): void {
  const answer = output === undefined ? text : JSON.stringify(output, null, 2);
  if (answer)
    process.stdout.write((process.stdout.isTTY ? printable(answer) : answer) + (answer.endsWith("\n") ? "" : "\n"));
}

async function execute(reins: Reins, options: RunOptions, flags: RunFlags): Promise<void> {
  const signal = interruption();
  const isQuiet = (flags.json || flags.events) && !process.stderr.isTTY;
  const progress = isQuiet || flags.events ? undefined : showProgress(flags.agent as string);
  const onEvent = (event: AgentEvent): void => {
    if (flags.events) printJson(event);
    else progress?.event(event);
  };
  const settings = { keepEvents: false, pace: paceOf(process.stdout) };
  const run = await reins.start({ ...options, signal, onEvent }, settings).catch((error) => {
    progress?.end();
    throw error;
  });
  const payer = flags.scripted ? undefined : (flags.apiKeyEnv ?? run.keyVariable);
  if (payer) console.error(paint("dim", `The key in ${payer} pays for this run.`, process.stderr));
  const result = await run.done();
  progress?.end(result);
  const isEdit = result.changes || flags.patch;
  // Ahead of the answer, whose reader may leave and take the command with it.
  const isDone =
    !isEdit ||
    (await (
      await import("../finish-edit.ts")
    ).finishEdit(reins, result, { ...options, signal }, { ...flags, isQuiet: isQuiet && flags.json }));
  if (flags.json) printJson(result);
  else if (!flags.events) printAnswer(result);
  process.exitCode = EXIT[result.status] || (isDone ? EXIT.completed : EXIT.failed);
  // A probe that the cancel overtook must not hold up the exit.
  if (signal.aborted) setTimeout(() => process.exit(), 3000).unref();
}

export function define(command: Command): void {
  command
    .description("Run one prompt on one agent")
    .argument("<agent>", "see `reins agents`")
    .argument("[prompt]", "the prompt; piped input follows it, and stands alone without it or with -")
    .configureOutput({
      outputError: (text, write) => write(text.replace(/too many arguments.*/, "$& Put the prompt in quotes.")),
    })
    .option("--prompt-file <file>", "read the prompt from a file")
    .option("--no-stdin", "do not read standard input")
    .option("--image <file>", "attach an image; repeatable", repeated)
    .option("--deny <rule>", 'refuse a tool, or calls such as "Bash(git push:*)"; repeatable', repeated)
    .option("--schema <file>", "a JSON Schema that the answer must match")
    .option("--resume <session>", "go on with this conversation")
    .addOption(new Option("--continue", "go on with the newest conversation in the folder").conflicts("resume"))
    .option("--fork", "with --resume or --continue: branch off under a new id")
    .option("--patch <file>", "write what changed to this file, as a patch")
    .addOption(
      new Option("--apply", "work on a copy, and apply the changes if the run completes").implies({
        workspace: "copy",
      }),
    )
    .option("--json", "print the Result as JSON")
    .addOption(new Option("--events", "print each event as a line of JSON").conflicts("json"))
    .option("--dry-run", "show what would be started, and start nothing");
  addRunFlags(command).action((agent: string, argument: string | undefined, given: RunFlags) => {
    const flags = { ...given, agent };
    if (flags.apply && flags.workspace !== "copy")
      throw new ReinsError("invalid-option", "--apply needs --workspace copy.");
    if (flags.patch && !existsSync(dirname(flags.patch)))
      throw new ReinsError("invalid-option", `--patch names a file in ${dirname(flags.patch)}, which does not exist.`);
    return withReins(flags, async (reins) => {
      const { resume, fork, image: images } = flags;
      const options = {
        agent,
        resume,
        fork,
        images,
        continue: flags.continue,
        tools: flags.deny && { deny: flags.deny },
        check: checkOf(flags),
        schema: flags.schema ? await readSchema(flags.schema) : undefined,
      };
      const prompt = await readPrompt(argument, flags.dryRun ? { ...flags, stdin: argument === "-" } : flags);
      if (!flags.dryRun && !prompt) {
        throw new ReinsError(
          "invalid-option",
          "The prompt is empty. Pass it as an argument, with --prompt-file or on standard input.",
        );
      }
      if (!flags.dryRun) return execute(reins, { ...options, prompt }, flags);
      const launch = await reins.dryRun({ ...options, prompt: prompt || "(the prompt)" });
      return flags.json ? printJson(launch) : console.log(printable(describeLaunch(launch)));
    });
  });
  addExample(
    command,
    'git diff | reins run claude "Review this change"',
    'reins run codex --permission edit "Fix the failing test"',
    'reins run claude --permission edit --check "npm test" --apply "Fix the failing test"',
  );
}
