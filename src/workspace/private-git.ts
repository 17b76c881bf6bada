import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { runGit } from "../util/git.ts";
import { type BytePath, bytesOf } from "./byte-paths.ts";

/** One state of a file, as git would list it. */
export interface Version {
  mode: string;
  id: string;
}

export type HashFormat = "sha1" | "sha256";

interface Call {
  workTree?: string;
  /** The name of an index file in the git folder. */
  index?: string;
  input?: Buffer;
  maxBuffer?: number;
}

/** It outranks every `.gitattributes`: content is taken byte for byte, and no driver has a say. */
const NO_CONVERSION = "* -text -filter -ident !eol !working-tree-encoding !merge !whitespace";

export const nulSeparated = (items: BytePath[]): Buffer => bytesOf(items.map((item) => `${item}\0`).join(""));
export const splitAtNul = (output: Buffer): BytePath[] => output.toString("latin1").split("\0").slice(0, -1);

/** Whether a patch may name it: nothing outside the checkout, and nothing of git's own. */
export const isCheckoutPath = (path: BytePath): boolean => !/(^|\/)(\.{0,2}|\.git)(\/|$)/i.test(path);

/** Makes an empty git folder that can read the objects in `borrowed`. */
export function makeGitFolder(dir: string, borrowed: string[]): void {
  for (const folder of ["objects/info", "refs", "info"]) mkdirSync(join(dir, folder), { recursive: true });
  writeFileSync(join(dir, "HEAD"), "ref: refs/heads/main\n");
  const lines = borrowed.map((path) => `${path.includes("\n") ? JSON.stringify(path) : path}\n`);
  writeFileSync(join(dir, "objects/info/alternates"), lines.join(""));
}

export function objectId(type: "blob" | "tree", content: Buffer, format: HashFormat): string {
  return createHash(format).update(`${type} ${content.length}\0`).update(content).digest("hex");
}

/**
 * Git on a git folder of Reins' own. It reads no settings of the checkout, the user or the machine, so it runs nothing
 * that they name, and it writes nowhere else.
 */
export class PrivateGit {
  readonly dir: string;
  readonly format: HashFormat;
  readonly #program: string;
  readonly #settings: string[];

  constructor(program: string, dir: string, format: HashFormat = "sha1", settings: string[] = []) {
    this.#program = program;
    this.dir = dir;
    this.format = format;
    this.#settings = settings.flatMap((setting) => ["-c", setting]);
  }

  create(borrowed: string[] = []): this {
    makeGitFolder(this.dir, borrowed);
    const config = `[core]\nrepositoryformatversion = 1\nprotectNTFS = false\n[extensions]\nobjectformat = ${this.format}\n`;
    writeFileSync(join(this.dir, "config"), config);
    this.treatAsBinary(false);
    return this;
  }

  treatAsBinary(isBinary: boolean): void {
    writeFileSync(join(this.dir, "info/attributes"), `${NO_CONVERSION} ${isBinary ? "-" : "!"}diff\n`);
  }

  run(args: string[], { workTree = this.dir, index = "index", ...rest }: Call = {}): Promise<Buffer> {
    const env = {
      GIT_DIR: this.dir,
      GIT_WORK_TREE: workTree,
      GIT_INDEX_FILE: join(this.dir, index),
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_GLOBAL: devNull,
      LC_ALL: "C",
    };
    return runGit(this.#program, [...this.#settings, ...args], { ...rest, cwd: workTree, env });
  }

  /** Not through git, which would touch a borrowed object that has the same content. */
  writeBlob(content: Buffer): string {
    return this.#write("blob", content);
  }

  /** A tree that holds only these files. */
  writeTree(files: [BytePath, Version][]): string {
    const [entries, folders] = [new Map<string, Version>(), new Map<string, [BytePath, Version][]>()];
    for (const [path, version] of files) {
      const name = path.slice(0, path.indexOf("/") + 1);
      if (!name) entries.set(path, version);
      else if (!folders.get(name)?.push([path.slice(name.length), version]))
        folders.set(name, [[path.slice(name.length), version]]);
    }
    // Git sorts a folder by its name with the slash.
    for (const [name, inner] of folders) entries.set(name, { mode: "40000", id: this.writeTree(inner) });
    const sorted = [...entries].sort(([a], [b]) => (a < b ? -1 : 1));
    return this.#write(
      "tree",
      Buffer.concat(
        sorted.flatMap(([name, { mode, id }]) => [
          bytesOf(`${mode} ${name.replace("/", "")}\0`),
          Buffer.from(id, "hex"),
        ]),
      ),
    );
  }

  #write(type: "blob" | "tree", content: Buffer): string {
    const id = objectId(type, content, this.format);
    const path = join(this.dir, "objects", id.slice(0, 2), id.slice(2));
    if (existsSync(path)) return id;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      `${path}~`,
      deflateSync(Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]), { level: 0 }),
    );
    renameSync(`${path}~`, path);
    return id;
  }

  /** Removes the objects of its own that are not named. */
  keepOnly(ids: Set<string | undefined>): void {
    const objects = join(this.dir, "objects");
    for (const start of readdirSync(objects).filter(({ length }) => length === 2))
      for (const rest of readdirSync(join(objects, start)))
        if (!ids.has(start + rest)) rmSync(join(objects, start, rest));
  }

  async readBlobs(ids: string[]): Promise<Buffer[]> {
    if (ids.length === 0) return [];
    const output = await this.run(["cat-file", "--batch"], { input: Buffer.from(`${ids.join("\n")}\n`) });
    let at = 0;
    return ids.map((id) => {
      const start = output.indexOf("\n", at) + 1;
      const size = Number(output.toString("latin1", at, start).split(" ")[2]);
      if (Number.isNaN(size)) throw new Error(`The repository has lost the object ${id}.`);
      at = start + size + 1;
      return output.subarray(start, start + size);
    });
  }

  async writeIndex(index: string, versions: [BytePath, Version | undefined][]): Promise<void> {
    rmSync(join(this.dir, index), { force: true });
    const lines = versions.flatMap(([path, version]) => (version ? `${version.mode} ${version.id}\t${path}` : []));
    await this.run(["update-index", "-z", "--index-info"], { index, input: nulSeparated(lines) });
  }
}
