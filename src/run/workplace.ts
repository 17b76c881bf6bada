import { couldWrite } from "../launch/posture.ts";
import type { Changes, ResolvedOptions } from "../types.ts";
import type { Lock } from "../util/locks.ts";
import { resolveCwd } from "../vendor/installation.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { RunContext } from "./context.ts";

export interface Worker extends Omit<Lock, "on"> {
  signal: AbortSignal;
  tell(message: string): void;
  /** Holds a session's copy from one turn to the next. */
  session?: { workspace(): Workspace | undefined; keep(workspace: Workspace): void };
}

/** One run's hold on the files that it works on: a lock on a folder, or a copy. A run that only reads in place needs none. */
export class Workplace {
  readonly #context: RunContext;
  readonly #worker: Worker;
  #lock: Lock | undefined;
  #workspace: Workspace | undefined;
  #hasBegun = false;

  constructor(context: RunContext, worker: Worker) {
    this.#context = context;
    this.#worker = worker;
  }

  get isCopy(): boolean {
    return Boolean(this.#workspace?.isCopy);
  }

  /** Whether an attempt with these options can follow without a new `reserve`. */
  suits(options: ResolvedOptions): boolean {
    return this.#workspace?.suits(options) ?? !couldWrite(options);
  }

  /** Waits until the files are free. Resolves with whether they may have changed meanwhile. */
  async reserve(options: ResolvedOptions, conversation: string | undefined): Promise<boolean> {
    const { who, awaitedBy, signal, tell, session } = this.#worker;
    const wantsCopy = options.workspace === "copy";
    if (!wantsCopy && !couldWrite(options)) return false;
    let hasWaited = false;
    if (!wantsCopy && options.permission === "edit") {
      const folder = resolveCwd(options.cwd);
      const onWait = (): void =>
        tell(`Waiting for another run to finish editing ${folder}. With workspace: "copy" they run at once.`);
      this.#lock = { who, awaitedBy, on: folder };
      hasWaited = await this.#context.folders.acquire(this.#lock, signal, onWait);
    }
    const kept = session?.workspace();
    const workspace = kept?.suits(options) ? kept : new (await import("../workspace/workspace.ts")).Workspace(options);
    if (wantsCopy && !workspace.isCopy) {
      const holder = session && !kept ? "session" : "run";
      const isAwaited = awaitedBy.length > 0;
      await workspace.takeCopy(this.#context.config.copies, { holder, conversation, isAwaited, signal, tell });
      if (holder === "session") session?.keep(workspace);
    }
    this.#workspace = workspace;
    return hasWaited;
  }

  /** Ahead of each attempt. On a copy, it starts from the files that the run started from. */
  async beginAttempt(): Promise<void> {
    const isFirst = !this.#hasBegun;
    this.#hasBegun = true;
    await (isFirst ? this.#workspace?.beginRun(this.#worker) : this.#workspace?.restartRun(this.#worker));
  }

  /** The options of a turn that works here. */
  place(options: ResolvedOptions): ResolvedOptions {
    return this.#workspace?.suits(options) ? this.#workspace.place(options) : options;
  }

  async look(author: "agent" | "others"): Promise<void> {
    await this.#workspace?.look(author);
  }

  /** Lets go of the files, and gives what the agent has changed. Never rejects. */
  async leave(conversation: string | undefined): Promise<Changes | undefined> {
    const workspace = this.#workspace;
    const changes = this.#hasBegun ? await workspace?.endRun(conversation) : undefined;
    if (changes?.incomplete)
      this.#worker.tell(
        `The changes have no patch. ${changes.incomplete}${changes.copy ? ` They are kept in ${changes.copy}.` : ""}`,
      );
    if (workspace !== this.#worker.session?.workspace()) workspace?.close();
    this.#context.folders.release(this.#lock);
    this.#workspace = undefined;
    this.#hasBegun = false;
    return changes;
  }
}
