import { cpSync, existsSync, lstatSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gitFoldersOf } from "../sandbox/repositories.ts";
import { storedText } from "../util/files.ts";
import { isInside, realPath } from "../util/paths.ts";
import type { Trees } from "./adapt.ts";
import { type BytePath, childOf, lookAt, namesIn, removeAt, toText } from "./byte-paths.ts";
import { makeGitFolder } from "./private-git.ts";
import { copyIndex } from "./repository-record.ts";

/** The copy's files have the sizes and times that the index holds, but not its inodes. */
const OWN_SETTINGS = "\n[core]\n\tbare = false\n\tcheckStat = minimal\n\ttrustctime = false\n\tfsmonitor = false\n";

const textOf = (path: string): string => storedText(path, "latin1");

/**
 * Gives a repository of the copy a git folder with the original's refs and index, and none of its stash, hooks and
 * worktrees. It reads the original's objects where they are. Returns the folder that holds them.
 */
export function borrowGit({ original, copy }: Trees, folder: BytePath): string | undefined {
  const folders = gitFoldersOf(resolve(original, toText(folder)));
  const dotGit = childOf(folder, ".git");
  const dir = join(copy, toText(dotGit));
  const config =
    textOf(folders ? join(folders.common, "config") : "").replace(
      /^\s*(worktree|bare|checkStat|trustctime|fsmonitor)\s*=.*$/gim,
      "",
    ) + OWN_SETTINGS;
  // The folder itself stays, since a sandbox that is still running has it mounted. New settings would cost a warm process.
  const staying = lookAt(dir, "config")?.isFile() && textOf(join(dir, "config")) === config ? "config" : undefined;
  if (!lookAt(copy, dotGit)?.isDirectory()) removeAt(copy, dotGit);
  else for (const name of namesIn(dir, "")) if (name !== staying) removeAt(dir, name);

  const named = folders && realPath(join(folders.common, "objects"));
  const objects = named && isInside(folders.common, named) ? named : undefined;
  makeGitFolder(dir, objects ? [objects] : []);
  if (!staying) writeFileSync(join(dir, "config"), config, "latin1");
  if (!folders || !objects) return undefined;
  const filter = (path: string): boolean =>
    !/(refs\/stash|\.lock)$/.test(path) && existsSync(path) && !lstatSync(path).isSymbolicLink();
  const parts = ["refs", "reftable", "shallow", "info"].map((name) => [folders.common, name] as const);
  for (const [from, name] of [...parts, [folders.own, "HEAD"] as const])
    cpSync(join(from, name), join(dir, name), { recursive: true, filter });
  writeFileSync(
    join(dir, "packed-refs"),
    textOf(join(folders.common, "packed-refs")).replace(/^\w+ refs\/stash\n/m, ""),
    "latin1",
  );
  copyIndex(folders.own, dir);
  return objects;
}
