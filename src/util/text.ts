import { closeSync, openSync, readSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { messageOf, ReinsError, type ReinsErrorCode } from "../errors.ts";

export const MiB = 1024 * 1024;

/** UTF-8 text without its BOM. `what` names the source in the error. */
export function decodeText(bytes: Uint8Array, what: string, code: ReinsErrorCode = "invalid-option"): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new ReinsError(code, `${what} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** Reads in pieces rather than asking for the size, which a pipe or a device does not have. */
export function readBytes(path: string, limit: number, code: ReinsErrorCode = "invalid-option"): Buffer {
  const pieces: Buffer[] = [];
  let size = 0;
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    for (let count = 1; count > 0 && size <= limit; size += count) {
      const piece = Buffer.allocUnsafe(64 * 1024);
      count = readSync(file, piece);
      pieces.push(piece.subarray(0, count));
    }
  } catch (error) {
    throw new ReinsError(code, `Cannot read ${path}: ${messageOf(error)}`);
  } finally {
    if (file !== undefined) closeSync(file);
  }
  if (size > limit) throw new ReinsError(code, `${path} is larger than the limit of ${limit / MiB} MiB.`);
  return Buffer.concat(pieces);
}

export function readTextFile(path: string, options: { limit?: number; code?: ReinsErrorCode } = {}): string {
  const { limit = MiB, code } = options;
  return decodeText(readBytes(path, limit, code), path, code);
}

/** Text that cannot steer a terminal: no escape sequence, and no control character but tab and newline. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\t\n]/gu, "");
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The `\u` escape that JSON reads as this character. */
export function jsonEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** A joined string holds on to each of its pieces, at several times their size. This copy of it does not. */
export const inOnePiece = (text: string): string => JSON.parse(JSON.stringify(text));
