import {
  chmodSync,
  constants,
  lstatSync,
  lutimesSync,
  mkdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { copiesDir } from "../util/copies.ts";
import { storedJson, writePrivateFile } from "../util/files.ts";
import { realPathToBe } from "../util/paths.ts";
import { breather } from "../util/timing.ts";
import { contentInCopy, type Trees, targetInCopy } from "./adapt.ts";
import {
  type BytePath,
  childOf,
  isSettled,
  lookAt,
  namesIn,
  parentOf,
  removeAt,
  stampOf,
  toBytePath,
  under,
} from "./byte-paths.ts";
import type { PrivateGit } from "./private-git.ts";
import { isFileOrLink } from "./sightings.ts";
import { StatIndex } from "./stat-index.ts";

const AT_ONCE = 16;
/** What another user's files, or files that go while they are read, give. */
const OUT_OF_REACH = ["EACCES", "EPERM", "ENOENT", "ENOTDIR"];

/** Git notes only files, so folders are noted here: the stamp of the original and that of the copy. */
type Folders = Map<BytePath, [original: string, copy: string]>;

interface Notes {
  folders: [BytePath, [string, string]][];
  repositories: BytePath[];
  adapted: BytePath[];
}

/** Keeps a copy equal to its original, by redoing only what has changed on either side. Git folders are left to others. */
export class Mirror {
  readonly #trees: Trees;
  readonly #notesFile: string;
  readonly #ofOriginal: StatIndex;
  readonly #ofCopy: StatIndex;
  readonly #folders: Folders;
  readonly #repositories: Set<BytePath>;
  readonly #adapted: Set<BytePath>;
  /** The pool of copies, where the checkout holds it. */
  readonly #pool: BytePath;
  /** During an update: the files to copy, the folders that have been listed, and what could not be read. */
  #toCopy = new Map<BytePath, Stats>();
  #listed = new Set<BytePath>();
  #unreadable: BytePath[] = [];

  constructor(trees: Trees, git: PrivateGit) {
    this.#trees = trees;
    this.#notesFile = join(git.dir, "folders.json");
    this.#ofOriginal = new StatIndex(git, "original", trees.original);
    this.#ofCopy = new StatIndex(git, "copy", trees.copy);
    const notes: Partial<Notes> = storedJson(this.#notesFile) ?? {};
    this.#folders = new Map(notes.folders ?? [["", ["", ""]]]);
    this.#repositories = new Set(notes.repositories);
    this.#adapted = new Set(notes.adapted);
    this.#pool = toBytePath(relative(trees.original, realPathToBe(copiesDir())));
  }

  /** The top, and the folders that have a `.git` in the original. */
  get repositories(): BytePath[] {
    return [...this.#repositories].filter((folder) => this.#folders.has(folder));
  }

  get adapted(): BytePath[] {
    return [...this.#adapted];
  }

  get bytes(): number {
    return this.#ofCopy.bytes;
  }

  /** The copy's files that have been changed or removed since the update. */
  readonly touched = (within: BytePath[]): Promise<BytePath[]> => this.#ofCopy.changed(within);

  /** Returns the paths that could not be read. `admit` is asked about the bytes to copy, and may throw. */
  async update(signal: AbortSignal, admit: (bytes: number) => Promise<void>): Promise<BytePath[]> {
    const { original, copy } = this.#trees;
    [this.#toCopy, this.#listed, this.#unreadable] = [new Map(), new Set(), []];
    if (!lstatSync(copy, { throwIfNoEntry: false })?.isDirectory()) rmSync(copy, { force: true });
    mkdirSync(copy, { recursive: true });
    chmodSync(copy, 0o700);
    const scans = Promise.all([this.#ofOriginal.changed(), this.#ofCopy.changed()]);
    const [stale, changed] = await Promise.all([this.#staleFolders(), scans]);
    const breathe = breather(signal);
    // Folders go first, from the top down, so that nothing is ever done through a link.
    for (const folder of [...this.#folders.keys()].sort())
      if (stale.has(folder) || !this.#folders.has(parentOf(folder))) await this.#mend(folder, breathe);
    for (const path of new Set(changed.flat())) await this.#mend(path, breathe);
    await admit([...this.#toCopy.values()].reduce((sum, { size }) => sum + size, 0));

    const files = this.#toCopy.entries();
    const lane = async (): Promise<void> => {
      for (const [path, stats] of files) {
        signal.throwIfAborted();
        await this.#copy(path, stats).catch((error) => this.#skip(path, error));
      }
    };
    const failure = (await Promise.allSettled(Array.from({ length: AT_ONCE }, lane))).find(
      (each) => each.status === "rejected",
    );
    if (failure) throw failure.reason;
    for (const path of this.#toCopy.keys()) {
      const stats = lookAt(copy, path);
      if (stats) this.#ofCopy.note(path, stats);
      await breathe();
    }
    for (const folder of this.#listed) {
      const [stamps, stats] = [this.#folders.get(folder), lookAt(copy, folder)];
      if (stamps && stats) stamps[1] = stampOf(stats);
    }
    this.#save();
    return this.#unreadable.filter((path) => lookAt(original, path));
  }

  /** A host that is killed in between leaves notes that are behind, which only costs a second copy of some files. */
  #save(): void {
    this.#ofCopy.save();
    this.#ofOriginal.save();
    const notes: Notes = { folders: [...this.#folders], repositories: this.repositories, adapted: this.adapted };
    writePrivateFile(this.#notesFile, JSON.stringify(notes));
  }

  async #staleFolders(): Promise<Set<BytePath>> {
    const breathe = breather();
    const isAsNoted = (root: string, folder: BytePath, stamp: string): boolean => {
      const stats = lookAt(root, folder);
      return stats !== undefined && stampOf(stats) === stamp;
    };
    const stale = new Set<BytePath>();
    for (const [folder, [original, copy]] of this.#folders) {
      if (!isAsNoted(this.#trees.original, folder, original) || !isAsNoted(this.#trees.copy, folder, copy))
        stale.add(folder);
      await breathe();
    }
    return stale;
  }

  /** Makes one path of the copy what it is in the original. */
  async #mend(path: BytePath, breathe: () => unknown): Promise<void> {
    if (this.#listed.has(path) || this.#toCopy.has(path)) return;
    await breathe();
    const { original, copy } = this.#trees;
    const isInFolder = path === "" || this.#folders.has(parentOf(path));
    const stats = isInFolder && path !== this.#pool ? lookAt(original, path) : undefined;
    if (!path && !stats) throw new Error(`${original} is gone.`);
    for (const index of [this.#ofOriginal, this.#ofCopy]) if (index.has(path)) index.forget(path);
    this.#adapted.delete(path);
    if (stats?.isDirectory()) return this.#mendFolder(path, stats, breathe);
    this.#folders.delete(path);
    if (isInFolder) removeAt(copy, path);
    if (isFileOrLink(stats)) this.#toCopy.set(path, stats);
  }

  async #mendFolder(folder: BytePath, stats: Stats, breathe: () => unknown): Promise<void> {
    const { original, copy } = this.#trees;
    const found = lookAt(copy, folder);
    // In a folder that was closed, a change would not have been seen.
    const isThere = found?.isDirectory() && (found.mode & 0o700) === 0o700;
    if (found && !isThere) removeAt(copy, folder);
    if (!isThere) mkdirSync(under(copy, folder));
    if (folder) chmodSync(under(copy, folder), (stats.mode & 0o777) | 0o700);
    this.#folders.set(folder, [isSettled(stats) ? stampOf(stats) : "", ""]);
    this.#listed.add(folder);
    let wanted = new Set<string>();
    try {
      wanted = new Set(namesIn(original, folder));
    } catch (error) {
      this.#skip(folder, error);
    }
    const present = new Set(isThere ? namesIn(copy, folder) : []);
    if (wanted.delete(".git") || !folder) this.#repositories.add(folder);
    else this.#repositories.delete(folder);
    for (const name of new Set([...wanted, ...present])) {
      const path = childOf(folder, name);
      const isNoted = (): boolean => this.#folders.has(path) || (this.#ofOriginal.has(path) && this.#ofCopy.has(path));
      if (name === ".git" && this.#repositories.has(folder)) continue;
      if (!wanted.has(name) || !present.has(name) || !isNoted()) await this.#mend(path, breathe);
    }
  }

  async #copy(path: BytePath, stats: Stats): Promise<void> {
    const { original, copy } = this.#trees;
    const to = under(copy, path);
    const link = stats.isSymbolicLink() ? targetInCopy(this.#trees, path) : undefined;
    const adapted = link ? undefined : contentInCopy(this.#trees, path, stats);
    const isFinal = isSettled(stats);
    if (link) symlinkSync(link.target, to);
    else if (adapted) writeFileSync(to, adapted, { flag: "wx", mode: stats.mode });
    else await copyFile(under(original, path), to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    // Build tools and git go by the times.
    lutimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    if (adapted || link?.isAdapted) this.#adapted.add(path);
    this.#ofOriginal.note(path, stats, isFinal);
  }

  /** Its folder is listed again at the next update. */
  #skip(path: BytePath, error: unknown): void {
    if (!OUT_OF_REACH.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    this.#unreadable.push(path);
    const stamps = this.#folders.get(path) ?? this.#folders.get(parentOf(path));
    if (stamps) stamps[0] = "";
  }
}
