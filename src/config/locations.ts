import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { ReinsError } from "../errors.ts";
import { isPlainFile, pathsIn } from "../util/files.ts";
import { valueAt } from "../util/objects.ts";
import { ancestors, configDir, gitRoot, isInside } from "../util/paths.ts";
import { MiB, parseJson, readBytes } from "../util/text.ts";

/** The files of one level of configuration: the user's or the project's. */
export interface Level {
  config?: string;
  specs: string[];
}

const SPEC_FILE = /^[^.].*\.(ya?ml|json)$/i;

const filesIn = (folder: string, pattern: RegExp): string[] =>
  pathsIn(folder)
    .filter((path) => pattern.test(basename(path)) && isPlainFile(path))
    .sort();

function level(configs: string[], specs: string[]): Level {
  if (configs.length > 1)
    throw new ReinsError("invalid-spec", `${configs.join(" and ")} both configure Reins. Keep one.`);
  return { config: configs[0], specs };
}

export function userFiles(): Level {
  return level(filesIn(configDir(), /^config\.(ya?ml|json)$/i), filesIn(join(configDir(), "specs"), SPEC_FILE));
}

export function specsBeside(folder: string): string[] {
  return filesIn(join(folder, ".reins/specs"), SPEC_FILE);
}

/** The files in a folder that may configure Reins. Most manifests do not, and are not worth loading a library for. */
function candidatesIn(folder: string): string[] {
  const mentionsReins = (manifest: string): boolean =>
    readBytes(manifest, 16 * MiB, "invalid-spec").includes('"reins"');
  return [
    ...filesIn(folder, /^reins\.config\.(ya?ml|json)$/i),
    ...filesIn(folder, /^package\.json$/).filter(mentionsReins),
  ];
}

/** The first of `files` that holds a config. */
async function search(files: string[]): Promise<string | undefined> {
  if (files.length === 0) return undefined;
  // Never `cosmiconfig()`: merely calling it executes a checkout's .config/config.js. The explorer has only our loader,
  // which hands on no content, so that no `$import` is followed either.
  const { Explorer } = await import("cosmiconfig/dist/Explorer.js");
  const holdsConfig = (path: string, text: string): unknown => {
    if (basename(path) !== "package.json") return true;
    // A manifest that is no strict JSON counts, so that its config is read or its fault named.
    const manifest = parseJson(text.trim()) ?? { reins: true };
    return { reins: valueAt(manifest, ["reins"]) !== undefined || null };
  };
  const explorer = new Explorer({
    moduleName: "reins",
    searchStrategy: "none",
    searchPlaces: files.map((file) => relative(process.cwd(), file)),
    loaders: { default: holdsConfig },
    transform: (found) => found,
  });
  return (await explorer.search(process.cwd()))?.filepath;
}

/** The nearest folder with project files, from `start` up to the checkout's top or, outside a checkout, the nearest package. */
export async function projectFiles(start: string): Promise<Level> {
  const above = ancestors(start);
  const top = gitRoot(start) ?? above.find((folder) => existsSync(join(folder, "package.json")));
  const nearestSpecs = above.find((folder) => (!top || isInside(top, folder)) && specsBeside(folder).length > 0);
  const last = nearestSpecs ?? top;
  const files = above.filter((folder) => !last || isInside(last, folder)).flatMap(candidatesIn);
  const config = await search(files);
  if (!config) return { specs: nearestSpecs ? specsBeside(nearestSpecs) : [] };
  const rival = await search(files.filter((file) => file !== config && dirname(file) === dirname(config)));
  return level(rival ? [config, rival] : [config], specsBeside(dirname(config)));
}
