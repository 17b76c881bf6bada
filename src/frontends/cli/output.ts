import { stripVTControlCharacters, styleText } from "node:util";
import type { DryRun, Usage } from "../../types.ts";
import { jsonEscape, printable } from "../../util/text.ts";
import { joinedWriter, paceOf } from "../writing.ts";

export const EXIT = { completed: 0, failed: 1, refused: 2, timeout: 124, cancelled: 130, brokenPipe: 141 } as const;

type Style = Parameters<typeof styleText>[0];

/** Text made safe for a terminal, and coloured where the stream and NO_COLOR allow. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return [style].flat().reduce((styled, each) => styleText(each, styled, { stream }), printable(text));
}

const write = joinedWriter(process.stdout);

// JSON leaves these control characters as they are, and a terminal would obey them.
const toJson = (value: unknown): string => JSON.stringify(value).replace(/[\x7f-\x9f]/g, jsonEscape);

export function printJson(value: unknown): void {
  write(`${toJson(value)}\n`);
}

/** Waits for the reader as it goes, so that a long list is never in memory. Resolves to its length. */
export async function printInPace<Item>(
  items: AsyncIterable<Item>,
  print: (item: Item, index: number) => void,
): Promise<number> {
  const pace = paceOf(process.stdout);
  let count = 0;
  for await (const item of items) {
    print(item, count++);
    await pace();
  }
  return count;
}

/** Prints what `printJson` would, and nothing ahead of the first item, which may be refused. */
export async function printJsonList(items: AsyncIterable<unknown>): Promise<void> {
  const count = await printInPace(items, (item, index) => write((index > 0 ? "," : "[") + toJson(item)));
  write(count > 0 ? "]\n" : "[]\n");
}

/** Rows in aligned columns, the first as the heading. A cell may keep the colours that `paint` gave it, and no other escape. */
export function table(rows: string[][]): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the escape character starts a colour
  const colour = /(\x1b\[\d\d?m)/;
  const clean = (cell: string): string =>
    cell
      .split(colour)
      .map((part, index) => (index % 2 ? part : printable(part).replace(/[\n\t]/g, " ")))
      .join("");
  const cells = rows.map((row) => row.map(clean));
  const width = (cell = ""): number => stripVTControlCharacters(cell).length;
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((most, row) => Math.max(most, width(row[column])), 0),
  );
  const lines = cells.map((row) =>
    row
      .map((cell, column) => cell + " ".repeat(Math.max(0, (widths[column] ?? 0) - width(cell))))
      .join("  ")
      .trimEnd(),
  );
  return lines.map((line, index) => (index === 0 ? paint("bold", line) : line)).join("\n");
}

export function bar(fraction: number, width: number): string {
  const filled = Math.round(Math.min(1, Math.max(0, fraction)) * width);
  return "█".repeat(filled) + "░".repeat(width - filled);
}

export function describeUsage({
  inputTokens,
  cachedInputTokens,
  outputTokens,
  costUsd,
  costEstimated,
  costPartial,
}: Usage): string {
  const cached = cachedInputTokens ? ` (${cachedInputTokens} cached)` : "";
  return [
    inputTokens !== undefined && `${inputTokens} in${cached}`,
    outputTokens !== undefined && `${outputTokens} out`,
    costUsd !== undefined &&
      `${costEstimated ? "about " : ""}$${costUsd.toFixed(4)}${costPartial ? " plus costs that were not reported" : ""}`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function describeLaunch({ command, args, env, files, params, keyVariable, sources, ...launch }: DryRun): string {
  const quote = (word: string): string =>
    /^[\w@%+=:,./{}-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const list = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [`${title}:`, ...lines.map((line) => `  ${line}`)] : [];
  return [
    [command, ...args].map(quote).join(" "),
    `transport: ${launch.transport}`,
    `posture: ${launch.permission}${launch.sandboxed ? ", in the OS sandbox" : ""}`,
    `folder: ${launch.cwd}`,
    `key variable: ${keyVariable ?? "none"}`,
    `spec: ${sources.join(", then ")}`,
    ...list(
      "environment",
      Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`),
    ),
    ...list(
      "files",
      Object.entries(files).map(([path, text]) => `${path}: ${text.replaceAll("\n", "\n    ")}`),
    ),
    ...list(
      "sent by the plugin",
      Object.entries(params)
        .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
        .filter((line) => !line.endsWith(" {}")),
    ),
  ].join("\n");
}
