import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { orNothing } from "./timing.ts";

/** Whether `path` is `parent` or lies under it, by name alone: resolve links first. */
export function isInside(parent: string, path: string): boolean {
  const way = relative(parent, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

export const realPath = (path: string): string | undefined =>
  existsSync(path) ? orNothing(() => realpathSync.native(path)) : undefined;

/** The real path of what may not exist yet. */
export function realPathToBe(path: string): string {
  return realPath(path) ?? join(realPathToBe(dirname(path)), basename(path));
}

/** `folder`, then each folder above it. */
export function ancestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestors(parent)];
}

/** The top of the git checkout that holds `cwd`. */
export function gitRoot(cwd: string): string | undefined {
  return ancestors(cwd).find((folder) => existsSync(join(folder, ".git")));
}

/** The top of the git checkout, or `cwd` itself outside one. */
export function checkoutRoot(cwd: string): string {
  return gitRoot(cwd) ?? cwd;
}

export const XDG_FOLDERS = {
  XDG_CONFIG_HOME: "~/.config/",
  XDG_DATA_HOME: "~/.local/share/",
  XDG_STATE_HOME: "~/.local/state/",
  XDG_CACHE_HOME: "~/.cache/",
};

/** Fills in a leading `~`. With an environment, the XDG folders are where its variables put them. */
export function expandHome(path: string, env: NodeJS.ProcessEnv = {}): string {
  for (const [variable, usual] of Object.entries(XDG_FOLDERS)) {
    const named = env[variable];
    if (named && isAbsolute(named) && path.startsWith(usual)) return join(named, path.slice(usual.length));
  }
  return path === "~" || path.startsWith("~/") ? join(env.HOME || homedir(), path.slice(1)) : path;
}

export const configDir = (): string => expandHome("~/.config/reins", process.env);
export const stateDir = (env: NodeJS.ProcessEnv = process.env): string => expandHome("~/.local/state/reins", env);
export const cacheDir = (): string => expandHome("~/.cache/reins", process.env);

export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve("agent-reins/package.json")), path);
}
