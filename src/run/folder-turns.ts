import { isInside } from "../util/paths.ts";
import { deferred, unlessAborted } from "../util/timing.ts";

export interface Editor {
  /** The run, or whatever else will change the folder. */
  who: object;
  folder: string;
  /** The runs whose callbacks started it. */
  awaitedBy: object[];
}

/** Lets those who edit folders that overlap take turns, in the order in which they came. */
export class FolderTurns {
  /** In that order, each with whether it has the turn. */
  readonly #editors = new Map<Editor, boolean>();
  #left = deferred<void>();

  /** Resolves when it has the turn or `signal` aborts, with whether it had to wait. Call `leave` in either case. */
  async enter(editor: Editor, signal: AbortSignal, onWait?: () => void): Promise<boolean> {
    this.#editors.set(editor, false);
    const mustWait = this.#isBlocked(editor);
    if (mustWait) onWait?.();
    while (!signal.aborted && this.#isBlocked(editor)) await unlessAborted(this.#left.promise, signal);
    if (this.#editors.has(editor)) this.#editors.set(editor, !signal.aborted);
    return mustWait;
  }

  leave(editor: Editor): void {
    this.#editors.delete(editor);
    this.#left.resolve();
    this.#left = deferred();
  }

  #isBlocked(editor: Editor): boolean {
    const isAwaited = editor.awaitedBy.length > 0;
    // A run that waits for another writes nothing meanwhile.
    const paused = isAwaited ? [...this.#editors.keys()].flatMap(({ awaitedBy }) => awaitedBy) : [];
    let isEarlier = true;
    for (const [other, hasTurn] of this.#editors) {
      isEarlier &&= other !== editor;
      const goesFirst = other !== editor && (isAwaited ? hasTurn && !paused.includes(other.who) : hasTurn || isEarlier);
      if (goesFirst && (isInside(other.folder, editor.folder) || isInside(editor.folder, other.folder))) return true;
    }
    return false;
  }
}
