import { accessSync, closeSync, constants, openSync, readFileSync, readSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { copyAround } from "./copies.ts";
import { isPlainFile } from "./files.ts";
import { checkoutRoot, isInside, realPath } from "./paths.ts";
import { orNothing } from "./timing.ts";

export function isExecutable(path: string): boolean {
  return isPlainFile(path) && orNothing(() => accessSync(path, constants.X_OK) ?? true) === true;
}

/** The folders of a PATH value that the checkout at `cwd` has no say in. */
export function trustedPath(path: string | undefined, cwd?: string): string[] {
  const folders = (path ?? "").split(delimiter).filter(isAbsolute);
  const roots = cwd ? [checkoutRoot(cwd), copyAround(cwd)?.original ?? []].flat() : [];
  // A user who works in their home folder, or above it, has installed what is there.
  const foreign = roots.filter((root) => !isInside(root, realPath(homedir()) ?? homedir()));
  return folders.filter(
    (folder) => !foreign.some((root) => isInside(root, folder) || isInside(root, realPath(folder) ?? folder)),
  );
}

export function findIn(folders: string[], name: string): string | undefined {
  const endings = process.platform === "win32" ? [".exe", ".cmd", ".bat"] : [""];
  return folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))).find(isExecutable);
}

/** A system program on PATH, never one that the checkout supplies. */
export function findProgram(
  name: string,
  cwd?: string,
  path: string | undefined = process.env.PATH,
): string | undefined {
  return findIn(trustedPath(path, cwd), name);
}

/** The program that an npm `.cmd` shim starts. Through cmd.exe, arguments are cut at 8,191 characters and `%NAME%` is expanded. */
export function shimTarget(path: string): string | undefined {
  const text = /\.cmd$/i.test(path) ? readFileSync(path, "latin1") : "";
  const named = /"%~?dp0%?\\([^"]+)"\s+%\*/.exec(text)?.[1];
  return named && /\.(exe|[cm]?js)$/i.test(named) ? realPath(join(dirname(path), ...named.split("\\"))) : undefined;
}

const SCRIPT_BYTES = 4096;

/** The programs that a script names at its start: its interpreter, and what a launcher hands over to. */
export function programsNamedIn(script: string): string[] {
  if (!isExecutable(script)) return [];
  const [start, file] = [Buffer.alloc(SCRIPT_BYTES), openSync(script, "r")];
  const text = start.toString("utf8", 0, readSync(file, start));
  closeSync(file);
  if (!text.startsWith("#!")) return [];
  const spelledOut = text.replace(/\$\{0%\/\*\}|\$basedir|\$\(dirname "?\$0"?\)/g, () => dirname(script));
  const named = [...spelledOut.matchAll(/["'](\/[^"'$\0]+)["']|(?:^#!|\s)(\/[^\s"'$\0]+)/g)].map(
    ([, a, b]) => a ?? b ?? "",
  );
  return named.filter((path) => realPath(path) && (isExecutable(path) || /\.([cm]?js|py|jar)$/.test(path)));
}
