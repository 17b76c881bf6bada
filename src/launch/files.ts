import { copyFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { ReinsError } from "../errors.ts";
import type { CommandLine } from "../rules/fragments.ts";
import { toJson } from "../rules/template.ts";
import { isPlainFile, makePrivateFolder } from "../util/files.ts";
import type { Fields } from "../util/objects.ts";
import { expandHome, isInside, realPath } from "../util/paths.ts";
import type { Installation } from "../vendor/installation.ts";

export const overlayHome = (dir: string): string => join(dir, "home");
export const mirrorFolder = (dir: string): string => join(dir, "mirror");
/** It may be a link to a fixed path. */
export const ownTemp = (dir: string): string => (isAbsolute(dir) && realPath(join(dir, "tmp"))) || join(dir, "tmp");

export async function renderFile(name: string, content: unknown): Promise<string> {
  if (typeof content === "string") return content;
  return name.endsWith(".toml") ? (await import("smol-toml")).stringify(content) : toJson(content);
}

/** The text of each of a launch's files, by path. */
export async function renderFiles({ files, homeFiles }: CommandLine, dir: string): Promise<Record<string, string>> {
  const render = (folder: string, contents: Fields): Promise<[string, string]>[] =>
    Object.entries(contents).map(async ([name, content]): Promise<[string, string]> => {
      const path = join(folder, name);
      if (!isInside(folder, path))
        throw new ReinsError("invalid-spec", `The spec's file "${name}" lies outside the run's folder.`);
      return [path, await renderFile(name, content)];
    });
  return Object.fromEntries(await Promise.all([...render(dir, files), ...render(overlayHome(dir), homeFiles)]));
}

function linkInto(folder: string, lasting: string, names: string[] = []): void {
  makePrivateFolder(folder);
  for (const name of names) {
    const [target, link] = [resolve(lasting, name), resolve(folder, name)];
    makePrivateFolder(name.endsWith("/") ? target : dirname(target));
    makePrivateFolder(dirname(link));
    symlinkSync(target, link, name.endsWith("/") ? "junction" : "file");
  }
}

/** Fills a process's own folder. Returns the files that it wrote. */
export async function writeLaunchFiles(
  { spec, home, env }: Installation,
  commandLine: CommandLine,
  dir: string,
): Promise<string[]> {
  makePrivateFolder(ownTemp(dir));
  if (home?.isMoved) makePrivateFolder(home.path);
  if (home?.isOverlaid) linkInto(overlayHome(dir), home.path, spec.home?.keep);
  const mirror = spec.home?.mirror;
  if (mirror && home) {
    const real = env[mirror.env] || resolve(home.path, expandHome(mirror.of, env));
    linkInto(mirrorFolder(dir), real, mirror.link);
    for (const name of mirror.copy ?? [])
      if (isPlainFile(join(real, name))) copyFileSync(join(real, name), join(mirrorFolder(dir), name));
  }
  const files = Object.entries(await renderFiles(commandLine, dir));
  for (const [path, text] of files) {
    makePrivateFolder(dirname(path));
    writeFileSync(path, text, { mode: 0o600 });
  }
  return files.map(([path]) => path);
}
