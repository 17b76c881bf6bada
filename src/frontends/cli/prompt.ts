import { ReinsError } from "../../errors.ts";
import { MAX_PROMPT_BYTES } from "../../index.ts";
import { decodeText, readTextFile } from "../../util/text.ts";

async function readStdin(isOptional: boolean): Promise<string> {
  const hint = isOptional
    ? " Pass --no-stdin to go on without it."
    : " End it with Ctrl-D, or pass the prompt as an argument (with --no-stdin).";
  const notice = setTimeout(() => console.error(`reins: waiting for standard input.${hint}`), 1000);
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of process.stdin) {
    clearTimeout(notice);
    size += piece.length;
    if (size > MAX_PROMPT_BYTES)
      throw new ReinsError("invalid-option", "Standard input is larger than the prompt limit of 16 MiB.");
    pieces.push(piece);
  }
  clearTimeout(notice);
  return decodeText(Buffer.concat(pieces), "Standard input");
}

/** The argument, the prompt file and piped input, in that order. */
export async function readPrompt(
  argument: string | undefined,
  flags: { promptFile?: string; stdin: boolean },
): Promise<string> {
  const fromFile =
    flags.promptFile && readTextFile(flags.promptFile, { limit: MAX_PROMPT_BYTES }).replaceAll("\r\n", "\n");
  if (flags.promptFile !== undefined && !fromFile?.trim())
    throw new ReinsError("invalid-option", `The prompt file ${flags.promptFile} is empty.`);
  const given = [argument === "-" ? undefined : argument, fromFile].filter((part) => part !== undefined);
  const isRequired = argument === "-" || given.length === 0;
  const piped = flags.stdin && (isRequired || !process.stdin.isTTY) ? await readStdin(!isRequired) : "";
  return [...given, piped].filter((part) => part.trim()).join("\n\n");
}
