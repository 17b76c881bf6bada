import { chmodSync, lchownSync, mkdirSync, renameSync, rmdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../errors.ts";
import type { Changes } from "../types.ts";
import { storedJson, writePrivateFile } from "../util/files.ts";
import { orNothing } from "../util/timing.ts";
import {
  type BytePath,
  foldersAbove,
  lookAt,
  lookWithin,
  namesIn,
  parentOf,
  removeAt,
  stampOf,
  under,
} from "./byte-paths.ts";
import { conflict, type Direction, type Step } from "./merge.ts";
import { type HashFormat, objectId, type PrivateGit, type Version } from "./private-git.ts";
import { contentOf, isFileOrLink, isSame, modeOf } from "./sightings.ts";

/** In the checkout, since only within one file system is a rename a single step that needs no room. */
const STAGE = ".reins-apply";
/** There are steps to take back only while this exists. */
const ADVICE = `${STAGE}/HOW-TO-FINISH.txt`;

/** What is being swapped. It is kept outside the checkout, which must not be able to say what to move. */
export interface Journal {
  version: 1;
  root: string;
  direction: Direction;
  format: HashFormat;
  steps: Omit<Step, "stats">[];
}

export const journalIn = (folder: string): string => join(folder, "journal.json");

export const readJournal = (folder: string): Journal | undefined => storedJson(journalIn(folder));

export const isUnfinished = ({ root }: Journal): boolean => Boolean(lookWithin(root, ADVICE));

export const howToFinish = ({ root, direction }: Journal): string =>
  `Reins was stopped while it changed files in ${root}, so only some of them may be changed. Each is whole. ` +
  `To finish, run this in that folder: reins changes ${direction} ${STAGE}/changes.json`;

/** A file that is replaced keeps its owner, and all of its mode that git does not know. */
function stage(path: string, { mode }: Version, content: Buffer, stats: Step["stats"]): void {
  if (mode === "120000") symlinkSync(content, path);
  else writeFileSync(path, content, { flag: "wx", mode: mode === "100755" ? 0o777 : 0o666 });
  if (!isFileOrLink(stats)) return;
  if (process.getuid?.() === 0) lchownSync(path, stats.uid, stats.gid);
  if (mode === "120000" || !stats.isFile()) return;
  const changed = mode === "100755" ? stats.mode | ((stats.mode & 0o444) >> 2) : stats.mode & ~0o111;
  chmodSync(path, (mode === modeOf(stats) ? stats.mode : changed) & 0o777);
}

function put(root: string, path: BytePath, staged: string): void {
  if (lookAt(root, path)?.isDirectory()) removeEmpty(root, path);
  mkdirSync(under(root, parentOf(path)), { recursive: true });
  renameSync(join(root, STAGE, staged), under(root, path));
}

function removeEmpty(root: string, folder: BytePath): void {
  for (const name of namesIn(root, folder))
    if (lookAt(root, `${folder}/${name}`)?.isDirectory()) removeEmpty(root, `${folder}/${name}`);
  rmdirSync(under(root, folder));
}

/** As in git, the folders that it leaves empty go too. */
function remove(root: string, path: BytePath): void {
  removeAt(root, path);
  for (const folder of foldersAbove(path).reverse()) {
    if (namesIn(root, folder).length > 0) return;
    rmdirSync(under(root, folder));
  }
}

function versionAt(root: string, path: BytePath, format: HashFormat): Version | undefined {
  const stats = lookWithin(root, path);
  return isFileOrLink(stats)
    ? { mode: modeOf(stats), id: objectId("blob", contentOf(root, path, stats) ?? Buffer.of(0), format) }
    : undefined;
}

/** Takes back the steps that were made. A file that has been edited since stays as it is. */
export function rollBack(journal: Journal): void {
  const { root, format, steps } = journal;
  for (const [at, { path, from, to }] of isUnfinished(journal) ? [...steps.entries()].reverse() : []) {
    const isBeyondLink = foldersAbove(path).some((folder) => lookAt(root, folder)?.isSymbolicLink());
    if (isBeyondLink || !isSame(versionAt(root, path, format), to)) continue;
    if (!from) remove(root, path);
    else if (lookWithin(root, `${STAGE}/old-${at}`)) put(root, path, `old-${at}`);
  }
  clearStage(root);
}

function clearStage(root: string): void {
  if (lookWithin(root, ADVICE)) removeAt(root, ADVICE);
  removeAt(root, STAGE);
}

/** Makes every step or none. All that can fail for want of room is done ahead of the first. */
export async function swap(
  git: PrivateGit,
  journal: Journal & { steps: Step[] },
  changes: Changes,
  folder: string,
  signal?: AbortSignal,
): Promise<void> {
  const { root, direction } = journal;
  const steps: Step[] = journal.steps;
  const staged = steps.flatMap(({ from, to, stats }, at) =>
    Object.entries({ [`old-${at}`]: from, [`new-${at}`]: to }).flatMap(([name, version]) =>
      version ? { name, version, stats } : [],
    ),
  );
  const contents = await git.readBlobs(staged.map(({ version }) => version.id));
  signal?.throwIfAborted();
  const isOvertaken = ({ path, from, stats }: Step): boolean => {
    const now = lookWithin(root, path);
    return from ? !now || !stats || stampOf(now) !== stampOf(stats) : isFileOrLink(now);
  };
  // Nothing waits from here on, so nothing else in this process can come between.
  if (lookAt(root, STAGE)) throw new Error(`${join(root, STAGE)} is in the way. Move it, and try again.`);
  let hasBegun = false;
  try {
    writePrivateFile(journalIn(folder), JSON.stringify({ ...journal, steps: [] }));
    mkdirSync(join(root, STAGE), { mode: 0o700 });
    writeFileSync(join(root, STAGE, "changes.json"), JSON.stringify({ ...changes, root }));
    writeFileSync(join(root, ADVICE), `${howToFinish(journal)}\n`);
    for (const [at, { name, version, stats }] of staged.entries())
      stage(join(root, STAGE, name), version, contents[at] as Buffer, stats);
    writePrivateFile(
      journalIn(folder),
      JSON.stringify({ ...journal, steps: steps.map(({ stats: _, ...step }) => step) }),
    );
    const overtaken = steps.filter(isOvertaken).map(({ path }) => path);
    if (overtaken.length > 0) throw conflict(overtaken, direction);
    hasBegun = true;
    for (const [at, { path, to }] of steps.entries()) {
      if (to) put(root, path, `new-${at}`);
      else remove(root, path);
    }
  } catch (error) {
    try {
      rollBack(hasBegun ? journal : { ...journal, steps: [] });
    } catch {
      throw new Error(`${messageOf(error)}. ${howToFinish(journal)}`);
    }
    removeAt(folder, "journal.json");
    throw error;
  }
  // The files are changed, so nothing fails now. What is left of these goes at the next apply.
  orNothing(() => {
    clearStage(root);
    removeAt(folder, "journal.json");
  });
}
