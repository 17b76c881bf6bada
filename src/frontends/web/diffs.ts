// Patches and edits as the lines that the page draws.
import { parsePatch, type StructuredPatch, structuredPatch } from "diff";
import type { Changes, TextEdit } from "../../types.ts";
import type { FileDiff, Hunk } from "./protocol.ts";

const MOST_PATCH_LINES = 50_000;
/** Past this many changed lines, to find the shortest diff would hold up the server. */
const MOST_COMPARED_LINES = 2000;

function noteOn(patches: StructuredPatch[]): string | undefined {
  const modes = patches.flatMap(({ oldMode, newMode }) => [oldMode, newMode]).filter(Boolean);
  if (new Set(modes).size > 1) return `Its mode changes from ${modes[0]} to ${modes.at(-1)}.`;
  if (modes[0] === "120000") return "It is a link.";
  const hasNoLines = patches.every(({ hunks, isRename }) => hunks.length === 0 && !isRename);
  return hasNoLines ? "It is binary or empty, so it has no lines to show." : undefined;
}

/** Each changed file with its part of the patch. */
export function diffsOfChanges({ id, files, patch, incomplete }: Changes): FileDiff[] {
  // A file that becomes a link has two parts.
  const parts = new Map<string, StructuredPatch[]>();
  for (const part of parsePatch(patch)) {
    const path = (part.isDelete ? part.oldFileName : part.newFileName)?.slice("a/".length) ?? "";
    parts.set(path, [...(parts.get(path) ?? []), part]);
  }
  let room = MOST_PATCH_LINES;
  return files.map((file) => {
    const own = parts.get(file.path) ?? [];
    const hunks = own.flatMap((part) => part.hunks);
    const size = hunks.reduce((sum, { lines }) => sum + lines.length, 0);
    if (size > room) return { ...file, hunks: [], note: `It is too long for the page. Run: reins changes show ${id}` };
    room -= size;
    return { ...file, hunks, note: incomplete ?? noteOn(own) };
  });
}

function hunksBetween(oldText: string, newText: string): Hunk[] {
  const options = { context: 3, maxEditLength: MOST_COMPARED_LINES };
  const found = oldText && newText && structuredPatch("", "", oldText, newText, "", "", options);
  if (found) return found.hunks;
  const signed = (sign: string, text: string): string[] =>
    text
      ? text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => sign + line)
      : [];
  return [{ oldStart: 1, newStart: 1, lines: [...signed("-", oldText), ...signed("+", newText)] }];
}

function statusOf({ oldText, newText, isWhole }: TextEdit): FileDiff["status"] {
  if (!isWhole) return "modified";
  if (newText === undefined) return "deleted";
  return oldText === undefined ? "written" : "replaced";
}

/** `isPlaced` says whether the texts start where the file does, so that their lines can be numbered. */
export function diffOfEdit(edit: TextEdit, isPlaced: boolean = edit.isWhole): FileDiff {
  const hunks = hunksBetween(edit.oldText ?? "", edit.newText ?? "").map((hunk) =>
    isPlaced ? hunk : { lines: hunk.lines.filter((line) => !line.startsWith("\\")) },
  );
  const count = (sign: string): number => hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  return { path: edit.path, status: statusOf(edit), additions: count("+"), deletions: count("-"), hunks };
}
