import {
  type BigIntStats,
  type Dirent,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { parseJson } from "./text.ts";
import { orNothing } from "./timing.ts";

export const statOf = (path: string): BigIntStats | undefined =>
  orNothing(() => statSync(path, { bigint: true, throwIfNoEntry: false }));

/** Changes whenever the file does. */
export function identityOf(found: BigIntStats | undefined): string {
  return found ? `${found.ino}:${found.size}:${found.mtimeNs}:${found.ctimeNs}` : "";
}

export const fileIdentity = (path: string): string => identityOf(statOf(path));

/** Reading a link to a pipe or a terminal would never end. */
export const isPlainFile = (path: string): boolean => Boolean(statOf(path)?.isFile());

/** Empty where the folder cannot be listed. */
export const entriesOf = (folder: string): Dirent[] =>
  orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? [];

export const pathsIn = (folder: string): string[] => entriesOf(folder).map(({ name }) => join(folder, name));

/** Empty where there is no such file. */
export const storedText = (path: string, encoding: BufferEncoding = "utf8"): string =>
  isPlainFile(path) ? readFileSync(path, encoding) : "";

/** What a program has stored there, unless it is missing or damaged. */
export const storedJson = <T>(path: string): T | undefined => (parseJson(storedText(path)) as T | null) ?? undefined;

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Writes a file that only the user can read, whole or not at all. */
export function writePrivateFile(path: string, text: string): void {
  makePrivateFolder(dirname(path));
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, text, { mode: 0o600 });
  renameSync(draft, path);
}
