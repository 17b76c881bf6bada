import { Command, CommanderError } from "commander";
import { VERSION } from "../../about.ts";
import { messageOf, ReinsError } from "../../errors.ts";
import { addExample } from "./flags.ts";
import { EXIT, paint, printJson } from "./output.ts";

const COMMANDS =
  "run compare changes agents doctor verify trust models usage history docs batch worker serve mcp ui".split(" ");

const argv = process.argv.slice(2);
const wantsJson = argv.slice(0, [...argv, "--"].indexOf("--")).some((arg) => arg === "--json" || arg === "--events");

function refuse(code: string, message: string, { supported, files }: Partial<ReinsError> = {}): void {
  if (wantsJson) printJson({ status: "refused", error: { code, message, supported, files } });
  process.exitCode = EXIT.refused;
}

// A reader that has left, as `head` does, ends the command quietly. Leaving takes the vendors down, so work that was
// not finished gets the exit code that a shell gives for SIGPIPE.
let isFinished = false;
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit(process.exitCode ?? (isFinished ? EXIT.completed : EXIT.brokenPipe));
});

const program = new Command("reins")
  .description("Run coding-agent CLIs headlessly behind one interface.")
  .version(VERSION)
  .exitOverride();
addExample(program, 'reins run claude "Review src/billing"');

async function main(): Promise<void> {
  // Only the command that was asked for is loaded: start-up time is most of what Reins adds to a run.
  for (const name of COMMANDS.includes(argv[0] ?? "") ? argv.slice(0, 1) : COMMANDS) {
    const { define } = await import(`./commands/${name}.ts`);
    define(program.command(name));
  }
  await program.parseAsync();
  isFinished = true;
}

main().catch((error) => {
  if (error instanceof CommanderError) {
    if (error.exitCode !== 0) refuse("invalid-option", error.message.replace(/^error: /, ""));
    return;
  }
  console.error(`${paint("red", "reins:", process.stderr)} ${paint([], messageOf(error))}`);
  if (ReinsError.isInstance(error)) refuse(error.code, error.message, error);
  else process.exitCode = EXIT.failed;
});
