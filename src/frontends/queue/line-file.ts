import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  createReadStream,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  openSync,
  renameSync,
  rmSync,
} from "node:fs";
import { messageOf } from "../../errors.ts";
import { ReinsError } from "../../index.ts";
import { lineSplitter } from "../../util/lines.ts";
import { MiB, parseJson } from "../../util/text.ts";

/** Room for a vendor's longest line, escaped once more. */
const MAX_LINE = 256 * MiB;

/** How every line that `append` writes begins. Only such a line is ever dropped as half-written. */
const OPENING = '{"id":';

/** A file of JSON lines that survives its writer being killed at any moment. */
export class LineFile<Line extends { id: unknown }> {
  readonly path: string;
  #fd: number;
  #lacksNewline = false;

  constructor(path: string, mode?: number) {
    this.path = path;
    this.#fd = openSync(path, "a", mode);
  }

  /** Hands over each line. A half-written last one is cut off; any other that `accept` rejects is an error. */
  async read(accept: (value: unknown) => boolean): Promise<void> {
    let number = 0;
    let bad: { number: number; isTorn: boolean } | undefined;
    const lines = lineSplitter(
      (text) => {
        number++;
        if (bad || text.trim() === "") return;
        const value = parseJson(text.trim());
        if (value === undefined) bad = { number, isTorn: text.startsWith(OPENING) || OPENING.startsWith(text) };
        else if (!accept(value)) bad = { number, isTorn: false };
      },
      { limit: MAX_LINE },
    );
    for await (const chunk of createReadStream(this.path, "utf8") as AsyncIterable<string>) {
      lines.write(chunk);
      this.#lacksNewline = !chunk.endsWith("\n");
    }
    lines.end();
    if (!bad) return;
    if (bad.isTorn && bad.number === number && this.#lacksNewline) return this.#cutLastLine();
    const remedy = "Name another file with --out or, if this one holds your results, mend or delete that line.";
    throw new ReinsError(
      "invalid-option",
      `${this.path}, line ${bad.number}: This is not a line that this version of reins batch writes. ${remedy}`,
    );
  }

  /** Writes the whole line, or throws and leaves none of it. */
  append({ id, ...rest }: Line): void {
    const { size } = fstatSync(this.#fd);
    try {
      appendFileSync(this.#fd, `${this.#lacksNewline ? "\n" : ""}${JSON.stringify({ id, ...rest })}\n`);
    } catch (error) {
      ftruncateSync(this.#fd, size);
      throw new Error(`Cannot write to ${this.path}: ${messageOf(error)}.`);
    }
    this.#lacksNewline = false;
  }

  /** Makes what is written survive a power cut too. */
  flush(): void {
    fdatasyncSync(this.#fd);
  }

  /** Replaces the file, all at once, with the lines that pass. */
  async keep(passes: (line: Line) => boolean): Promise<void> {
    const next = new LineFile<Line>(`${this.path}.${randomUUID()}`, fstatSync(this.#fd).mode);
    const copying = this.read((line) => {
      if (passes(line as Line)) next.append(line as Line);
      return true;
    });
    await copying.catch((error) => {
      next.close();
      rmSync(next.path);
      throw error;
    });
    next.flush();
    renameSync(next.path, this.path);
    this.close();
    [this.#fd, this.#lacksNewline] = [next.#fd, false];
  }

  close(): void {
    closeSync(this.#fd);
  }

  // Counted in bytes, since the line may end in the middle of a character.
  async #cutLastLine(): Promise<void> {
    let [offset, end] = [0, 0];
    for await (const chunk of createReadStream(this.path) as AsyncIterable<Buffer>) {
      const newline = chunk.lastIndexOf("\n");
      if (newline >= 0) end = offset + newline + 1;
      offset += chunk.length;
    }
    ftruncateSync(this.#fd, end);
    this.#lacksNewline = false;
  }
}
