import { appendFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { handOver } from "../process/claim.ts";
import { type About, aboutFile, aboutOf, copyIn } from "../util/copies.ts";
import { storedText, writePrivateFile } from "../util/files.ts";
import { gitProgram } from "../util/git.ts";
import { borrowGit } from "./borrowed-git.ts";
import { type BytePath, removeAt, TICK_MS, toText } from "./byte-paths.ts";
import { Mirror } from "./mirror.ts";
import { PrivateGit } from "./private-git.ts";
import { Tracker } from "./tracker.ts";

export interface Refresh {
  signal: AbortSignal;
  /** The part of the copy whose changes are to be told, if any. */
  scope?: BytePath;
  /** Asked ahead of the copying, with the bytes that the copy will have. It may throw. */
  admit(bytes: number): Promise<void>;
}

const conversationsIn = (slot: string): string => join(slot, "conversations");

/** Many vendors find a conversation only in the folder where it began. */
export const heldConversation = (slot: string, conversation: string): boolean =>
  storedText(conversationsIn(slot)).includes(`\n${conversation}\n`);

/** A private copy of a checkout, in a slot of the pool that this process holds. */
export class Copy {
  readonly slot: string;
  readonly original: string;
  readonly root: string;

  constructor(slot: string, original: string) {
    this.slot = slot;
    this.original = original;
    this.root = copyIn(slot, original);
    if (!aboutOf(slot)) this.#describe({});
  }

  /** Makes it what the original is now. Gives the paths that could not be read, and a tracker that starts from there. */
  async refresh({ signal, scope, admit }: Refresh): Promise<{ unreadable: string[]; tracker?: Tracker }> {
    rmSync(this.#atWork, { force: true });
    const copiedAt = Date.now() - TICK_MS;
    const mirror = this.#mirror();
    const unreadable = await mirror.update(signal, async (incoming) => {
      const bytes = Math.max(incoming, aboutOf(this.slot)?.bytes ?? 0);
      await admit(bytes);
      this.#describe({ bytes });
    });
    // A file that changed in the tick in which it was copied would look as it did.
    const settled = sleep(TICK_MS);
    const tracker = scope === undefined ? undefined : this.#tracker(mirror);
    const trees = { original: this.original, copy: this.root };
    const borrowed = mirror.repositories.flatMap((folder) => borrowGit(trees, folder) ?? []);
    this.#describe({ borrowed, bytes: mirror.bytes });
    await Promise.all([
      tracker?.begin(scope ?? "", { root: this.original, copiedAt, adapted: mirror.adapted }),
      settled,
    ]);
    if (tracker) this.noteWork();
    return { unreadable: unreadable.map(toText), tracker };
  }

  /** `told` has the ids of changes that hold all the work in it. Without them, a run is at work. */
  noteWork(told: string[] = []): void {
    writeFileSync(this.#atWork, told.join(" "));
  }

  get told(): string[] {
    return storedText(this.#atWork).split(" ").filter(Boolean);
  }

  /** The tracker of the run that was at work here when its host was killed, if one was. */
  async resumeTracker(): Promise<Tracker | undefined> {
    if (!existsSync(this.#atWork) || !existsSync(this.root)) return undefined;
    const tracker = this.#tracker(this.#mirror());
    await tracker.resume();
    return tracker;
  }

  noteConversation(conversation: string): void {
    if (!heldConversation(this.slot, conversation)) appendFileSync(conversationsIn(this.slot), `\n${conversation}\n`);
  }

  /** Frees its disk space. The slot stays, and with it the way to its conversations. */
  async empty(): Promise<void> {
    for (const name of ["at-work", "notes", "tracker", "work"])
      await rm(join(this.slot, name), { recursive: true, force: true }).catch(() => removeAt(this.slot, name));
    this.#describe({ bytes: 0 });
  }

  /** With `isKept`, no run gets it until its folder is deleted. */
  release(isKept: boolean): void {
    rmSync(this.#atWork, { force: true });
    handOver(this.slot, isKept ? "kept" : "nobody");
  }

  /** It exists while the copy may hold work that is recorded nowhere else. */
  get #atWork(): string {
    return join(this.slot, "at-work");
  }

  #describe(news: Partial<About>): void {
    const about: About = {
      borrowed: [],
      bytes: 0,
      ...aboutOf(this.slot),
      ...news,
      original: this.original,
      usedAt: Date.now(),
    };
    writePrivateFile(aboutFile(this.slot), JSON.stringify(about));
  }

  #mirror(): Mirror {
    const git = new PrivateGit(gitProgram(this.original), join(this.slot, "notes"));
    return new Mirror(
      { original: this.original, copy: this.root },
      existsSync(join(git.dir, "info/attributes")) ? git : git.create(),
    );
  }

  #tracker({ touched }: Mirror): Tracker {
    return new Tracker({
      program: gitProgram(this.original),
      root: this.root,
      dir: join(this.slot, "tracker"),
      touched,
    });
  }
}
