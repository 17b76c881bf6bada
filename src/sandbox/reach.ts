import { readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { ReinsError } from "../errors.ts";
import type { LaunchInputs } from "../launch/scope.ts";
import type { AgentOptions, Permission } from "../types.ts";
import { copyAround } from "../util/copies.ts";
import { cacheDir, configDir, expandHome, gitRoot, realPath, stateDir, XDG_FOLDERS } from "../util/paths.ts";
import type { Installation } from "../vendor/installation.ts";
import { existing, isWithin, outermost } from "./confinement.ts";
import type { Denied } from "./denied.ts";
import { gitFoldersOf, gitPathsIn } from "./repositories.ts";
import { homesOf, installationOf, isCrowded, SYSTEM_PATHS, SYSTEM_SECRETS, toolchainPaths } from "./toolchains.ts";

/** What an agent may read below `full`, the system and toolchains aside. */
export interface Reach {
  /** The checkout, and what the caller has named. */
  readable: string[];
  /** What the caller has named outside `cwd`, as real paths. */
  allowRead: string[];
  /** What is private though it lies within `readable`. */
  unreadable: string[];
  /** The part of that which `policy.denyRead` names. */
  denied?: Denied;
  /** Every repository under `cwd`. The search is made at the first call. */
  gitPaths(): Promise<string[]>;
}

/** What Reins trusts without asking. */
export const ownFolders = (): string[] => [configDir(), cacheDir(), stateDir()];

function namedPaths({ policy }: AgentOptions, cwd: string): string[] {
  return (policy?.allowRead ?? []).map((name) => {
    const path = resolve(cwd, expandHome(name));
    if (realPath(path)) return path;
    throw new ReinsError("invalid-option", `policy.allowRead names ${path}, which does not exist.`);
  });
}

/** Logins and keys are kept in a home's hidden entries, whichever program they belong to. */
function privateEntries(home: string): string[] {
  return readdirSync(home)
    .filter((name) => name.startsWith(".") || name === "Library" || name === "AppData")
    .map((name) => join(home, name));
}

/** The top of the git checkout that holds `cwd`. A repository of dotfiles does not make the whole home one. */
export function checkoutOf(cwd: string, env: NodeJS.ProcessEnv): string | undefined {
  const root = gitRoot(cwd);
  return root && !isCrowded(root, env) ? root : undefined;
}

export async function reachOf({ cwd, env }: Pick<Installation, "cwd" | "env">, options: AgentOptions): Promise<Reach> {
  const root = checkoutOf(cwd, env);
  const history = root ? [gitFoldersOf(root)?.common ?? [], copyAround(cwd)?.borrowed ?? []].flat() : [];
  const checkout = root ? [root, ...history.filter((folder) => !isWithin([root], folder))] : [cwd];
  const named = namedPaths(options, cwd);
  const areas = existing([...checkout, ...named]);
  const secrets = [
    ...homesOf(env).flatMap((home) => (isWithin(areas, home) ? privateEntries(home) : [])),
    ...(areas.some((area) => isCrowded(area, env)) ? Object.keys(XDG_FOLDERS).flatMap((name) => env[name] ?? []) : []),
    // Other runs have their folders there.
    tmpdir(),
    stateDir(),
  ];
  const patterns = options.policy?.denyRead ?? [];
  const denied =
    patterns.length > 0
      ? await (await import("./denied.ts")).deniedIn(root ?? cwd, cwd, existing(named), patterns)
      : undefined;
  const isOpen = (path: string): boolean => !denied || !isWithin(denied.paths, realPath(path) ?? path);
  let gitPaths: Promise<string[]> | undefined;
  return {
    gitPaths: () => (gitPaths ??= gitPathsIn(cwd)),
    denied,
    readable: [...checkout, ...named, ...(denied?.objects ?? [])].filter(isOpen),
    allowRead: existing(named).filter((path) => !isWithin([cwd], path) && isOpen(path)),
    unreadable: outermost([
      ...existing(secrets).filter((path) => isWithin(areas, path) && !areas.includes(path)),
      ...(denied?.paths ?? []),
    ]),
  };
}

/** Where git finds the history that is left to read. */
export function historyEnv({ denied }: Reach): Record<string, string> {
  return denied?.objects.length ? { GIT_ALTERNATE_OBJECT_DIRECTORIES: denied.objects.join(delimiter) } : {};
}

/** The lists for a vendor that has a sandbox of its own. */
export async function ownSandboxPaths(
  installation: Installation,
  reach: Reach,
  permission: Permission,
): Promise<LaunchInputs["paths"]> {
  if (permission === "full") return undefined;
  const { cwd, env, command } = installation;
  const gitPaths = permission === "edit" ? await reach.gitPaths() : undefined;
  const all = [...reach.readable, ...toolchainPaths(env), ...installationOf(command, env), ...SYSTEM_PATHS];
  const programs = existing(all).filter((path) => !isWithin([cwd], path) || isWithin(reach.unreadable, path));
  const own = gitPaths ? ownFolders().filter((folder) => isWithin([cwd], folder)) : [];
  const named = existing(reach.readable);
  // Only root could read these.
  const inSystem = process.getuid?.() === 0 ? existing(SYSTEM_SECRETS).filter((path) => !named.includes(path)) : [];
  const unreadable = [...reach.unreadable, ...inSystem].filter((path) => !programs.includes(path));
  return {
    readable: [...outermost(programs), ...programs.filter((path) => isWithin(unreadable, path))],
    unreadable,
    readOnly: [...(gitPaths ?? []), ...own].filter((path) => !isWithin(unreadable, path)),
  };
}
