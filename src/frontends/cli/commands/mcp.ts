import { type Command, InvalidArgumentError } from "commander";
import { addExample, addServiceFlags, type Flags, repeated } from "../flags.ts";
import { withReins } from "../open.ts";

function bytes(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1000) return Number(text);
  throw new InvalidArgumentError("Expected a whole number of at least 1000.");
}

export function define(command: Command): void {
  command.description("Serve MCP on standard streams, so that one agent can ask another for a review or an edit");
  addServiceFlags(command).option(
    "--allow <category>",
    "edit: also offer edits on a copy, and a way to apply them",
    repeated,
  );
  command
    .option(
      "--max-context-bytes <count>",
      "how much of a request's context_refs the agent gets (default: 200000)",
      bytes,
    )
    .option("--max-answer-bytes <count>", "how much of an answer goes back (default: 40000)", bytes);
  addExample(command, "claude mcp add reins -- reins mcp --concurrency 2");
  command.action(async (flags: Flags) => {
    const { serveMcp } = await import("../../mcp/server.ts");
    await withReins(flags, (reins) => serveMcp(reins, flags));
  });
}
