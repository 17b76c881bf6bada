// Tool calls as the page shows them.

import { existsSync, readFileSync, statSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import type { TextEdit, ToolCall } from "../../types.ts";
import { placesInCopies } from "../../util/copies.ts";
import { isPlainFile } from "../../util/files.ts";
import { isInside, realPath } from "../../util/paths.ts";
import { MiB } from "../../util/text.ts";
import { diffOfEdit } from "./diffs.ts";
import type { Field, FileDiff, ShownCall } from "./protocol.ts";

function leavesOf(value: unknown, label: string): Field[] {
  if (typeof value !== "object" || value === null) return [[label || "input", String(value)]];
  const entries = Object.entries(value);
  const isFlatList = Array.isArray(value) && value.every((item) => typeof item !== "object");
  if (entries.length === 0 || isFlatList) return [[label || "input", JSON.stringify(value)]];
  if (Array.isArray(value) && value.length === 1) return leavesOf(value[0], label);
  return entries.flatMap(([key, inner]) => leavesOf(inner, label ? `${label}.${key}` : key));
}

/** An edit that waits for approval, against the file as it is. Only a file in one of `folders` is read. */
function diffAgainstDisk(edit: TextEdit, folders: string[]): FileDiff {
  const { path, oldText, newText, isWhole } = edit;
  if (!existsSync(path)) return { ...diffOfEdit(edit, true), ...(!oldText && { status: "added" }) };
  if (isWhole && oldText === undefined)
    return { ...diffOfEdit(edit), status: "replaced", note: "What the file holds now is lost, and is not shown here." };
  const real = realPath(path) ?? "";
  const isOpen = folders.some((folder) => isInside(folder, real)) && isPlainFile(real) && statSync(real).size <= MiB;
  const now = isOpen && !isWhole && oldText ? readFileSync(real, "utf8") : "";
  const [before, after, more] = oldText ? now.split(oldText, 3) : [];
  if (after === undefined) return diffOfEdit(edit);
  if (more !== undefined) return { ...diffOfEdit(edit), note: "The file holds this text more than once." };
  return diffOfEdit({ ...edit, oldText: now, newText: before + (newText ?? "") + after }, true);
}

/** A path under `root`, or under its place in a copy, is given from there. */
export function showCall(call: ToolCall, root: string, isAhead = false): ShownCall {
  const { id, name, kind, parentId, input, command, paths = [], edits = [] } = call;
  const folders = paths.every((path) => isInside(root, path)) ? [root] : [root, ...placesInCopies(root)];
  const shorten = (path: string): string => {
    const folder = isAbsolute(path) && folders.find((each) => isInside(each, path));
    return folder ? relative(folder, path) || "." : path;
  };
  const diffs = edits.map((edit) => ({
    ...(isAhead ? diffAgainstDisk(edit, folders) : diffOfEdit(edit)),
    path: shorten(edit.path),
  }));
  const drawn = new Set(edits.flatMap(({ path, oldText, newText }) => [path, shorten(path), oldText, newText]));
  const isDrawn = ([label, text]: Field): boolean =>
    edits.length > 0 && (drawn.has(text) || text === "null" || /\b(diff|kind\.type)$/.test(label));
  const fields = leavesOf(input ?? "", "")
    .filter((field) => !isDrawn(field))
    .map(([label, text]): Field => [label, /path$/i.test(label) ? shorten(text) : text]);
  const telling = fields.find(([label]) => /command|cmd|pattern|query|url|question/i.test(label));
  const gist = command ?? telling?.[1] ?? (paths.map(shorten).join(", ") || fields[0]?.[1]) ?? "";
  return { id, name, kind, parentId, fields, diffs, gist: gist.slice(0, 1000).replace(/\s+/g, " ") };
}
