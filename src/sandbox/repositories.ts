import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import { tinyglobby } from "#libraries";
import { isPlainFile, realPath } from "../util/paths.ts";
import { statOf } from "../util/programs.ts";
import { readBytes } from "../util/text.ts";
import { existing, isWithin, outermost } from "./confinement.ts";

/** The path that a small file of git's names, from `base`. */
function pathIn(file: string, pattern: RegExp, base: string): string | undefined {
  const isSmall = isPlainFile(file) && Number(statOf(file)?.size) < 65_536;
  const named = isSmall && pattern.exec(readFileSync(file, "utf8"))?.[1]?.trim();
  return named ? realPath(resolve(base, named)) : undefined;
}

const gitDirOf = (dotGit: string): string | undefined => pathIn(dotGit, /^gitdir: (.+)/, join(dotGit, ".."));

/** The folders outside a linked worktree or a submodule that git needs. A checkout could name any, so they must name it too. */
export function linkedGitDirs(root: string): string[] {
  const gitDir = gitDirOf(join(root, ".git"));
  if (!gitDir) return [];
  if (pathIn(join(gitDir, "config"), /^\s*worktree = (.+)/m, gitDir) === root) return [gitDir];
  const common = pathIn(join(gitDir, "commondir"), /(.+)/, gitDir);
  const isWorktree = pathIn(join(gitDir, "gitdir"), /(.+)/, gitDir) === join(root, ".git");
  return isWorktree &&
    common === resolve(gitDir, "../..") &&
    gitDir.startsWith(join(common, "worktrees")) &&
    !isWithin([root], gitDir)
    ? [common]
    : [];
}

async function findDotGits(cwd: string): Promise<string[]> {
  const { glob } = tinyglobby();
  const found = await glob("**/.git", {
    ...{ cwd, absolute: true, dot: true, onlyFiles: false, expandDirectories: false, followSymbolicLinks: false },
    ignore: ["**/.git/*/**", "**/node_modules/**"],
  });
  // One that is a link is left out of a search that follows none.
  return [...new Set([join(cwd, ".git"), ...found.map((path) => resolve(path))])].filter(existsSync).sort();
}

/** Every `.git` under `cwd`, and the folders under it that they name. */
export async function gitPathsIn(cwd: string): Promise<string[]> {
  const dotGits = await findDotGits(cwd);
  const named = dotGits.flatMap((dotGit) => gitDirOf(dotGit) ?? []);
  const common = named.flatMap((gitDir) => pathIn(join(gitDir, "commondir"), /(.+)/, gitDir) ?? []);
  return outermost(existing([...dotGits, ...named, ...common]).filter((path) => path !== cwd && isWithin([cwd], path)));
}

/** What `git init` and `git clone` write. None of it makes git run anything. */
const PLAIN_SETTING =
  /^\s*(|\[(core|user|extensions|(remote|branch) "[\w./-]+")\]|(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|objectformat|refstorage|fetch|remote|merge|name|email) = [^\\]*|url = (?!.*::)[^\\]*)$/i;

function canRunCode(dotGit: string, known: string[]): boolean {
  if (isPlainFile(dotGit)) return !isWithin(known, gitDirOf(dotGit) ?? dotGit);
  try {
    const hooks = existsSync(join(dotGit, "hooks")) ? readdirSync(join(dotGit, "hooks")) : [];
    const config = join(dotGit, "config");
    const settings = existsSync(config) ? Buffer.from(readBytes(config, 65_536)).toString().split("\n") : [];
    const borrows = existsSync(join(dotGit, "commondir"));
    return (
      borrows || hooks.some((name) => !name.endsWith(".sample")) || !settings.every((line) => PLAIN_SETTING.test(line))
    );
  } catch {
    return true;
  }
}

/**
 * No sandbox can forbid a name that does not exist yet. So this notes the repositories under `cwd`, and returns a function
 * that renames each `.git` which has appeared since and would make the user's git run something. That gives the new paths.
 */
export function watchRepositories(cwd: string, known: string[]): () => Promise<string[]> {
  const numberOf = (path: string): bigint | undefined => statOf(path)?.ino;
  const numbers = new Set(known.map(numberOf));
  return async () => {
    const fresh = (await findDotGits(cwd)).filter((path) => !numbers.has(numberOf(path)) && !isWithin(known, path));
    const planted = fresh.filter((path) => isWithin([cwd], realPath(path) ?? path) && canRunCode(path, known));
    return outermost(planted).map((path) => {
      const harmless = `${path}.disarmed-${Date.now()}`;
      renameSync(path, harmless);
      return harmless;
    });
  };
}
