import { existsSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ReinsError } from "../errors.ts";
import { holderOf } from "../process/claim.ts";
import type { Changes } from "../types.ts";
import { copyAround } from "../util/copies.ts";
import { entriesOf, writePrivateFile } from "../util/files.ts";
import { stateDir } from "../util/paths.ts";
import { MiB, parseJson, readTextFile } from "../util/text.ts";
import { orNothing } from "../util/timing.ts";
import { removeAt, toBytePath } from "./byte-paths.ts";

/** A stored format: raise `version` only when a field changes its meaning or goes away. */
export interface SavedChanges {
  version: 1;
  /** ISO 8601. */
  savedAt: string;
  /** `pending` changes are in no checkout, so this is their only record. */
  state: "pending" | "applied" | "reverted" | "discarded";
  title: string;
  changes: Changes;
}

const KEPT_FOR_MS = 30 * 24 * 3_600_000;

const folder = (): string => join(stateDir(), "changes");
const fileOf = (id: string): string => join(folder(), `${id}.json`);
const savedIds = (): string[] => entriesOf(folder()).flatMap(({ name }) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);

export const isSaved = (id: string): boolean => existsSync(fileOf(id));

function read(id: string): SavedChanges | undefined {
  const saved = isSaved(id)
    ? (parseJson(readTextFile(fileOf(id), { limit: 256 * MiB })) as SavedChanges | undefined)
    : undefined;
  return saved?.version === 1 ? saved : undefined;
}

/** What is no longer pending is forgotten after a month. */
export function saveChanges(changes: Changes, state: SavedChanges["state"], title: string): void {
  const saved: SavedChanges = { version: 1, savedAt: new Date().toISOString(), state, title, changes };
  writePrivateFile(fileOf(changes.id), JSON.stringify(saved));
  for (const id of savedIds()) {
    const isOld = Date.now() - (statSync(fileOf(id), { throwIfNoEntry: false })?.mtimeMs ?? 0) > KEPT_FOR_MS;
    if (isOld && (read(id)?.state ?? "pending") !== "pending") rmSync(fileOf(id), { force: true });
  }
}

/** Newest first. */
export function listSaved(): SavedChanges[] {
  return savedIds()
    .flatMap((id) => read(id) ?? [])
    .sort((a, b) => b.savedAt.localeCompare(a.savedAt));
}

/** By its id, or by as much of its start as no other has. */
export function findSaved(start: string): SavedChanges {
  const [id, other] = savedIds().filter((each) => start && each.startsWith(start.toLowerCase()));
  if (!id) throw new ReinsError("not-found", `No saved changes have the id "${start}". \`reins changes\` lists them.`);
  if (other)
    throw new ReinsError("invalid-option", `"${start}" is the start of both ${id} and ${other}. Give more of the id.`);
  const saved = read(id);
  if (saved) return saved;
  throw new ReinsError("invalid-option", `${fileOf(id)} is damaged, or was written by a later release of Reins.`);
}

/** Notes what has become of changes, if they are saved. */
export function markSaved({ id }: Changes, state: SavedChanges["state"]): void {
  const saved = /^\w+$/.test(id) && read(id);
  // On a full disk the files have been changed all the same.
  if (saved) orNothing(() => writePrivateFile(fileOf(id), JSON.stringify({ ...saved, state })));
}

/** With the copy that was kept for them. */
export function dropSaved({ id, copy }: Changes): void {
  if (copy && copyAround(copy) && holderOf(dirname(dirname(copy))) === "kept")
    removeAt(dirname(copy), toBytePath(basename(copy)));
  rmSync(fileOf(id), { force: true });
}
