import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, ReinsError } from "../errors.ts";
import { claim, handOver, holderOf, removeClaimed } from "../process/claim.ts";
import { makeScratch, removeScratch } from "../process/owner.ts";
import { gitFoldersOf } from "../sandbox/repositories.ts";
import type { Changes } from "../types.ts";
import { pathsIn } from "../util/files.ts";
import { gitProgram } from "../util/git.ts";
import { digest } from "../util/objects.ts";
import { stateDir } from "../util/paths.ts";
import { type Direction, merge } from "./merge.ts";
import { PrivateGit } from "./private-git.ts";
import { howToFinish, isUnfinished, journalIn, readJournal, rollBack, swap } from "./swap.ts";

const ASK_EVERY_MS = 20;

const journals = (): string => join(stateDir(), "applying");

/** What to do about each apply whose host was killed. */
export function unfinishedApplies(): string[] {
  const left = pathsIn(journals()).flatMap((folder) => (holderOf(folder) === "run" ? [] : (readJournal(folder) ?? [])));
  return left.filter(isUnfinished).map(howToFinish);
}

/** All or nothing, and one at a time for each checkout. One that was cut off there is taken back first. */
export async function applyChanges(
  changes: Changes,
  root: string,
  direction: Direction,
  signal?: AbortSignal,
): Promise<void> {
  if (changes.incomplete) {
    const kept = changes.copy ? ` The work is in ${changes.copy}.` : "";
    throw new ReinsError(
      "invalid-option",
      `Cannot ${direction} changes that have no patch. ${changes.incomplete}${kept}`,
    );
  }
  if (!changes.patch) return;
  const program = gitProgram(root);
  const folder = join(journals(), digest(root).slice(0, 24));
  while (!claim(folder, "run")) await sleep(ASK_EVERY_MS, undefined, { signal });
  let dir: string | undefined;
  try {
    const cutOff = readJournal(folder);
    dir = makeScratch();
    if (cutOff) rollBack(cutOff);
    rmSync(journalIn(folder), { force: true });
    const common = gitFoldersOf(root)?.common;
    const format = /\nindex \w{64}\./.test(changes.patch) ? "sha256" : "sha1";
    const git = new PrivateGit(program, dir, format).create(common ? [join(common, "objects")] : []);
    const steps = await merge(git, root, changes, direction);
    await swap(git, { version: 1, root, direction, format, steps }, changes, folder, signal);
  } catch (error) {
    if (ReinsError.isInstance(error) || signal?.aborted || existsSync(journalIn(folder))) throw error;
    throw new Error(`Cannot ${direction} the changes, and no file was changed: ${messageOf(error).trim()}`, {
      cause: error,
    });
  } finally {
    if (dir) removeScratch(dir);
    if (existsSync(journalIn(folder))) handOver(folder, "nobody");
    else removeClaimed(folder);
  }
}
