import type { Command } from "commander";
import { addExample, addServiceFlags, type Flags, repeated } from "../flags.ts";
import { withReins } from "../open.ts";

export function define(command: Command): void {
  command.description("Serve MCP on standard streams, so that one agent can ask another for a review or an edit");
  addServiceFlags(command).option(
    "--allow <category>",
    "edit: also offer edits on a copy, and a way to apply them",
    repeated,
  );
  addExample(command, "claude mcp add reins -- reins mcp --concurrency 2");
  command.action(async (flags: Flags) => {
    const { serveMcp } = await import("../../mcp/server.ts");
    await withReins(flags, (reins) => serveMcp(reins, flags));
  });
}
