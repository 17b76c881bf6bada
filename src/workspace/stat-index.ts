import { renameSync, type Stats, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { breather } from "../util/timing.ts";
import { type BytePath, lookAt, TICK_MS } from "./byte-paths.ts";
import { entryLength, ID_AT, IndexFile, SIZE_AT } from "./index-file.ts";
import { type PrivateGit, splitAtNul } from "./private-git.ts";
import { modeOf } from "./sightings.ts";

const [FLAGS_AT, NAME_AT] = [60, 62];
const CHECKSUM = 20;
/** Git holds each path against each name. */
const MOST_NAMES = 64;

/** Git would read each file that is no older than its index. */
const FAR_FUTURE = new Date("2100-01-01");

/** What stands in the place of a file's hash: all that would show a change, to a finer degree than git's own fields. */
function exactStamp({ ino, mtimeMs, ctimeMs }: Stats, into: Buffer = Buffer.alloc(20), at = 0): Buffer {
  into.writeUInt32BE(ino % 2 ** 32, at);
  into.writeDoubleBE(mtimeMs, at + 4);
  into.writeDoubleBE(ctimeMs, at + 12);
  return into;
}

function entryOf(path: BytePath, stats: Stats, isFinal: boolean): Buffer {
  const { ctimeMs, mtimeMs, ino, uid, gid, size } = stats;
  const entry = Buffer.allocUnsafe(entryLength(NAME_AT + path.length)).fill(0);
  // Git compares whole seconds, so within the current one it must be made to ask.
  const isThisSecond = Math.floor(ctimeMs / 1000) >= Math.floor((Date.now() - TICK_MS) / 1000);
  const ctime = isThisSecond || !isFinal ? 0 : ctimeMs / 1000;
  const fields = [ctime, 0, mtimeMs / 1000, 0, 0, ino, Number.parseInt(modeOf(stats), 8), uid, gid, size];
  for (const [at, value] of fields.entries()) entry.writeUInt32BE(value >>> 0, at * 4);
  if (isFinal) exactStamp(stats, entry, ID_AT);
  else entry.fill(0xff, ID_AT, FLAGS_AT);
  entry.writeUInt16BE(Math.min(path.length, 0xfff), FLAGS_AT);
  entry.write(path, NAME_AT, "latin1");
  return entry;
}

/**
 * The size and times of every file in a tree, kept as a git index that holds no hashes. Git can then find the changed
 * ones, on several threads and off the event loop, in a third of the time that a walk takes here.
 */
export class StatIndex {
  readonly #git: PrivateGit;
  readonly #name: string;
  readonly #root: string;
  readonly #pending = new Map<BytePath, Buffer | undefined>();
  #stored: IndexFile | undefined;

  constructor(git: PrivateGit, name: string, root: string) {
    this.#git = git;
    this.#name = name;
    this.#root = root;
  }

  /** The files that are not as they were noted, or are gone. With `within`, others than those under these names may be left out. */
  async changed(within: BytePath[] = []): Promise<BytePath[]> {
    const call = { workTree: this.#root, index: this.#name };
    const isShort = within.length <= MOST_NAMES && within.every((name) => /^[\w.@+ -]+$/.test(name));
    const fields = splitAtNul(
      await this.#git.run(["diff-files", "-z", "--raw", "--", ...(isShort ? within : [])], call),
    );
    const changed: BytePath[] = [];
    const breathe = breather();
    for (let at = 0; at < fields.length; at += 2) {
      const [record = "", path = ""] = [fields[at], fields[at + 1]];
      const stats = record.endsWith("D") ? undefined : lookAt(this.#root, path);
      if (stats && record.includes(exactStamp(stats).toString("hex"))) this.note(path, stats);
      else changed.push(path);
      await breathe();
    }
    return changed;
  }

  has(path: BytePath): boolean {
    return this.#pending.has(path)
      ? Boolean(this.#pending.get(path))
      : this.#index.pathAt(this.#index.placeOf(path)) === path;
  }

  /** Unless it `isFinal`, the file counts as changed at the next look. */
  note(path: BytePath, stats: Stats, isFinal = true): void {
    this.#pending.set(path, entryOf(path, stats, isFinal));
  }

  forget(path: BytePath): void {
    this.#pending.set(path, undefined);
  }

  /** The sum of the files' sizes, as last saved. */
  get bytes(): number {
    let sum = 0;
    for (let place = 0; place < this.#index.count; place++) sum += this.#index.numberAt(place, SIZE_AT);
    return sum;
  }

  save(): void {
    if (this.#pending.size === 0) return;
    const index = this.#index;
    const { bytes, starts } = index;
    const header = Buffer.from("DIRC\0\0\0\x02\0\0\0\0", "latin1");
    const pieces = [header] as Buffer[];
    let [next, count] = [0, index.count];
    for (const path of [...this.#pending.keys()].sort()) {
      const place = index.placeOf(path);
      const [entry, replaces] = [this.#pending.get(path), index.pathAt(place) === path];
      if (place > next) pieces.push(bytes.subarray(starts[next], starts[place]));
      if (entry) pieces.push(entry);
      next = place + Number(replaces);
      count += Number(Boolean(entry)) - Number(replaces);
    }
    header.writeUInt32BE(count, 8);
    const file = join(this.#git.dir, this.#name);
    const whole = Buffer.concat([...pieces, bytes.subarray(starts[next], starts.at(-1)), Buffer.alloc(CHECKSUM)]);
    writeFileSync(`${file}~`, whole);
    utimesSync(`${file}~`, FAR_FUTURE, FAR_FUTURE);
    renameSync(`${file}~`, file);
    this.#pending.clear();
    this.#stored = new IndexFile(whole);
  }

  get #index(): IndexFile {
    this.#stored ??= IndexFile.read(join(this.#git.dir, this.#name));
    return this.#stored;
  }
}
