import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { memory } from "../util/cache.ts";
import { storedText } from "../util/files.ts";
import { type BytePath, lookWithin, toText } from "./byte-paths.ts";
import { IndexFile, MODE_AT, SIZE_AT } from "./index-file.ts";
import { nulSeparated, PrivateGit, splitAtNul, type Version } from "./private-git.ts";
import type { RepositoryRecord } from "./repository-record.ts";

const CONVERTS = /\b(text|eol|crlf|filter|ident|working-tree-encoding)\b/;

const knownConverted = memory<Promise<BytePath[]>>(64);

/** Asks a recorded repository about a folder of files. All paths are from the checkout's top. */
export class Repository {
  readonly record: RepositoryRecord;
  readonly #git: PrivateGit;
  #index: IndexFile = IndexFile.read("");

  constructor(program: string, record: RepositoryRecord) {
    const settings = Object.entries(record.settings).map((pair) => pair.join("="));
    this.record = record;
    this.#git = new PrivateGit(program, record.dir, record.format, settings);
  }

  /** Call it before anything that asks about tracked files. */
  async readIndex(): Promise<void> {
    const { dir, format } = this.record;
    const read = (name: string): IndexFile => IndexFile.read(join(dir, name), format === "sha1" ? 20 : 32);
    this.#index = read("index");
    if (this.#index.isWhole) return;
    // Beside the one that git goes by, whose time must stay.
    copyFileSync(join(dir, "index"), join(dir, "whole"));
    await this.#git.run(["update-index", "--index-version=3", "--no-split-index", "--force-write-index"], {
      index: "whole",
    });
    this.#index = read("whole");
  }

  get keepsModes(): boolean {
    return !/^(false|no|off|0)$/i.test(this.record.settings["core.filemode"] ?? "");
  }

  tracked(path: BytePath): Version | undefined {
    const wanted = path.slice(this.record.prefix.length);
    const place = this.#index.placeOf(wanted);
    if (this.#index.pathAt(place) !== wanted || this.#isSubmodule(place)) return undefined;
    return { mode: this.#index.numberAt(place, MODE_AT).toString(8), id: this.#index.idAt(place) };
  }

  readonly #isSubmodule = (place: number): boolean => this.#index.numberAt(place, MODE_AT) === 0o160000;

  #listed(passes: (place: number) => boolean): BytePath[] {
    return this.#index.where(passes).map((place) => this.record.prefix + this.#index.pathAt(place));
  }

  get topNames(): BytePath[] {
    return this.#index.topNames;
  }

  get submodules(): BytePath[] {
    return this.#listed(this.#isSubmodule).map((path) => `${path}/`);
  }

  /** The files that the user has told git not to look at. */
  get unwatched(): BytePath[] {
    return this.#listed((place) => this.#index.isFlagged(place));
  }

  /** The tracked files that may differ from the index. */
  async modified(root: string): Promise<BytePath[]> {
    return (
      (await this.#ask(root, ["diff-files", "-z", "--name-only", "--ignore-submodules"])) ?? this.#listed(() => true)
    );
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
    const paths = await knownConverted(index.path, index.changedAt, async () => {
      const files = this.#index.where((place) => !this.#isSubmodule(place));
      const input = Buffer.from(files.map((place) => `${this.#index.idAt(place)}\n`).join(""));
      const sizes = String(
        await this.#git.run(["cat-file", "--buffer", "--batch-check=%(objectsize)"], { input }),
      ).split("\n");
      const differing = files.filter((place, at) => this.#index.numberAt(place, SIZE_AT) !== Number(sizes[at]));
      return differing.map((place) => this.#index.pathAt(place) as BytePath);
    });
    return paths.map((path) => prefix + path);
  }

  #mayConvert(root: string): boolean {
    const { settings, objects = "", prefix } = this.record;
    const inner = this.#index.foldersWith(".gitattributes");
    const files = ["", ...inner].map((folder) => join(root, toText(prefix + folder), ".gitattributes"));
    return (
      (settings["core.autocrlf"] ?? "false") !== "false" ||
      [...files, join(objects, "../info/attributes"), settings["core.attributesfile"] ?? ""].some((file) =>
        CONVERTS.test(storedText(file, "latin1")),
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
