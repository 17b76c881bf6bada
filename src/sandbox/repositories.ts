import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import { tinyglobby } from "#libraries";
import { isPlainFile, statOf } from "../util/files.ts";
import { realPath } from "../util/paths.ts";
import { readBytes } from "../util/text.ts";
import { existing, isWithin, outermost } from "./confinement.ts";

/** The path that a small file of git's names, from `base`. */
function pathIn(file: string, pattern: RegExp, base: string): string | undefined {
  const isSmall = isPlainFile(file) && Number(statOf(file)?.size) < 65_536;
  const named = isSmall && pattern.exec(readFileSync(file, "utf8"))?.[1]?.trim();
  return named ? realPath(resolve(base, named)) : undefined;
}

const gitDirOf = (dotGit: string): string | undefined => pathIn(dotGit, /^gitdir: (.+)/, join(dotGit, ".."));

export interface GitFolders {
  /** It holds the index and HEAD. */
  own: string;
  /** It holds the objects, the refs and the settings. */
  common: string;
}

/** The git folders of the repository at `root`. A checkout could name any, so those outside it must name it too. */
export function gitFoldersOf(root: string): GitFolders | undefined {
  const dotGit = join(root, ".git");
  if (realPath(dotGit) === dotGit && statOf(dotGit)?.isDirectory()) return { own: dotGit, common: dotGit };
  const own = gitDirOf(dotGit);
  if (!own) return undefined;
  if (pathIn(join(own, "config"), /^\s*worktree = (.+)/m, own) === root) return { own, common: own };
  const common = pathIn(join(own, "commondir"), /(.+)/, own);
  const isWorktree = pathIn(join(own, "gitdir"), /(.+)/, own) === dotGit && common === resolve(own, "../..");
  return isWorktree && own.startsWith(join(common, "worktrees")) && !isWithin([root], own)
    ? { own, common }
    : undefined;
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
 * that renames each `.git` which has appeared since and would make the user's git run something. That gives a notice for each.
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
      return `A new .git would have made git run a command, so it was renamed to ${harmless}.`;
    });
  };
}
