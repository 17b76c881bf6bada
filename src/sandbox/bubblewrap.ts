import { mkdirSync, readdirSync, readlinkSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../util/objects.ts";
import { isInside } from "../util/paths.ts";
import { type Confinement, emptyContent, linksOnTheWay, type PathRule, rulesOf } from "./confinement.ts";

/** Where the new files of a layered folder go. */
export const layerOf = (dir: string, path: string): string => join(dir, "layers", digest(path).slice(0, 16));

function mountLayer(path: string, isReadable: boolean, dir: string): string[] {
  const layer = layerOf(dir, path);
  mkdirSync(layer, { recursive: true });
  const entries = (isReadable ? readdirSync(path, { withFileTypes: true }) : []).flatMap((entry) => {
    const inner = join(path, entry.name);
    return entry.isSymbolicLink() ? ["--symlink", readlinkSync(inner), inner] : ["--ro-bind-try", inner, inner];
  });
  return ["--bind", layer, path, ...entries];
}

function mountEmpty(path: string, dir: string): string[] {
  if (statSync(path).isDirectory()) return ["--tmpfs", path];
  const standIn = join(dir, `empty-${digest(path).slice(0, 16)}`);
  writeFileSync(standIn, emptyContent(path));
  return ["--ro-bind", standIn, path];
}

/** The arguments of bwrap, up to the command. `dir` takes the stand-ins for hidden files, and the layers. */
export function bubblewrapArgs(confinement: Confinement, dir: string): string[] {
  const readable = confinement.readable ?? ["/"];
  const rules = rulesOf({ ...confinement, readable });
  const shows = (path: string): boolean => {
    const around = rules.findLast((rule) => rule.access !== "layer" && isInside(rule.path, path));
    return around !== undefined && around.access !== "hide";
  };
  const mount = ({ path, access }: PathRule): string[] => {
    if (access === "layer") return mountLayer(path, shows(path), dir);
    return access === "hide" ? mountEmpty(path, dir) : [access === "write" ? "--bind" : "--ro-bind", path, path];
  };
  const [top, inner] = [rules.filter(({ path }) => path === "/"), rules.filter(({ path }) => path !== "/")];
  const links = [...new Map(readable.flatMap((path) => linksOnTheWay(path)))].filter(([link]) => !shows(link));
  const mounts = inner.flatMap(mount);
  // A stand-in lies in the run's own folder, where it could otherwise be filled.
  const standIns = mounts.filter((arg) => arg.startsWith(join(dir, "empty-")));
  // Last, since a mount point cannot be made in a folder that is read-only.
  const sealed = [...(top.length > 0 ? [] : ["/"]), ...mounts.filter((_, index) => mounts[index - 1] === "--tmpfs")];
  return [
    ...top.flatMap(mount),
    ...["--dev", "/dev", "--proc", "/proc"],
    ...mounts,
    ...standIns.flatMap((standIn) => ["--ro-bind", standIn, standIn]),
    ...links.flatMap(([link, target]) => ["--symlink", target, link]),
    ...sealed.flatMap((path) => ["--remount-ro", path]),
    ...(confinement.isOffline ? ["--unshare-net"] : []),
    // Without its capabilities, root inside cannot mount the file system writable again.
    ...["--unshare-pid", "--die-with-parent", "--cap-drop", "ALL", "--"],
  ];
}
