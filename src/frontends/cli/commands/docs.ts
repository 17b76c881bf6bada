import type { Command } from "commander";
import { addConfigFlags, addExample, type Flags } from "../flags.ts";
import { withReins } from "../open.ts";
import { EXIT, paint, printJson } from "../output.ts";

export function define(command: Command): void {
  addConfigFlags(command)
    .description("Write a page for each loaded spec, a comparison table, and the spec and config reference")
    .requiredOption("--out <folder>", "where the pages go")
    .option("--check", "write nothing, and exit with 1 if a page there is stale")
    .option("--json", "print the files as JSON")
    .action(({ out, check, ...flags }: Omit<Flags, "check"> & { out: string; check?: boolean }) =>
      withReins(flags, async (reins) => {
        const { generatePages, stalePages, writePages } = await import("../../../docs/index.ts");
        const pages = await generatePages(reins);
        const paths = (check ? stalePages : writePages)(pages, out);
        const verdict =
          paths.length > 0 ? `Stale: ${paths.join(", ")}. Run this without --check.` : "The pages are current.";
        if (flags.json) printJson({ [check ? "stale" : "written"]: paths });
        else console.log(paint([], check ? verdict : `Wrote ${paths.length} pages. Start at ${paths[0]}`));
        if (check && paths.length > 0) process.exitCode = EXIT.failed;
      }),
    );
  addExample(command, "reins docs --out docs");
}
