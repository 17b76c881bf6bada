import type { Command } from "commander";
import { addExample } from "../flags.ts";
import { EXIT, paint, printJson } from "../output.ts";

export function define(command: Command): void {
  command
    .description("Record the project's config and specs as trusted, as they are now")
    .option("--json", "print the files as JSON")
    .action(async ({ json }: { json?: boolean }) => {
      const { projectFiles, readLevel, recordTrust, untrustedIn } = await import("../../../admin.ts");
      const { askForTrust } = await import("../trust-prompt.ts");
      const level = readLevel(await projectFiles(process.cwd()));
      const mustAsk = process.stdin.isTTY && process.stderr.isTTY && untrustedIn(level).length > 0;
      if (mustAsk && !(await askForTrust())) {
        process.exitCode = EXIT.refused;
        return;
      }
      const documents = [level.config ?? [], level.specs].flat();
      documents.forEach(recordTrust);
      const files = documents.map(({ source }) => source);
      if (json) printJson({ trusted: files });
      else
        console.log(
          paint([], files.map((file) => `Trusted ${file}`).join("\n") || "This project has no Reins config or specs."),
        );
    });
  addExample(command, "reins trust");
}
