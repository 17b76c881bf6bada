import type { Stats } from "node:fs";
import { inflateSync } from "node:zlib";
import { ReinsError } from "../errors.ts";
import type { Changes } from "../types.ts";
import { ignore } from "../util/timing.ts";
import { type BytePath, childOf, foldersAbove, lookAt, lookWithin, namesIn, toBytePath, toText } from "./byte-paths.ts";
import { sectionsOf } from "./patch.ts";
import { isCheckoutPath, type PrivateGit, splitAtNul, type Version } from "./private-git.ts";
import { isSame, isStored, LARGEST_FILE, sight } from "./sightings.ts";

export type Direction = "apply" | "revert";

/** One file to write or to remove. */
export interface Step {
  path: BytePath;
  from?: Version;
  to?: Version;
  /** The file as it was read. */
  stats?: Stats;
}

const MOST_NAMED = 20;

export function conflict(paths: BytePath[], direction: Direction): ReinsError {
  const files = [...new Set(paths)].map(toText);
  const named =
    files.slice(0, MOST_NAMED).join(", ") + (files.length > MOST_NAMED ? ` and ${files.length - MOST_NAMED} more` : "");
  const message = `Cannot ${direction} the changes: they conflict with what is now in ${named}. No file was changed. Put those files back as they were, or merge the patch by hand.`;
  return Object.assign(new ReinsError("conflict", message), { files });
}

/** Git names a renamed file only by its new name, so it is asked in both directions. */
async function pathsIn(git: PrivateGit, input: Buffer): Promise<BytePath[]> {
  const lists = await Promise.all(
    [[], ["--reverse"]].map((flags) => git.run(["apply", "--numstat", "-z", ...flags], { input })),
  ).catch((error) => {
    throw new ReinsError("invalid-option", `The changes hold no valid patch: ${String(error.stderr).trim()}`);
  });
  const paths = lists.flatMap(splitAtNul).map((line) => line.replace(/^[\d-]+\t[\d-]+\t/, ""));
  const stray = paths.find((path) => !isCheckoutPath(path));
  if (stray !== undefined)
    throw new ReinsError("invalid-option", `The patch names ${toText(stray)}, which is no file of a checkout.`);
  return [...new Set(paths)];
}

/** To undo is to merge from the files as the patch left them, which it can make again from the files as they were. */
async function remakeResults(git: PrivateGit, patch: string): Promise<void> {
  const edited = sectionsOf(patch).filter((section) => /\nindex (?!0{40})\w+\.\.(?!0{40})[^\n]*\n--- /.test(section));
  const input = Buffer.from(edited.join(""));
  await git.run(["apply", "--build-fake-ancestor=ancestor"], { input });
  await git.run(["apply", "--cached"], { input, index: "ancestor" });
}

/** Whether something that stays is in the way of a new file: a file or link above it, or a folder in its place. */
function isBlocked(root: string, path: BytePath, removed: Set<BytePath>): boolean {
  const stays = (each: BytePath): boolean =>
    lookAt(root, each)?.isDirectory()
      ? namesIn(root, each).some((name) => stays(childOf(each, name)))
      : !removed.has(each);
  const obstacle = [...foldersAbove(path), path].find(
    (each) => each === path || !lookAt(root, each)?.isDirectory(),
  ) as BytePath;
  return Boolean(lookAt(root, obstacle)) && stays(obstacle);
}

/** What must be done to the files in `root`, merged with whatever has become of them. It changes none. */
export async function merge(
  git: PrivateGit,
  root: string,
  { patch, files = [], bases = [] }: Changes,
  direction: Direction,
): Promise<Step[]> {
  const input = Buffer.from(patch);
  const paths = await pathsIn(git, input);
  const stats = new Map(paths.map((path) => [path, lookWithin(root, path)]));
  const now = await sight(git, root, paths);
  const unread = paths.filter((path) => !isStored(now.get(path)?.version));
  if (unread.length > 0) throw conflict(unread, direction);
  for (const base of bases) git.writeBlob(inflateSync(Buffer.from(base, "base64"), { maxOutputLength: LARGEST_FILE }));
  // Where a file's earlier content is not to be had, git goes by the lines around each change.
  if (direction === "revert") await remakeResults(git, patch).catch(ignore);
  await git.writeIndex(
    "merged",
    paths.map((path) => [path, now.get(path)?.version]),
  );

  const flags = ["--cached", "--3way", "--whitespace=nowarn", ...(direction === "revert" ? ["--reverse"] : [])];
  await git.run(["apply", ...flags], { input, index: "merged" }).catch((error) => {
    const faults = (error.stderr as Buffer).toString("latin1").replace(/^Applied patch to .* cleanly\.$/gm, "");
    const named = paths.filter((path) => faults.includes(` ${path}:`) || faults.includes(`'${path}'`));
    // Of a rename, git names one side.
    const renames = files.flatMap(({ from, path }) => (from ? [[from, path].map(toBytePath)] : []));
    named.push(...renames.filter((pair) => pair.some((path) => named.includes(path))).flat());
    throw named.length > 0 && !/No space left|quota/.test(faults) ? conflict(named, direction) : error;
  });
  const lines = splitAtNul(await git.run(["ls-files", "-z", "--stage"], { index: "merged" }));
  const merged = new Map(
    lines.map((line) => {
      const [, mode = "", id = "", path = ""] = /^(\d+) (\w+) \d\t(.*)$/s.exec(line) ?? [];
      return [path, { mode, id }];
    }),
  );
  const steps = paths
    .map((path) => ({ path, from: now.get(path)?.version, to: merged.get(path), stats: stats.get(path) }))
    .filter(({ from, to }) => !isSame(from, to));
  const removed = new Set(steps.flatMap(({ path, to }) => (to ? [] : path)));
  const blocked = steps.flatMap(({ path, from }) => (!from && isBlocked(root, path, removed) ? path : []));
  if (blocked.length > 0) throw conflict(blocked, direction);
  // Removals come first, since a new folder may take a file's name.
  return steps.sort((a, b) => Number(Boolean(a.to)) - Number(Boolean(b.to)));
}
