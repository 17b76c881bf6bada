import { createReadStream } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { tinyglobby } from "#libraries";
import type { Format } from "../spec/schema.gen.ts";
import { isPlainFile } from "../util/files.ts";
import { readLines } from "../util/lines.ts";
import { escapeRegex, MiB, parseJson, printable } from "../util/text.ts";

type OnRecord = (record: unknown, source: string) => void;

export function parseRecord(line: string): unknown {
  // A failed parse is slow, so plain text is not tried.
  if (line.charCodeAt(0) === 123) return parseJson(line) ?? parseJson(stripVTControlCharacters(line));
  const bare = stripVTControlCharacters(line).trim();
  return /^([{[]|null$)/.test(bare) ? parseJson(bare) : undefined;
}

/** Reads a stream to its end as records. Text that is no record goes to `onStray`. */
export async function readRecords(
  stream: Readable,
  format: Format | undefined,
  onRecord: OnRecord,
  onStray?: (text: string) => void,
): Promise<void> {
  const stray = (line: string): void => {
    const text = printable(line).trim();
    if (text) onStray?.(text);
  };
  const take = (line: string): void => {
    const record = parseRecord(line);
    if (record === undefined) stray(line);
    else if (record !== null) onRecord(record, line);
  };
  if (format === "text") return readLines(stream, (line) => onRecord({ line: stripVTControlCharacters(line) }, line));
  if (format !== "json") return readLines(stream, take);
  let document = "";
  const flush = (): void => {
    const whole = parseRecord(document);
    if (whole) onRecord(whole, document);
    else document.split("\n").forEach(take);
    document = "";
  };
  await readLines(stream, (line) => {
    // A log that is read from the middle may begin with the end of a document.
    if (document && line === "{" && !/^[{[]/.test(document)) flush();
    if (document || /^\s*([{]|\[\s*([{"\]]|$))/.test(line)) document += `${line}\n`;
    else stray(line);
    if (document.length > 64 * MiB) throw new Error("The JSON output is longer than the limit of 64 MiB.");
    if ((line === "}" || line === "]") && /^[{[]\n\s/.test(document.slice(0, 3))) flush();
  });
  flush();
}

export function readFileRecords(
  path: string,
  format: Format | undefined,
  onRecord: OnRecord,
  start = 0,
): Promise<void> {
  return readRecords(createReadStream(path, { highWaterMark: 256 * 1024, start }), format, onRecord);
}

/** The files that match a spec's glob. `{home}` or `{dir}` starts it; each other placeholder is literal text or, if not given, anything. */
export async function findFiles(pattern: string, values: Record<string, string | undefined>): Promise<string[]> {
  const [, root = "", rest = ""] = /^\{(home|dir)\}\/(.*)$/.exec(pattern) ?? [];
  const cwd = values[root];
  // A value comes from a caller or a vendor, and must not lead outside the folder.
  const leaves = Object.entries(values).some(
    ([name, value]) => rest.includes(`{${name}}`) && /[/\\\0]|^\.*$/.test(value ?? "any"),
  );
  if (!cwd || leaves) return [];
  const filled = rest.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = values[name];
    return value === undefined ? "*" : escapeRegex(value).replaceAll("\\.", ".");
  });
  if (!/[*?{([]/.test(rest)) return [join(cwd, rest)].filter(isPlainFile);
  const { glob } = tinyglobby();
  return glob(filled, { cwd, absolute: true, dot: true, expandDirectories: false });
}
