import { join, relative, resolve, sep } from "node:path";
import { messageOf } from "../errors.ts";
import { couldWrite, wideningOf } from "../launch/posture.ts";
import { makeScratch, removeScratch } from "../process/owner.ts";
import { checkoutOf } from "../sandbox/reach.ts";
import type { Config } from "../spec/schema.gen.ts";
import type { Changes, ResolvedOptions } from "../types.ts";
import { gitProgram } from "../util/git.ts";
import { expandHome } from "../util/paths.ts";
import { orNothing } from "../util/timing.ts";
import { resolveCwd } from "../vendor/installation.ts";
import { applyChanges } from "./apply.ts";
import { type BytePath, toBytePath } from "./byte-paths.ts";
import type { Copy } from "./copy.ts";
import { describeEdits, newChangesId } from "./patch.ts";
import { CopyPool, type Wish } from "./pool.ts";
import type { Version } from "./private-git.ts";
import { saveChanges } from "./saved.ts";
import { type Edits, Tracker } from "./tracker.ts";

type Controls = Pick<Wish, "signal" | "tell">;

/** The files that a run works on, in place or in a copy, and what the agent has done to them. A session keeps its copy. */
export class Workspace {
  /** The caller's folder, and the checkout that holds it. */
  readonly #cwd: string;
  readonly #root: string;
  /** What the run could change, if it is to be told. */
  readonly #scope: BytePath | undefined;
  readonly #baseChanges: readonly Changes[];
  #copy: { copy: Copy; pool: CopyPool } | undefined;
  #scratch: string | undefined;
  #tracker: Tracker | undefined;
  #isSetUp = false;
  #hasEarlierRuns = false;
  /** For the current run: each changed file as it was at first, the agent's own edits, and why those are not known. */
  #baseline = new Map<BytePath, Version | undefined>();
  #edits: Edits = new Map();
  #fault: string | undefined;
  #isKept = false;
  /** The ids of the changes of its runs so far. */
  readonly #told: string[] = [];

  constructor(options: ResolvedOptions) {
    this.#cwd = resolveCwd(options.cwd);
    const checkout = checkoutOf(this.#cwd, process.env);
    this.#root = checkout ?? this.#cwd;
    this.#baseChanges = options.baseChanges ?? [];
    // A run that is held to its folder is not blamed for what others do beside it.
    const folder = options.permission === "edit" && !wideningOf(options) && relative(this.#root, this.#cwd);
    const scope = folder ? toBytePath(`${folder.replaceAll(sep, "/")}/`) : "";
    this.#scope = couldWrite(options) && (checkout || options.workspace === "copy") ? scope : undefined;
  }

  get isCopy(): boolean {
    return Boolean(this.#copy);
  }

  /** Whether an attempt with these options can work here. */
  suits(options: ResolvedOptions): boolean {
    const wanted = new Workspace(options);
    return wanted.#cwd === this.#cwd && (wanted.#scope === undefined || wanted.#scope === this.#scope);
  }

  async takeCopy(limits: Config["copies"], wish: Omit<Wish, "original">): Promise<void> {
    const pool = new CopyPool(limits);
    this.#copy = { pool, copy: await pool.take({ ...wish, original: this.#root }) };
  }

  /** The options of a turn that works here. */
  place(options: ResolvedOptions): ResolvedOptions {
    if (!this.#copy || !this.#isSetUp) return options;
    const allowRead = options.policy?.allowRead?.map((path) => resolve(this.#cwd, expandHome(path)));
    return {
      ...options,
      cwd: join(this.#copy.copy.root, relative(this.#root, this.#cwd)),
      policy: { ...options.policy, allowRead },
    };
  }

  /** What has changed until now is not this run's doing. */
  async beginRun(controls: Controls): Promise<void> {
    if (this.#hasEarlierRuns && this.#tracker) this.#copy?.copy.noteWork();
    if (this.#hasEarlierRuns) await this.look("others");
    else await this.#setUp(controls);
    this.#baseline = new Map();
    this.#edits = new Map();
  }

  /** Takes a failed attempt's work out of a copy. That of a session's earlier turns stays. */
  async restartRun(controls: Controls): Promise<void> {
    if (!this.#copy) return;
    const failed = this.#hasEarlierRuns && (await this.#describe());
    if (failed) await applyChanges(failed, this.#copy.copy.root, "revert", controls.signal);
    await this.beginRun(controls);
  }

  /** Notes what has changed since the last look. Only the agent's part is told. Never rejects. */
  async look(author: "agent" | "others"): Promise<void> {
    const edits = await this.#tracker?.look().catch((error) => this.#fail(error));
    for (const [path, { before, after }] of edits ?? []) {
      if (!this.#baseline.has(path)) this.#baseline.set(path, before);
      if (author === "agent") this.#edits.set(path, { before: this.#baseline.get(path), after });
    }
  }

  /** What the agent has changed, as of the last look. A copy that has the only record of it is kept. Never rejects. */
  async endRun(conversation: string | undefined): Promise<Changes | undefined> {
    if (!this.#isSetUp) return undefined;
    this.#hasEarlierRuns = true;
    const copy = this.#copy?.copy;
    if (conversation) orNothing(() => copy?.noteConversation(conversation));
    const changes = await this.#describe();
    if (changes?.files.length) this.#told.push(changes.id);
    if (changes) orNothing(() => copy?.noteWork([...this.#baseChanges.map(({ id }) => id), ...this.#told]));
    if (!changes?.incomplete || !copy) return changes;
    this.#isKept = true;
    const kept = { ...changes, copy: copy.root };
    orNothing(() => saveChanges(kept, "pending", "Kept in its copy"));
    return kept;
  }

  close(): void {
    if (this.#scratch) removeScratch(this.#scratch);
    orNothing(() => this.#copy?.copy.release(this.#isKept));
    this.#copy = undefined;
  }

  async #setUp({ signal, tell }: Controls): Promise<void> {
    const scope = this.#scope;
    if (this.#copy) {
      const { copy, pool } = this.#copy;
      this.#isSetUp = false;
      const { unreadable, tracker } = await copy.refresh({
        signal,
        scope,
        admit: (bytes) => pool.makeRoom(copy, bytes),
      });
      this.#tracker = tracker;
      this.#fault = undefined;
      for (const changes of this.#baseChanges) await applyChanges(changes, copy.root, "apply", signal);
      if (this.#baseChanges.length > 0) await this.look("others");
      if (unreadable.length > 0) tell(`The copy lacks what cannot be read: ${unreadable.slice(0, 5).join(", ")}.`);
    } else if (scope !== undefined) {
      // The run can still do its work, and its Result says what is missing.
      await this.#trackInPlace(scope).catch((error) => this.#fail(error));
    }
    this.#isSetUp = true;
  }

  async #trackInPlace(scope: BytePath): Promise<void> {
    this.#scratch = makeScratch();
    const tracker = new Tracker({ program: gitProgram(this.#root), root: this.#root, dir: this.#scratch });
    await tracker.begin(scope);
    this.#tracker = tracker;
  }

  #fail(error: unknown): undefined {
    this.#fault ??= `What changed could not be read: ${messageOf(error).trim().slice(-500)}`;
  }

  async #describe(): Promise<Changes | undefined> {
    const changes =
      this.#tracker &&
      (await describeEdits(this.#tracker, this.#edits, this.#root).catch((error) => this.#fail(error)));
    return this.#fault
      ? { id: newChangesId(), root: this.#root, files: changes?.files ?? [], patch: "", incomplete: this.#fault }
      : changes;
  }
}
