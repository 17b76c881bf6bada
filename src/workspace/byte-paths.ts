import { chmodSync, lstatSync, readdirSync, rmdirSync, type Stats, unlinkSync } from "node:fs";
import { orNothing } from "../util/timing.ts";

/** A relative path with one character for each of its bytes. A name need not be UTF-8, and git sorts by bytes. */
export type BytePath = string;

export const bytesOf = (path: BytePath): Buffer => Buffer.from(path, "latin1");
export const toBytePath = (text: string): BytePath => Buffer.from(text).toString("latin1");
export const toText = (path: BytePath): string => bytesOf(path).toString();

export const parentOf = (path: BytePath): BytePath => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const childOf = (folder: BytePath, name: string): BytePath => (folder ? `${folder}/${name}` : name);

/** The folders on the way to `path`, outermost first, without the top. */
export function foldersAbove(path: BytePath): BytePath[] {
  const parent = parentOf(path);
  return parent ? [...foldersAbove(parent), parent] : [];
}

/** The form that `node:fs` takes. */
export function under(root: string, path: BytePath): string | Buffer {
  return /[\x80-\xff]/.test(path) ? Buffer.concat([Buffer.from(`${root}/`), bytesOf(path)]) : `${root}/${path}`;
}

/** What is at `path` itself, if anything can be seen there. */
export const lookAt = (root: string, path: BytePath): Stats | undefined =>
  orNothing(() => lstatSync(under(root, path), { throwIfNoEntry: false }));

/** The same, but nothing that lies beyond a link, which could lead anywhere. */
export function lookWithin(root: string, path: BytePath): Stats | undefined {
  return foldersAbove(path).every((folder) => lookAt(root, folder)?.isDirectory()) ? lookAt(root, path) : undefined;
}

export const namesIn = (root: string, folder: BytePath): string[] => readdirSync(under(root, folder), "latin1");

/** Follows no link, and is not stopped by a folder that was made read-only. */
export function removeAt(root: string, path: BytePath): void {
  const found = lookAt(root, path);
  if (found?.isDirectory()) {
    chmodSync(under(root, path), 0o700);
    for (const name of namesIn(root, path)) removeAt(root, childOf(path, name));
    rmdirSync(under(root, path));
  } else if (found) unlinkSync(under(root, path));
}

/** Files' times move in steps of up to this long, and on old file systems of two seconds. */
export const TICK_MS = 12;

/** Whether a further change is sure to show in the file's times. */
export function isSettled({ ctimeMs }: Stats): boolean {
  return Date.now() - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : TICK_MS);
}

export const stampOf = ({ ino, size, mtimeMs, ctimeMs }: Stats): string => `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
