import { lstatSync, readlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ancestors, isInside, realPath } from "../util/paths.ts";

/** What a process may touch. Where paths nest, the inner one decides. All but `readable` are real paths that exist. */
export interface Confinement {
  /** All that can be read besides `writable`, by these names and their real ones. Absent: everything. */
  readable?: string[];
  writable: string[];
  /** Paths within `writable` that cannot be changed. */
  readOnly: string[];
  /** Paths that read as empty. */
  hidden: string[];
  /** Folders that take new files, which the real folder never sees. What they hold already cannot be changed. */
  layered?: string[];
  /** Whether it has no network but loopback. */
  isOffline?: boolean;
}

export interface PathRule {
  path: string;
  access: "read" | "layer" | "write" | "guard" | "hide";
}

export const existing = (paths: string[]): string[] => [...new Set(paths.flatMap((path) => realPath(path) ?? []))];

export const isWithin = (parents: string[], path: string): boolean => parents.some((parent) => isInside(parent, path));

export const outermost = (paths: string[]): string[] =>
  paths.filter((path) => !paths.some((other) => other !== path && isInside(other, path)));

export const emptyContent = (path: string): string => (/\.jsonc?$/.test(path) ? "{}" : "");

/** The rules that change anything, outermost first. */
export function rulesOf({ readable = [], layered = [], writable, readOnly, hidden }: Confinement): PathRule[] {
  const lists = { read: existing(readable), layer: layered, write: writable, guard: readOnly, hide: hidden };
  const all = Object.entries(lists).flatMap(([access, paths]) => paths.map((path) => ({ path, access }) as PathRule));
  const rules: PathRule[] = [];
  for (const rule of all.sort((a, b) => a.path.length - b.path.length)) {
    const around = rules.findLast(({ path }) => isInside(path, rule.path))?.access;
    const isMoot = {
      read: around !== undefined && around !== "hide" && around !== "layer",
      layer: around === "write",
      write: false,
      guard: around !== "write",
      hide: around === "hide",
    }[rule.access];
    if (!isMoot) rules.push(rule);
  }
  return rules;
}

const MOST_LINKS = 16;

/** Each symbolic link that the system follows to reach `path`, by its real place, and its target. */
export function linksOnTheWay(path: string, depth = 0): [link: string, target: string][] {
  if (depth > MOST_LINKS || (realPath(path) ?? path) === path) return [];
  return ancestors(path)
    .filter((step) => lstatSync(step).isSymbolicLink())
    .flatMap((step) => {
      const [folder, target] = [realPath(dirname(step)) as string, readlinkSync(step)];
      const link = join(folder, step.slice(dirname(step).length));
      return [[link, target], ...linksOnTheWay(resolve(folder, target), depth + 1)];
    });
}
