import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { memory } from "../util/cache.ts";
import { copyAround } from "../util/copies.ts";
import { fileIdentity, makePrivateFolder, statOf } from "../util/files.ts";
import { gitOutput } from "../util/git.ts";
import { digest } from "../util/objects.ts";
import { cacheDir, realPath } from "../util/paths.ts";
import { MiB } from "../util/text.ts";
import { existing } from "./confinement.ts";
import { gitFoldersOf } from "./repositories.ts";

const EVERY_OBJECT = [
  "rev-list",
  "--objects",
  "--all",
  "--reflog",
  "--indexed-objects",
  "--missing=allow-any",
  "--filter=object:type=blob",
];

const knownBlobs = memory<Promise<string[]>>(64);

const linesOf = (output: Buffer): string[] => String(output).split("\n").filter(Boolean);

/** Every version that git has ever had under a denied name. */
async function deniedBlobs(
  root: string,
  own: string,
  isDenied: (name: string) => boolean,
  patterns: readonly string[],
): Promise<string[]> {
  const state = [
    await gitOutput(root, ["rev-parse", "--all"]),
    ...["index", "HEAD"].map((name) => fileIdentity(join(own, name))),
  ].join();
  return knownBlobs(digest([root, patterns]), state, async () => {
    const named = linesOf(await gitOutput(root, EVERY_OBJECT)).map((line) => line.split(/ (.*)/s));
    return named.flatMap(([id = "", name]) => (name && isDenied(name) ? id : []));
  });
}

/** A file that was once staged, or that is tracked under another name too, is found by its content. */
function idsOf(path: string): string[] {
  const found = statOf(path);
  const content = found?.isFile() && found.size > 0 && found.size < MiB && readFileSync(path);
  return content
    ? ["sha1", "sha256"].map((format) =>
        createHash(format).update(`blob ${content.length}\0`).update(content).digest("hex"),
      )
    : [];
}

/** A pack of all that is reachable but `ids`. It is kept until the repository's own packs change. */
async function packWithout(root: string, ids: string[], stores: string[], packs: string[]): Promise<string> {
  const parent = join(cacheDir(), "history", digest([root, ids]).slice(0, 24));
  const folder = join(parent, digest(packs).slice(0, 24));
  if (existsSync(folder)) return folder;
  makePrivateFolder(parent);
  for (const name of readdirSync(parent))
    if (!name.startsWith("draft")) rmSync(join(parent, name), { recursive: true, force: true });
  const denied = new Set(ids);
  const kept = linesOf(await gitOutput(root, EVERY_OBJECT.slice(0, -1))).filter(
    (line) => !denied.has(line.split(" ")[0] as string),
  );
  const draft = mkdtempSync(join(parent, "draft"));
  mkdirSync(join(draft, "pack"));
  try {
    const env = { GIT_OBJECT_DIRECTORY: draft, GIT_ALTERNATE_OBJECT_DIRECTORIES: stores.join(delimiter) };
    await gitOutput(root, ["pack-objects", "-q", "--window=0", "--delta-base-offset", join(draft, "pack/pack")], {
      env,
      input: Buffer.from(`${kept.join("\n")}\n`),
    });
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

/** What to hide of a repository so that `git show` gives no denied file, and where the rest of its history is then. */
export async function withoutDeniedHistory(
  root: string,
  isDenied: (name: string) => boolean,
  files: string[],
  patterns: readonly string[],
): Promise<{ hidden: string[]; objects?: string }> {
  const folders = gitFoldersOf(root);
  if (!folders) return { hidden: existing([join(root, ".git/objects")]) };
  const stores = existing([join(folders.common, "objects"), ...(copyAround(root)?.borrowed ?? [])]);
  try {
    const ids = [...new Set([...(await deniedBlobs(root, folders.own, isDenied, patterns)), ...files.flatMap(idsOf)])];
    const loose = existing(stores.flatMap((store) => ids.map((id) => join(store, id.slice(0, 2), id.slice(2)))));
    const packFolders = existing(stores.map((store) => join(store, "pack")));
    const indexes = packFolders.flatMap((folder) =>
      readdirSync(folder).flatMap((name) => (name.endsWith(".idx") ? join(folder, name) : [])),
    );
    const listings = ids.length > 0 ? indexes.map((path) => readFileSync(path)) : [];
    const packed = ids.filter((id) => listings.some((listing) => listing.includes(Buffer.from(id, "hex"))));
    if (packed.length === 0) return { hidden: loose };
    return {
      hidden: [...loose, ...packFolders],
      objects: realPath(await packWithout(root, ids.sort(), stores, indexes)),
    };
  } catch {
    // What cannot be searched cannot be shown.
    return { hidden: stores };
  }
}
