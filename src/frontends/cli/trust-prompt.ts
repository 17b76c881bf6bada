import { createInterface } from "node:readline/promises";
import { stringify } from "yaml";
import {
  type Document,
  projectFiles,
  readLevel,
  recordTrust,
  trustedContent,
  trustRecord,
  untrustedIn,
} from "../../admin.ts";
import { paint } from "./output.ts";

/** The file as Reins reads it, with the lines that differ from what was trusted before marked. */
function showChange(document: Document): string {
  const { source } = document;
  const linesOf = (value: unknown): string[] =>
    value === undefined ? [] : stringify(value, { lineWidth: 0 }).trimEnd().split("\n");
  const [before, now] = [linesOf(trustRecord(source)?.data), linesOf(trustedContent(document))];
  const unmatched = [...before];
  const lines = now.map((line) => {
    const at = unmatched.indexOf(line);
    return at < 0
      ? paint("green", `+ ${line}`, process.stderr)
      : paint("dim", `  ${unmatched.splice(at, 1)[0]}`, process.stderr);
  });
  const removed = unmatched.map((line) => paint("red", `- ${line}`, process.stderr));
  return [paint("bold", source, process.stderr), ...lines, ...removed].join("\n");
}

/** Shows the project's untrusted files on the terminal, and records them if the user agrees. */
export async function askForTrust(): Promise<boolean> {
  const documents = untrustedIn(readLevel(await projectFiles(process.cwd())));
  console.error(documents.map(showChange).join("\n\n"));
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal
    .question("\nThese files can change what Reins runs. Trust them? [y/N] ")
    .catch(() => "");
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) return false;
  documents.forEach(recordTrust);
  return true;
}
