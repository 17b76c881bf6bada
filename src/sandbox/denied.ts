import { lstatSync, readdirSync } from "node:fs";
import { join, relative, sep } from "node:path";
import ignore from "ignore";
import { ReinsError } from "../errors.ts";
import { entriesOf, statOf } from "../util/files.ts";
import { isInside } from "../util/paths.ts";
import { breather } from "../util/timing.ts";
import { existing, isWithin } from "./confinement.ts";
import { withoutDeniedHistory } from "./denied-history.ts";

/** What `policy.denyRead` comes to on this disk. */
export interface Denied {
  /** The real paths to hide. */
  paths: string[];
  /** Changes when one of them is replaced, which takes it out of a running sandbox's hold. */
  stamp: string;
  /** Folders with the part of git's history that may be read, in place of what is hidden. */
  objects: string[];
}

/** Each is a mount, or an argument. */
const MOST_PATHS = 1000;

/** The files that were denied earlier, by their numbers: an agent can rename the folder that holds one. */
const earlier = new Map<string, Map<string, string>>();

function numberOf(path: string): string {
  const { dev, ino, birthtimeMs } = lstatSync(path, { throwIfNoEntry: false }) ?? {};
  return `${dev}:${ino}:${birthtimeMs}`;
}

/** Each pattern is tried from the checkout's top, from `cwd`, and from each further folder that may be read. */
export async function deniedIn(
  root: string,
  cwd: string,
  others: string[],
  patterns: readonly string[],
): Promise<Denied> {
  const rules = ignore({ allowRelativePaths: true }).add(
    patterns.map((pattern) => pattern.replace(/^(!?)\.\//, "$1/")),
  );
  const bases = [...new Set([root, cwd, ...others])];
  const isDenied = (path: string, ending = ""): boolean =>
    bases.some(
      (base) => path.startsWith(base + sep) && rules.ignores(path.slice(base.length + 1).replaceAll(sep, "/") + ending),
    );
  const [matched, rest, repositories]: [string[], string[], string[]] = [[], [], []];
  const breathe = breather();
  const folders = new Set([root, ...others]);
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      const mayBeFolder = entry.isDirectory() || (entry.isSymbolicLink() && statOf(path)?.isDirectory());
      if (entry.name === ".git") repositories.push(folder);
      if (isDenied(path, mayBeFolder ? "/" : "")) matched.push(path);
      else if (entry.isDirectory() && !path.endsWith(`.git${sep}objects`)) folders.add(path);
      else if (entry.isFile()) rest.push(path);
    }
    await breathe();
  }
  const named = others.filter((path) => rules.ignores(relative(join(path, ".."), path)));
  const real = existing([...matched, ...named]).filter(
    (path) => !isInside(path, cwd) && isWithin([root, ...others], path),
  );
  if (matched.some((path) => isInside(path, cwd)))
    throw new ReinsError("invalid-option", `policy.denyRead covers ${cwd}, the folder that the agent is to work in.`);

  const files = real.flatMap((path) =>
    statOf(path)?.isDirectory()
      ? readdirSync(path, { recursive: true, encoding: "utf8" }).map((name) => join(path, name))
      : path,
  );
  const key = JSON.stringify([root, patterns]);
  const known = new Map([...(earlier.get(key) ?? []), ...files.map((path) => [numberOf(path), path] as const)]);
  const current = new Set(files);
  const hasOtherName = ([number, path]: [string, string]): boolean =>
    numberOf(path) !== number || !current.has(path) || (lstatSync(path).isFile() && lstatSync(path).nlink > 1);
  const aliases = [...known].some(hasOtherName) ? rest.filter((path) => known.has(numberOf(path))) : [];
  earlier.set(key, new Map([...files, ...aliases].map((path) => [numberOf(path), path])));

  const history = await Promise.all(
    repositories.map((folder) =>
      withoutDeniedHistory(folder, (name) => isDenied(join(folder, name)), [...files, ...aliases], patterns),
    ),
  );
  const paths = [...real, ...aliases, ...history.flatMap(({ hidden }) => hidden)];
  if (paths.length > MOST_PATHS)
    throw new ReinsError(
      "unsupported-option",
      `policy.denyRead covers ${paths.length} paths, and ${MOST_PATHS} can be hidden. Name the folders that hold them.`,
    );
  return { paths, stamp: paths.map(numberOf).join(), objects: history.flatMap(({ objects }) => objects ?? []) };
}
