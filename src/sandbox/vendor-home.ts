import { cpSync, existsSync, lstatSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { overlayHome } from "../launch/files.ts";
import { asText, expandText } from "../rules/template.ts";
import { makePrivateFolder, pathsIn, statOf } from "../util/files.ts";
import { digest } from "../util/objects.ts";
import { expandHome, XDG_FOLDERS } from "../util/paths.ts";
import type { Installation } from "../vendor/installation.ts";
import { layerOf } from "./bubblewrap.ts";
import { type Confinement, emptyContent, existing } from "./confinement.ts";
import { isCrowded } from "./toolchains.ts";

/** How programs name what they store and never run. It serves a spec that says nothing of its home's parts. */
const STATE_NAME =
  /^\.?(sessions?|history|chats?|conversations?|threads?|projects|logs?|state|tmp|auth|oauth|credentials|tokens?)([-_]\w+)*(\.(jsonl?|log|txt))?$|\.(db|sqlite3?)(-\w+)?$/i;

function create(path: string, isFolder: boolean, content = emptyContent(path)): void {
  if (existsSync(path)) return;
  makePrivateFolder(isFolder ? path : dirname(path));
  if (!isFolder) writeFileSync(path, content, { mode: 0o600 });
}

/** The vendor's own files and folders: its home, and what bears its name in the user's. */
function ownPaths({ spec, home, env }: Installation): string[] {
  const own = home && !isCrowded(home.path, {}) ? [home.path] : [];
  if (home?.isMoved && own.length > 0) return own;
  const top = home && own.length === 0 ? home.path : expandHome("~", env);
  const dotted = pathsIn(top).filter((path) => `${basename(path)}.`.startsWith(`.${spec.id}.`));
  const inXdg = Object.values(XDG_FOLDERS).map((folder) => expandHome(folder + spec.id, env));
  return [...own.filter((path) => !isCrowded(path, env)), ...dotted, ...inXdg];
}

const isUndescribed = ({ spec: { home } }: Installation): boolean => Boolean(home && !home.writable && !home.protect);

/** What a process may do in the vendor's home. Creates the paths that must exist to be mounted. */
export function homeAccess(
  installation: Installation,
  dir: string,
): Required<Omit<Confinement, "hidden" | "isOffline">> {
  const { spec, home, env } = installation;
  if (!home) return { readable: ownPaths(installation), writable: [], readOnly: [], layered: [] };
  const { seed = {}, writable = ["./"], protect = [], layered = [], readable = [] } = spec.home ?? {};
  const under = (name: string, base: string = home.path): string =>
    resolve(base, expandHome(expandText(name, { userHash: digest(process.getuid?.()).slice(0, 16) }), env));
  for (const [name, content] of Object.entries(seed)) create(under(name), false, asText(content));
  if (isUndescribed(installation)) {
    create(isCrowded(home.path, env) ? join(home.path, `.${spec.id}`) : home.path, true);
    const folders = existing(ownPaths(installation)).filter((path) => statOf(path)?.isDirectory());
    const state = folders.flatMap(pathsIn).filter((path) => STATE_NAME.test(basename(path)));
    const unlinked = state.filter((path) => !lstatSync(path).isSymbolicLink());
    return { readable: ownPaths(installation), writable: unlinked, readOnly: [], layered: folders };
  }
  const state = writable.flatMap((name) => {
    const path = under(name);
    if (name.endsWith("/")) create(path, true);
    // In a shared folder such as /tmp, anyone could have put a link in its place.
    const found = isAbsolute(name) ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
    return found && (found.isSymbolicLink() || found.uid !== process.getuid?.()) ? [] : path;
  });
  // A later run without a key would take its settings from the home that lasts.
  const homes = home.isOverlaid ? [home.path, overlayHome(dir)] : [home.path];
  const settings = protect.flatMap((name) =>
    homes.map((base) => {
      create(under(name, base), name.endsWith("/"));
      return under(name, base);
    }),
  );
  return {
    // Settings are often links into a folder of dotfiles.
    readable: [
      ...ownPaths(installation),
      ...state,
      ...settings,
      ...[...readable, spec.home?.settings ?? []].flat().map((name) => under(name)),
    ],
    writable: existing(state),
    readOnly: existing(settings),
    layered: existing(layered.map((name) => under(name))),
  };
}

/** After a process has ended: moves the state that it began in a layer to the real home, where a later run finds it. */
export function keepNewState(installation: Installation, dir: string): void {
  for (const folder of isUndescribed(installation) ? existing(ownPaths(installation)) : []) {
    for (const path of pathsIn(layerOf(dir, folder)).filter((each) => STATE_NAME.test(basename(each)))) {
      const lasting = join(folder, basename(path));
      const filter = (inner: string): boolean => !lstatSync(inner).isSymbolicLink();
      if (statOf(path)?.isDirectory() || !existsSync(lasting))
        cpSync(path, lasting, { recursive: true, force: false, filter });
    }
  }
}
