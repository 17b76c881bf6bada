import { tmpdir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { ReinsError } from "../errors.ts";
import { ownTemp } from "../launch/files.ts";
import type { Launch } from "../launch/launch.ts";
import { wideningOf } from "../launch/posture.ts";
import type { AgentOptions } from "../types.ts";
import { copyAround } from "../util/copies.ts";
import { makePrivateFolder } from "../util/files.ts";
import { ancestors, checkoutRoot, expandHome, gitRoot, isInside, realPath } from "../util/paths.ts";
import { findProgram } from "../util/programs.ts";
import { isAllowlisted } from "../vendor/environment.ts";
import type { Installation } from "../vendor/installation.ts";
import { type Confinement, existing, isWithin, outermost } from "./confinement.ts";
import { findSandbox, type Sandbox } from "./programs.ts";
import { ownFolders, type Reach } from "./reach.ts";
import { gitFoldersOf } from "./repositories.ts";
import { homesOf, installationOf, isCrowded, SYSTEM_PATHS, SYSTEM_SECRETS, toolchainPaths } from "./toolchains.ts";
import { homeAccess } from "./vendor-home.ts";

/** The OS sandbox that a run needs. */
export interface Containment {
  sandbox: Sandbox;
  /** What the sandbox lets it write besides the vendor's own state. */
  writes: "nothing" | "cwd" | "anything";
  hidden: string[];
  /** Absent where the sandbox only hides, and leaves reading to the vendor. */
  readable?: string[];
  /** Changes when a hidden file is replaced. */
  stamp?: string;
  /** The checkout whose copy the run works on, where nothing else would keep it from writing there. */
  original?: string;
}

export interface ContainedLaunch extends Launch {
  readonly containment?: Containment;
  /** The repositories under `cwd`, where a sandbox lets the run write there. */
  readonly gitPaths?: string[];
  /** The paths that `policy.denyRead` covers. */
  readonly denied: string[];
}

/** The user's home and what lies above it are their own, not the checkout's. */
function pathsToHide(names: string[], { cwd, env }: Installation): string[] {
  const [top, homes] = [gitRoot(cwd), homesOf(env)];
  const folders = ancestors(cwd).filter(
    (folder) => (top && isInside(top, folder)) || !homes.some((home) => isInside(folder, home)),
  );
  return outermost(existing(folders.flatMap((folder) => names.map((name) => join(folder, name)))));
}

/** What the vendor's process needs and its agent does not: its program, the caller's MCP servers, the files of a login. */
function vendorNeeds({ installation, options, draft, section, template }: Launch): string[] {
  const { spec, command, cwd, env } = installation;
  // Only what a spec or a user wrote out: a prompt can be an argument too.
  const args = [...(section.args ?? []).map(String), ...template.extraArgs];
  const servers = Object.values(options.mcp ?? {}).filter((server) => server.command);
  const programs = servers.map(({ command: name = "" }) =>
    name.includes("/") ? resolve(cwd, name) : (findProgram(name, cwd, env.PATH) ?? ""),
  );
  const given = Object.entries(env).filter(
    ([name]) => !/^(XDG_|PWD$|TMPDIR$)/.test(name) && (isAllowlisted(spec, name) || options.env?.[name]),
  );
  const serverArgs = servers.flatMap((server) => server.args ?? []);
  const named = [
    ...given.map(([, value]) => value.replace(/^unix:path=([^,]*).*/, "$1")),
    ...servers.flatMap((server) => Object.values(server.env ?? {})),
    ...[...args, ...serverArgs].map((arg) => arg.replace(/^--[\w-]+=/, "")),
    ...draft.expose.map((name) => expandHome(name, env)),
  ].filter((path) => isAbsolute(path) && !isCrowded(path, env));
  const scripts = [...args, ...serverArgs].filter((arg) => isAbsolute(arg) && /\.([cm]?[jt]s|py|jar)$/.test(arg));
  return [...named, ...[command, ...programs, ...scripts].flatMap((program) => installationOf(program, env))];
}

/** Adds the OS sandbox to a launch that needs it, and refuses the launch when there is none. */
export async function contain(launch: Launch, reach: Reach): Promise<ContainedLaunch> {
  const { options, template } = launch;
  const containment = await containmentOf(launch, reach);
  const guardsGit = containment ? containment.writes === "cwd" : options.permission === "edit" && template.scope.paths;
  const mayWrite = options.permission === "edit" || wideningOf(options);
  return {
    ...launch,
    containment,
    denied: reach.denied?.paths ?? [],
    gitPaths: guardsGit && mayWrite ? await reach.gitPaths() : undefined,
  };
}

/** Even under `full`, a run on a copy does not touch the original. */
export function guardedOriginal(cwd: string, { permission, workspace, sandbox }: AgentOptions): string | undefined {
  if (permission !== "full" || workspace !== "copy" || sandbox === "external") return undefined;
  return copyAround(cwd)?.original ?? cwd;
}

export function withOriginalGuarded(original: string, cwd: string, hidden: string[]): Confinement {
  const readOnly = existing([original, gitFoldersOf(original)?.common ?? original]);
  return { writable: ["/", checkoutRoot(cwd)], readOnly, hidden };
}

/** What the OS sandbox must do for the posture: hold it alone, hold it along with the vendor, or only keep secrets. */
function dutyOf(launch: Launch, reach: Reach): "sandbox" | "both" | "secrets" | undefined {
  const { installation, options, draft, template } = launch;
  const { permission, sandbox: mode } = options;
  // To be contained already keeps no file of the checkout from the agent.
  if (mode === "external") return reach.denied?.paths.length && !template.scope.paths ? "secrets" : undefined;
  if (permission === "full") return undefined;
  if (mode === "always" || draft.enforcedBy) return mode === "always" ? "sandbox" : draft.enforcedBy;
  const reachesOwn =
    permission === "edit" && ownFolders().some((folder) => isInside(installation.cwd, realPath(folder) ?? folder));
  const reachesSecrets = (permission !== "none" || wideningOf(options)) && reach.unreadable.length > 0;
  return !template.scope.paths && (reachesOwn || reachesSecrets) ? "secrets" : undefined;
}

async function containmentOf(launch: Launch, reach: Reach): Promise<Containment | undefined> {
  const { installation, options, draft } = launch;
  const { permission } = options;
  const { id } = installation.spec;
  const hidden = draft.hide.length > 0 ? pathsToHide(draft.hide, installation) : [];
  const duty = dutyOf(launch, reach);
  const original = guardedOriginal(installation.cwd, options);
  if (!duty && !original && hidden.length === 0) return undefined;

  const sandbox = await findSandbox(installation.cwd);
  if (typeof sandbox === "string") {
    const need = reach.denied?.paths.length
      ? `${id} needs the OS sandbox to hold policy.denyRead, and ${sandbox}.`
      : hidden.length > 0
        ? `${id} would execute ${hidden.join(", ")}, which only the OS sandbox can hide, and ${sandbox}. Remove it, or pass projectSettings: true (--project-settings) if you trust the checkout.`
        : `${id} needs the OS sandbox to ${original ? "keep to its copy" : `hold "${permission}" here`}, and ${sandbox}. If this machine is contained already, pass sandbox: "external" (--sandbox external).`;
    throw new ReinsError("uncontained", need);
  }
  const widening = wideningAgainst(options);
  if (duty === "sandbox" && widening) {
    throw new ReinsError(
      "unsupported-option",
      `${id} holds "${permission}" through the OS sandbox, which would block what ${widening} allows. Choose a wider posture.`,
    );
  }
  const writes = permission === "edit" ? "cwd" : "nothing";
  // Where the vendor decides each call, the sandbox must not block what it is told to allow.
  const isOpen = widening || options.sandbox === "external" || permission === "full";
  if (!duty) return { sandbox, hidden, original, writes: isOpen ? "anything" : writes };
  return {
    sandbox,
    hidden: [...hidden, ...reach.unreadable],
    stamp: reach.denied?.stamp,
    readable: [...reach.readable, ...toolchainPaths(installation.env), ...vendorNeeds(launch)].filter(
      (path) => !reach.denied || !isWithin(reach.denied.paths, realPath(path) ?? path),
    ),
    writes: widening || duty === "secrets" ? "cwd" : writes,
  };
}

/** What one process may touch. Its launch's `files` stay read-only. */
export function confine(launch: ContainedLaunch, dir: string, files: string[], slot?: string): Confinement {
  const { installation, gitPaths = [] } = launch;
  const containment = launch.containment as Containment;
  const { writes, hidden } = containment;
  const { cwd } = installation;
  if (containment.original) return withOriginalGuarded(containment.original, cwd, hidden);
  if (writes === "anything") return { writable: ["/"], readOnly: [], hidden };
  const home = homeAccess(installation, dir);
  const canEdit = writes === "cwd";
  if (canEdit) for (const folder of ownFolders()) if (isInside(cwd, folder)) makePrivateFolder(folder);
  const writable = [dir, ...(slot ? [ownTemp(dir)] : []), ...home.writable, ...(canEdit ? [cwd] : [])];
  const readOnly = existing([...files, ...gitPaths, ...home.readOnly, ...ownFolders(), ...(canEdit ? [] : [cwd])]);
  if (!containment.readable) return { writable, readOnly, hidden, layered: home.layered };
  const readable = [...SYSTEM_PATHS, "/sys", ...containment.readable, ...home.readable, ...(slot ? [slot] : [])];
  const open = existing(containment.readable);
  // Hidden rather than left out: vendors expect their home to exist, and it may lie in a folder of the system.
  const closed = [...homesOf(installation.env), ...existing([tmpdir()])].filter(
    (folder) => !isWithin(open, folder) && !isInside(folder, "/usr"),
  );
  const needed = [...open, ...existing([...writable, ...home.layered, ...home.readable])];
  const secrets = [...hidden, ...closed, ...existing(SYSTEM_SECRETS)].filter((path) => !needed.includes(path));
  return { readable, writable, readOnly, layered: home.layered, hidden: secrets };
}

/** The option that a posture held by the OS sandbox would block. Under `edit` an approved command has what it needs. */
export function wideningAgainst(options: AgentOptions): string | false | undefined {
  return wideningOf(options.permission === "edit" ? { ...options, tools: undefined } : options);
}
