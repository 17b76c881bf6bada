import { existsSync, readFileSync } from "node:fs";
import { type BytePath, parentOf } from "./byte-paths.ts";

const HEADER = 12;
export const MODE_AT = 24;
export const SIZE_AT = 36;
export const ID_AT = 40;

const [ASSUME_UNCHANGED, EXTENDED, NAME_LENGTH] = [0x8000, 0x4000, 0xfff];

/** With the NULs that end its name and fill it up to a multiple of eight. */
export const entryLength = (nameEnd: number): number => (nameEnd + 8) & ~7;

/**
 * A git index in version 2 or 3, as gitformat-index(5) has it. Its entries are sorted by path, and are searched where they
 * lie: to have git list them would take as long as all the rest of a look at the checkout.
 */
export class IndexFile {
  readonly bytes: Buffer;
  /** The place of each entry, and of the end of the last. */
  readonly starts: number[] = [HEADER];
  readonly #flagsAt: number;

  constructor(bytes: Buffer, idLength = 20) {
    this.bytes = bytes;
    this.#flagsAt = ID_AT + idLength;
    for (let left = this.#isPrefixed ? 0 : bytes.readUInt32BE(8), at = HEADER; left > 0; left--) {
      at += entryLength(this.#nameEnd(at) - at);
      this.starts.push(at);
    }
  }

  /** A missing file is an empty index. */
  static read(path: string, idLength?: number): IndexFile {
    return new IndexFile(existsSync(path) ? readFileSync(path) : Buffer.alloc(HEADER), idLength);
  }

  get count(): number {
    return this.starts.length - 1;
  }

  /** Whether it lists every file, as one that is in version 4, split or sparse does not. */
  get isWhole(): boolean {
    const checksumAt = this.bytes.length - (this.#flagsAt - ID_AT);
    for (
      let at = this.starts.at(-1) as number;
      at + 8 <= checksumAt && !this.#isPrefixed;
      at += 8 + this.bytes.readUInt32BE(at + 4)
    )
      if (/^[a-z]/.test(this.bytes.toString("latin1", at, at + 1))) return false;
    return !this.#isPrefixed;
  }

  pathAt(place: number): BytePath | undefined {
    const start = this.starts[place] as number;
    return place < this.count ? this.bytes.toString("latin1", this.#nameStart(start), this.#nameEnd(start)) : undefined;
  }

  /** Where the path is, or would go. */
  placeOf(path: BytePath): number {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.pathAt(middle) as BytePath) < path) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  numberAt(place: number, field: typeof MODE_AT | typeof SIZE_AT): number {
    return this.bytes.readUInt32BE((this.starts[place] as number) + field);
  }

  idAt(place: number): string {
    const start = this.starts[place] as number;
    return this.bytes.toString("hex", start + ID_AT, start + this.#flagsAt);
  }

  /** Whether the user has told git not to look at the file, or has only announced it. */
  isFlagged(place: number): boolean {
    return (this.#flags(this.starts[place] as number) & (ASSUME_UNCHANGED | EXTENDED)) !== 0;
  }

  /** The places of the entries that pass. */
  where(passes: (place: number) => boolean): number[] {
    const places: number[] = [];
    for (let place = 0; place < this.count; place++) if (passes(place)) places.push(place);
    return places;
  }

  /** The folders below the top that have a file of this name. */
  foldersWith(name: string): BytePath[] {
    const folders: BytePath[] = [];
    const end = this.starts.at(-1) as number;
    for (
      let at = this.bytes.indexOf(`/${name}\0`), place = 0;
      at >= 0 && at < end;
      at = this.bytes.indexOf(`/${name}\0`, at + 1)
    ) {
      while ((this.starts[place + 1] as number) <= at) place++;
      folders.push(parentOf(this.pathAt(place) as BytePath));
    }
    return folders;
  }

  /** The files and folders at the top. */
  get topNames(): BytePath[] {
    const names: BytePath[] = [];
    for (let place = 0; place < this.count; ) {
      const [name = "", inner] = (this.pathAt(place) as BytePath).split("/");
      names.push(name);
      // "0" is the character after the slash.
      place = inner === undefined ? place + 1 : this.placeOf(`${name}0`);
    }
    return names;
  }

  get #isPrefixed(): boolean {
    return this.bytes.readUInt32BE(4) > 3;
  }

  #flags(start: number): number {
    return this.bytes.readUInt16BE(start + this.#flagsAt);
  }

  #nameStart(start: number): number {
    return start + this.#flagsAt + (this.#flags(start) & EXTENDED ? 4 : 2);
  }

  #nameEnd(start: number): number {
    const [from, length] = [this.#nameStart(start), this.#flags(start) & NAME_LENGTH];
    return length < NAME_LENGTH ? from + length : this.bytes.indexOf(0, from);
  }
}
