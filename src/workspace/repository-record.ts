import { copyFileSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join, resolve } from "node:path";
import { gitFoldersOf } from "../sandbox/repositories.ts";
import { isPlainFile } from "../util/files.ts";
import { runGit, usersEnv } from "../util/git.ts";
import { mapValues } from "../util/objects.ts";
import { expandHome } from "../util/paths.ts";
import { type BytePath, toText } from "./byte-paths.ts";
import { type HashFormat, PrivateGit } from "./private-git.ts";

/** How a repository stood when a run began. Its index and exclude rules are copied into `dir`. */
export interface RepositoryRecord {
  /** Its folder in the checkout with a slash at the end, or nothing for the top. */
  prefix: BytePath;
  dir: string;
  format: HashFormat;
  /** The user's settings that decide which files count, and what a change is. */
  settings: Record<string, string>;
  /** The user's own object folder and index, where it has them. */
  objects?: string;
  index?: { path: string; changedAt: number };
}

const SETTINGS =
  "^(core\\.(excludesfile|attributesfile|filemode|ignorecase|precomposeunicode|autocrlf)|extensions\\.objectformat)$";
const USUAL = { "core.excludesfile": "~/.config/git/ignore", "core.attributesfile": "~/.config/git/attributes" };

/** `git config` runs nothing that the settings name. It fails where none of these is set. */
async function settingsOf(program: string, gitDir: string): Promise<Record<string, string>> {
  const call = { cwd: "/", env: { ...usersEnv(), GIT_DIR: gitDir } };
  const found = await runGit(program, ["config", "-z", "--get-regexp", SETTINGS], call).catch(() => "");
  const settings: Record<string, string> = { ...USUAL };
  for (const [, name = "", value = "true"] of String(found).matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g))
    settings[name] = value;
  return mapValues(settings, (value) => expandHome(value, process.env));
}

/** With its time, by which git knows the files that changed just as it was written. */
export function copyIndex(from: string, to: string): void {
  for (const name of readdirSync(from).filter((each) => /^(index$|sharedindex\.)/.test(each))) {
    const { atime, mtime } = statSync(join(from, name));
    copyFileSync(join(from, name), join(to, name));
    utimesSync(join(to, name), atime, mtime);
  }
}

/** A folder that is no repository counts as one in which nothing is tracked. */
export async function recordRepository(
  program: string,
  root: string,
  prefix: BytePath,
  dir: string,
): Promise<RepositoryRecord> {
  const folders = gitFoldersOf(resolve(root, toText(prefix)));
  const { "extensions.objectformat": named, ...settings } = await settingsOf(program, folders?.common ?? dir);
  const format = named === "sha256" ? named : "sha1";
  const objects = folders && join(folders.common, "objects");
  new PrivateGit(program, dir, format).create(objects ? [objects] : []);
  if (!folders) return { prefix, dir, format, settings };
  copyIndex(folders.own, dir);
  const excludes = join(folders.common, "info/exclude");
  if (isPlainFile(excludes)) copyFileSync(excludes, join(dir, "info/exclude"));
  const path = join(folders.own, "index");
  const changedAt = statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  return { prefix, dir, format, settings, objects, index: { path, changedAt } };
}
