import { tmpdir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { ReinsError } from "../errors.ts";
import { isAllowlisted } from "../launch/environment.ts";
import type { Joined } from "../launch/fragments.ts";
import type { Site } from "../launch/site.ts";
import type { AgentOptions, Permission } from "../types.ts";
import { ancestors, expandHome, gitRoot, isInside, makePrivateFolder, realPath } from "../util/paths.ts";
import { findProgram } from "../util/programs.ts";
import { type Confinement, existing, isWithin, outermost } from "./confinement.ts";
import { findSandbox, type Sandbox } from "./programs.ts";
import { ownFolders, type Reach } from "./reach.ts";
import { homesOf, installationOf, isCrowded, SYSTEM_PATHS, SYSTEM_SECRETS, toolchainPaths } from "./toolchains.ts";
import { homeAccess } from "./vendor-home.ts";

/** The OS sandbox that a run needs. */
export interface Containment {
  sandbox: Sandbox;
  /** What the sandbox lets it write. */
  permission: Permission;
  hidden: string[];
  /** Absent where the sandbox only hides, and leaves reading to the vendor. */
  readable?: string[];
}

/** The user's home and what lies above it are their own, not the checkout's. */
function pathsToHide(names: string[], { cwd, env }: Site): string[] {
  const [top, homes] = [gitRoot(cwd), homesOf(env)];
  const folders = ancestors(cwd).filter(
    (folder) => (top && isInside(top, folder)) || !homes.some((home) => isInside(folder, home)),
  );
  return outermost(existing(folders.flatMap((folder) => names.map((name) => join(folder, name)))));
}

/** What the vendor's process needs and its agent does not: its program, the caller's MCP servers, the files of a login. */
function vendorNeeds(
  { spec, command, cwd, env }: Site,
  joined: Joined,
  options: AgentOptions,
  args: string[],
): string[] {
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
    ...joined.expose.map((name) => expandHome(name, env)),
  ].filter((path) => isAbsolute(path) && !isCrowded(path, env));
  const scripts = [...args, ...serverArgs].filter((arg) => isAbsolute(arg) && /\.([cm]?[jt]s|py|jar)$/.test(arg));
  return [...named, ...[command, ...programs, ...scripts].flatMap((program) => installationOf(program, env))];
}

export interface Demands {
  options: AgentOptions;
  reach: Reach;
  /** Whether the vendor is told every path, and holds them itself. */
  takesPaths: boolean;
  /** The arguments that a spec or a user wrote out, as against those filled with a prompt. */
  fixedArgs: string[];
}

/** Decides whether a run needs the OS sandbox, and refuses it when it does and there is none. */
export async function contain(site: Site, joined: Joined, demands: Demands): Promise<Containment | undefined> {
  const { options, reach, takesPaths, fixedArgs } = demands;
  const { permission = "read-only", sandbox: mode = "auto", tools, onApproval } = options;
  const { id } = site.spec;
  const hidden = joined.hide.length > 0 ? pathsToHide(joined.hide, site) : [];
  const applies = permission !== "full" && mode !== "external";
  const reachesOwn =
    permission === "edit" && ownFolders().some((folder) => isInside(site.cwd, realPath(folder) ?? folder));
  const reachesSecrets = permission !== "none" && reach.unreadable.length > 0;
  const holdsAlone = applies && (mode === "always" || joined.enforcedBy === "sandbox");
  const confines =
    holdsAlone || (applies && (joined.enforcedBy === "both" || (!takesPaths && (reachesOwn || reachesSecrets))));
  if (!confines && hidden.length === 0) return undefined;

  const sandbox = await findSandbox(site.cwd);
  if (typeof sandbox === "string") {
    const need =
      hidden.length > 0
        ? `${id} would execute ${hidden.join(", ")}, which only the OS sandbox can hide, and ${sandbox}. Remove it, or pass projectSettings: true (--project-settings) if you trust the checkout.`
        : `${id} needs the OS sandbox to hold "${permission}" here, and ${sandbox}. If this machine is contained already, pass sandbox: "external" (--sandbox external).`;
    throw new ReinsError("uncontained", need);
  }
  // Under `edit` an approved command has what it needs, such as a test run that writes in the checkout.
  const widens = onApproval
    ? "onApproval"
    : permission !== "edit" && (tools?.allow?.length || tools?.approve?.length) && "tools";
  if (holdsAlone && widens) {
    throw new ReinsError(
      "unsupported-option",
      `${id} holds "${permission}" through the OS sandbox, which would block what ${widens} allows. Choose a wider posture, or another agent.`,
    );
  }
  // Where the vendor decides each call, the sandbox must not block what it is told to allow.
  if (!confines) return { sandbox, hidden, permission: widens || mode === "external" ? "full" : permission };
  const onlyHides = !holdsAlone && !joined.enforcedBy;
  const readable = [...reach.readable, ...toolchainPaths(site.env), ...vendorNeeds(site, joined, options, fixedArgs)];
  return {
    sandbox,
    hidden: [...hidden, ...reach.unreadable],
    readable,
    permission: widens || onlyHides ? "edit" : permission,
  };
}

/** What one process may touch. `guarded` stays read-only wherever it lies. */
export function confine(site: Site, containment: Containment, dir: string, guarded: string[]): Confinement {
  const { permission, hidden } = containment;
  const { cwd } = site;
  if (permission === "full") return { writable: ["/"], readOnly: [], hidden };
  const home = homeAccess(site, dir);
  const canEdit = permission === "edit";
  if (canEdit) for (const folder of ownFolders()) if (isInside(cwd, folder)) makePrivateFolder(folder);
  const writable = [dir, ...home.writable, ...(canEdit ? [cwd] : [])];
  const readOnly = existing([...guarded, ...home.readOnly, ...ownFolders(), ...(canEdit ? [] : [cwd])]);
  if (!containment.readable) return { writable, readOnly, hidden, layered: home.layered };
  const readable = [...SYSTEM_PATHS, "/sys", ...containment.readable, ...home.readable];
  // Hidden rather than left out: vendors expect their home to exist, and it may lie in a folder of the system.
  const closed = [...homesOf(site.env), ...existing([tmpdir()])].filter(
    (folder) => !isWithin(existing(containment.readable ?? []), folder) && !isInside(folder, "/usr"),
  );
  const needed = existing([...writable, ...home.layered, ...containment.readable, ...home.readable]);
  const secrets = [...hidden, ...closed, ...existing(SYSTEM_SECRETS)].filter((path) => !needed.includes(path));
  return { readable, writable, readOnly, layered: home.layered, hidden: secrets };
}
