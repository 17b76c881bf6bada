import { readdirSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import { storedJson } from "./files.ts";
import { cacheDir, isInside, realPath } from "./paths.ts";

/** What a slot of the pool says of its copy. */
export interface About {
  /** The checkout that it is a copy of. */
  original: string;
  /** The object folders from which its git reads the history. */
  borrowed: string[];
  bytes: number;
  usedAt: number;
}

export const copiesDir = (): string => join(cacheDir(), "copies");
export const aboutFile = (slot: string): string => join(slot, "about.json");

/** Under the original's name, which tools take for the project's. */
export const copyIn = (slot: string, original: string): string => join(slot, "work", basename(original));

export function slots(): string[] {
  const pool = realPath(copiesDir());
  return pool ? readdirSync(pool).flatMap((name) => (name.startsWith(".") ? [] : join(pool, name))) : [];
}

export const aboutOf = (slot: string): About | undefined => storedJson(aboutFile(slot));

/** The copy that `cwd` lies in, if it does. */
export function copyAround(cwd: string): About | undefined {
  const pool = cwd.includes(`${sep}work${sep}`) && realPath(copiesDir());
  return pool && isInside(pool, cwd) ? aboutOf(join(pool, relative(pool, cwd).split(sep)[0] as string)) : undefined;
}

/** Where `cwd` is, or was, in each copy of its checkout. */
export function placesInCopies(cwd: string): string[] {
  return slots().flatMap((slot) => {
    const original = aboutOf(slot)?.original;
    return original && isInside(original, cwd) ? join(copyIn(slot, original), relative(original, cwd)) : [];
  });
}
