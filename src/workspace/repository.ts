import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isPlainFile } from "../util/paths.ts";
import { type BytePath, lookWithin, toText } from "./byte-paths.ts";
import { nulSeparated, PrivateGit, splitAtNul, type Version } from "./private-git.ts";
import type { RepositoryRecord } from "./repository-record.ts";

const CONVERTS = /\b(text|eol|crlf|filter|ident|working-tree-encoding)\b/;

/** The latest answer for each index: it holds until that is written again. */
const convertedByIndex = new Map<string, { changedAt: number; paths: BytePath[] }>();
const MOST_REMEMBERED = 64;

/** Asks a recorded repository about a folder of files. All paths are from the checkout's top. */
export class Repository {
  readonly record: RepositoryRecord;
  readonly #git: PrivateGit;
  /** `tag mode id stage\tpath\0` for each tracked file, sorted by path. It is searched, since to parse it would take longer. */
  #listing = "";

  constructor(program: string, record: RepositoryRecord) {
    const settings = Object.entries(record.settings).map((pair) => pair.join("="));
    this.record = record;
    this.#git = new PrivateGit(program, record.dir, record.format, settings);
  }

  /** Call it before anything that asks about tracked files. */
  async readIndex(): Promise<void> {
    this.#listing = (await this.#git.run(["ls-files", "-z", "--stage", "-v"])).toString("latin1");
  }

  get keepsModes(): boolean {
    return !/^(false|no|off|0)$/i.test(this.record.settings["core.filemode"] ?? "");
  }

  tracked(path: BytePath): Version | undefined {
    const [listing, wanted] = [this.#listing, path.slice(this.record.prefix.length)];
    for (let low = 0, high = listing.length; low < high; ) {
      const start = listing.lastIndexOf("\0", ((low + high) >> 1) - 1) + 1;
      const [tab, end] = [listing.indexOf("\t", start), listing.indexOf("\0", start)];
      const found = listing.slice(tab + 1, end);
      if (found < wanted) low = end + 1;
      else if (found > wanted) high = start;
      else {
        const [, mode = "", id = ""] = listing.slice(start, tab).split(" ");
        return mode === "160000" ? undefined : { mode, id };
      }
    }
    return undefined;
  }

  /** The tracked paths whose line starts in this way. */
  #listed(start: string): BytePath[] {
    const lines = this.#listing.matchAll(new RegExp(`(?:^|\\0)${start}[^\\t]*\\t([^\\0]*)`, "g"));
    return Array.from(lines, ([, path]) => this.record.prefix + path);
  }

  get submodules(): BytePath[] {
    return this.#listed(". 160000").map((path) => `${path}/`);
  }

  /** The files that the user has told git not to look at. */
  get unwatched(): BytePath[] {
    return this.#listed("[^H]");
  }

  /** The tracked files that may differ from the index. */
  async modified(root: string): Promise<BytePath[]> {
    return (await this.#ask(root, ["diff-files", "-z", "--name-only", "--ignore-submodules"])) ?? this.#listed("");
  }

  /** The files that are neither tracked nor ignored. A repository among them ends with a slash. */
  async untracked(root: string): Promise<BytePath[]> {
    return (await this.#ask(root, ["ls-files", "-z", "--others", "--exclude-standard"])) ?? [];
  }

  /** Those of `paths` that the rules in `root` ignore. */
  async ignored(root: string, paths: BytePath[]): Promise<BytePath[]> {
    // With `./`, so that no name is read as a pattern.
    const input = nulSeparated(paths.map((path) => `./${path.slice(this.record.prefix.length)}`));
    const found = await this.#ask(root, ["check-ignore", "-z", "--no-index", "--stdin"], input).catch((error) => {
      if (error.code !== 1) throw error;
    });
    return (found ?? []).map((path) => this.record.prefix + path.slice(this.record.prefix.length + 2));
  }

  /** The files that git stores in another form than the disk has, as with CRLF. Their size on disk tells them. */
  async converted(root: string): Promise<BytePath[]> {
    const { index, prefix } = this.record;
    if (!index || !this.#mayConvert(root)) return [];
    let known = convertedByIndex.get(index.path);
    if (known?.changedAt !== index.changedAt) {
      const listing = (await this.#git.run(["ls-files", "-z", "--stage", "--debug"])).toString("latin1");
      const files = [...listing.matchAll(/^100\d+ (\w+) \d\t([^\0]*)\0(?:.*\n){4} *size: (\d+)/gm)];
      const input = Buffer.from(files.map(([, id]) => `${id}\n`).join(""));
      const sizes = String(
        await this.#git.run(["cat-file", "--buffer", "--batch-check=%(objectsize)"], { input }),
      ).split("\n");
      known = {
        changedAt: index.changedAt,
        paths: files.flatMap(([, , path = "", size], at) => (size === sizes[at] ? [] : path)),
      };
      if (convertedByIndex.size >= MOST_REMEMBERED) convertedByIndex.clear();
      convertedByIndex.set(index.path, known);
    }
    return known.paths.map((path) => prefix + path);
  }

  #mayConvert(root: string): boolean {
    const { settings, objects = "", prefix } = this.record;
    const inner = [...this.#listing.matchAll(/\/\.gitattributes\0/g)].map(({ index }) =>
      this.#listing.slice(this.#listing.lastIndexOf("\t", index) + 1, index),
    );
    const files = ["", ...inner].map((folder) => join(root, toText(prefix + folder), ".gitattributes"));
    return (
      (settings["core.autocrlf"] ?? "false") !== "false" ||
      [...files, join(objects, "../info/attributes"), settings["core.attributesfile"] ?? ""].some(
        (file) => isPlainFile(file) && CONVERTS.test(readFileSync(file, "latin1")),
      )
    );
  }

  /** Nothing where its folder is gone. */
  async #ask(root: string, args: string[], input?: Buffer): Promise<BytePath[] | undefined> {
    const { prefix } = this.record;
    if (!lookWithin(root, prefix.slice(0, -1))?.isDirectory()) return undefined;
    const output = await this.#git.run(args, { workTree: join(root, toText(prefix)), input });
    return splitAtNul(output).map((path) => prefix + path);
  }
}
