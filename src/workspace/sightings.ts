import { readFileSync, readlinkSync, type Stats } from "node:fs";
import { MiB } from "../util/text.ts";
import { breather, orNothing } from "../util/timing.ts";
import { type BytePath, isSettled, lookAt, parentOf, stampOf, under } from "./byte-paths.ts";
import type { PrivateGit, Version } from "./private-git.ts";

/** A file as it was seen, or that it was missing. It is the same for as long as its `stamp` is. */
export interface Sighting {
  version?: Version;
  stamp?: string;
}

export type Sightings = Map<BytePath, Sighting>;

/** A larger file, and the largest of a look that would store more, is known only by its size and times. */
export const LARGEST_FILE: number = 64 * MiB;
export const MOST_AT_ONCE: number = 256 * MiB;

export const isSame = (a?: Version, b?: Version): boolean => a?.id === b?.id && a?.mode === b?.mode;

/** Whether its content is at hand. */
export const isStored = (version?: Version): boolean => !version?.id.startsWith("?");

export const isFileOrLink = (stats?: Stats): stats is Stats => Boolean(stats?.isFile() || stats?.isSymbolicLink());

export function modeOf(stats: Stats): string {
  if (stats.isSymbolicLink()) return "120000";
  return stats.mode & 0o100 ? "100755" : "100644";
}

/** A file's bytes or where a link leads, if it can be read. */
export function contentOf(root: string, path: BytePath, stats: Stats): Buffer | undefined {
  const place = under(root, path);
  return orNothing(() => (stats.isSymbolicLink() ? readlinkSync(place, "buffer") : readFileSync(place)));
}

/** Looks at each path, and stores in `git` what is not as it was seen `earlier`. */
export async function sight(
  git: PrivateGit,
  root: string,
  paths: Iterable<BytePath>,
  earlier?: Sightings,
): Promise<Sightings> {
  const breathe = breather();
  const folders = new Map([["", true]]);
  const isRealFolder = (path: BytePath): boolean => {
    if (!folders.has(path))
      folders.set(path, isRealFolder(parentOf(path)) && Boolean(lookAt(root, path)?.isDirectory()));
    return folders.get(path) as boolean;
  };
  const sightings: Sightings = new Map();
  const unread: [BytePath, Stats][] = [];
  for (const path of new Set(paths)) {
    const stats = isRealFolder(parentOf(path)) ? lookAt(root, path) : undefined;
    const known = earlier?.get(path);
    if (!isFileOrLink(stats)) sightings.set(path, {});
    else if (known?.stamp === stampOf(stats)) sightings.set(path, known);
    else unread.push([path, stats]);
    await breathe();
  }
  let room = MOST_AT_ONCE;
  for (const [path, stats] of unread.sort(([, a], [, b]) => a.size - b.size)) {
    room -= stats.size;
    const stamp = stampOf(stats);
    const isFinal = isSettled(stats);
    const content = room >= 0 && stats.size <= LARGEST_FILE ? contentOf(root, path, stats) : undefined;
    const version = { mode: modeOf(stats), id: content ? git.writeBlob(content) : `?${stamp}` };
    sightings.set(path, isFinal || !content ? { version, stamp } : { version });
    await breathe();
  }
  return sightings;
}
