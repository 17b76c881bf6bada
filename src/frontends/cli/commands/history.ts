import type { Command } from "commander";
import type { ContentBlock, HistoryMessage } from "../../../index.ts";
import { addExample, addHomeFlags, type Flags, number } from "../flags.ts";
import { withReins } from "../open.ts";
import { paint, printInPace, printJson, printJsonList, table } from "../output.ts";
import { describeCall } from "../progress.ts";

function describeBlock(block: ContentBlock): string {
  if (block.type === "text") return paint([], block.text);
  if (block.type === "reasoning") return paint(["dim", "italic"], block.text);
  if (block.type === "command") return paint("cyan", `${block.name} ${block.args ?? ""}`);
  if (block.type === "tool.call") return paint("dim", `→ ${describeCall(block)}`);
  return paint(block.isError ? "yellow" : "dim", `← ${block.output.slice(0, 200).replace(/\s+/g, " ")}`);
}

function printMessage({ role, timestamp = "", content }: HistoryMessage): void {
  const heading = content.every(({ type }) => type === "tool.result")
    ? []
    : [`\n${paint("bold", role)} ${paint("dim", timestamp)}`];
  console.log([...heading, ...content.map(describeBlock)].join("\n"));
}

export function define(command: Command): void {
  command
    .description("List a folder's stored conversations, newest first, or show one")
    .argument("<agent>", "see `reins agents`")
    .argument("[session]", "the conversation to show")
    .option("--limit <count>", "list no more than this many", number)
    .option("--json", "print JSON")
    .option("--no-raw", "with --json: leave out the vendor's own records");
  addHomeFlags(command).action(
    (agent: string, sessionRef: string | undefined, flags: Flags & { limit?: number; raw: boolean }) =>
      withReins({ ...flags, agent }, async (reins) => {
        if (sessionRef !== undefined) {
          const messages = reins.messages({ sessionRef, raw: Boolean(flags.json && flags.raw) });
          await (flags.json ? printJsonList(messages) : printInPace(messages, printMessage));
          return;
        }
        const found = await reins.conversations({ limit: flags.limit });
        if (flags.json) return printJson(found);
        const rows = found.map(({ sessionRef: ref, updatedAt, title = "" }) => [ref, updatedAt.slice(0, 19), title]);
        console.log(
          rows.length > 0
            ? table([["SESSION", "UPDATED (UTC)", "STARTS WITH"], ...rows])
            : `${agent} has no stored conversation in this folder.`,
        );
      }),
  );
  addExample(command, "reins history claude", "reins history claude 5f1c0a52-8a4e-4c3b-9d57-0e1f6b7a2c90");
}
