// How the commands show, keep and apply a run's changes.

import { messageOf } from "../../errors.ts";
import type { ApplySettings, ChangedFile, Changes, Reins, Result } from "../../index.ts";
import { paint } from "./output.ts";

const MOST_LISTED = 40;
const MARKS = {
  added: ["A", "green"],
  modified: ["M", "yellow"],
  deleted: ["D", "red"],
  renamed: ["R", "cyan"],
} as const;

const sum = (files: ChangedFile[], count: "additions" | "deletions"): number =>
  files.reduce((all, file) => all + file[count], 0);

export const changedLines = ({ files }: Changes): number => sum(files, "additions") + sum(files, "deletions");

export function countChanges({ files }: Changes): string {
  if (files.length === 0) return "no file";
  return `${files.length} ${files.length === 1 ? "file" : "files"}, +${sum(files, "additions")} -${sum(files, "deletions")}`;
}

/** A name can hold a line break, with which it could pass for another line. */
const shown = (path: string): string => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);

export function listFiles({ files }: Changes, stream: NodeJS.WriteStream, most: number = MOST_LISTED): string[] {
  const lines = files.slice(0, most).map(({ path, from, status, additions, deletions }) => {
    const [mark, colour] = MARKS[status];
    const name = paint([], from ? `${shown(from)} → ${shown(path)}` : shown(path));
    return `  ${paint(colour, mark, stream)} ${name} ${paint("dim", `+${additions} -${deletions}`, stream)}`;
  });
  return files.length > most ? [...lines, `  and ${files.length - most} more`] : lines;
}

export const isWorthKeeping = (changes: Changes | undefined): changes is Changes =>
  Boolean(changes?.files.length || changes?.copy);

/** Saves a run's changes for `reins changes`. Where that fails, the patch of a copy is printed, since nothing else has it. */
export async function keepChanges({ changes, agent, workspace }: Result, prompt: string): Promise<boolean> {
  if (!isWorthKeeping(changes)) return false;
  const isOnCopy = workspace === "copy";
  const title = `${agent}: ${prompt.slice(0, 200).replace(/\s+/g, " ").trim().slice(0, 60)}`;
  try {
    (await import("../../admin-changes.ts")).saveChanges(changes, isOnCopy ? "pending" : "applied", title);
    return true;
  } catch (error) {
    console.error(paint("red", `The changes could not be saved: ${messageOf(error)}`, process.stderr));
    if (isOnCopy) console.error(paint([], changes.patch));
    return false;
  }
}

/** Applies or reverts, and notes it where the changes are saved. */
export async function changeFiles(
  reins: Reins,
  changes: Changes,
  direction: "apply" | "revert",
  settings: ApplySettings,
): Promise<void> {
  await reins[direction](changes, settings);
  (await import("../../admin-changes.ts")).markSaved(changes, direction === "apply" ? "applied" : "reverted");
}
