import type { Command } from "commander";
import { repeated } from "../cli/flags.ts";

/** Adds --allow and --deny, whose values a `Policy` takes. This file loads no schema, so `--help` stays quick. */
export function addPolicyFlags(command: Command): Command {
  return command
    .option(
      "--allow <categories>",
      "add edit, full or approve; a list that names any other category is all that is allowed",
      repeated,
    )
    .option("--deny <categories>", "take away: run, edit, full, approve, catalog, history, schedule", repeated);
}
