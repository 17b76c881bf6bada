import { readdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Launch } from "../launch/launch.ts";
import { expandText } from "../rules/template.ts";
import { gitFoldersOf } from "../sandbox/repositories.ts";
import { memory } from "../util/cache.ts";
import { fileIdentity, identityOf, statOf } from "../util/files.ts";
import { gitOutput } from "../util/git.ts";
import { ancestors, expandHome, gitRoot } from "../util/paths.ts";
import type { Installation } from "../vendor/installation.ts";
import { importsOf } from "../vendor/instructions.ts";

/** Past this many files a look would cost more than it saves, and nothing counts as fresh. */
const MOST_FILES = 2000;

const UNKNOWN = "\0unknown";

const unknown = (): string => `${UNKNOWN} ${Math.random()}`;

/** Whether a stamp can ever equal another. */
export const isKnown = (stamp: string): boolean => !stamp.includes(UNKNOWN);

const knownImports = memory<string[]>(MOST_FILES);

/** A value that changes when any of these paths does, or the day, which vendors put into their prompts. */
export function filesStamp({ cwd, home, env, command }: Installation, names: string[]): string {
  const folders = ancestors(cwd);
  const paths = new Set(
    names
      .map((name) => expandHome(expandText(name, { home: home?.path ?? env.HOME, cwd }), env))
      .flatMap((name) => (isAbsolute(name) ? name : folders.map((folder) => join(folder, name)))),
  );
  const stamps = [new Date().toDateString(), fileIdentity(command)];
  try {
    for (const path of paths) {
      const found = statOf(path);
      if (!found) continue;
      const identity = identityOf(found);
      const isFolder = found.isDirectory();
      stamps.push(path, isFolder ? "" : identity);
      if (isFolder) for (const name of readdirSync(path)) paths.add(join(path, name));
      // Reading a link to a pipe or a terminal would never end.
      else if (found.isFile() && /\.md$/i.test(path))
        for (const imported of knownImports(path, identity, () => importsOf(path))) paths.add(imported);
      if (paths.size > MOST_FILES) return unknown();
    }
  } catch {
    return unknown();
  }
  return stamps.join("\n");
}

/** A value that changes with the names under `cwd`, down to `depth`, and with the ignore files among them. */
function listingStamp(cwd: string, depth: number, unlisted: string[]): string {
  const names: string[] = [];
  const list = (folder: string, level: number): void => {
    for (const entry of level < depth && names.length <= MOST_FILES
      ? readdirSync(folder, { withFileTypes: true })
      : []) {
      const path = join(folder, entry.name);
      names.push(/^\.\w*ignore$/.test(entry.name) ? `${path} ${fileIdentity(path)}` : path);
      if (entry.isDirectory() && !unlisted.includes(entry.name)) list(path, level + 1);
    }
  };
  try {
    list(cwd, 0);
  } catch {
    return unknown();
  }
  return names.length > MOST_FILES ? unknown() : names.join("\n");
}

/** A value that changes with the branch, the commit or the status. */
async function gitStamp(cwd: string): Promise<string> {
  if (!gitRoot(cwd)) return "";
  return String(await gitOutput(cwd, ["status", "--porcelain=v2", "--branch"]).catch(unknown));
}

/** A process may remember the branch and the remote's default one, and notice a change only later. */
function branchStamp(cwd: string): string {
  const root = gitRoot(cwd);
  if (!root) return "";
  const { own, common } = gitFoldersOf(root) ?? {};
  if (!own || !common) return unknown();
  return [join(own, "HEAD"), join(common, "config"), join(common, "refs/remotes/origin/HEAD")].map(fileIdentity).join();
}

/** A value that changes with the files that the vendor reads as it starts and opens a conversation. */
export function startStamp({ installation, section }: Launch): string {
  const { process = [], conversation = [], git } = section.warm ?? {};
  return filesStamp(installation, [...process, ...conversation]) + (git ? branchStamp(installation.cwd) : "");
}

/** The same, with all else that it reads then. */
export async function contextStamp(launch: Launch): Promise<string> {
  const { git, listing = 0, unlisted = [] } = launch.section.warm ?? {};
  const { cwd } = launch.installation;
  const status = git ? gitStamp(cwd) : "";
  return startStamp(launch) + listingStamp(cwd, listing, [".git", ...unlisted]) + (await status);
}

/** Changes when a folder is replaced. A process that works in the old one would write where nobody looks. */
export function folderIdentity(path: string): string {
  const found = statOf(path);
  // A folder's number is not given to another while a process works in it.
  return `${found?.dev}:${found?.ino}`;
}
