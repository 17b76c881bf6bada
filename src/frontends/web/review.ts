// What the page does with saved changes. Their state is read from the disk, so `reins changes` and the page agree.
import { resolve } from "node:path";
import { findSaved, listSaved, markSaved, type SavedChanges } from "../../admin-changes.ts";
import type { Changes } from "../../types.ts";
import { isInside } from "../../util/paths.ts";
import { changeFiles } from "../cli/changes.ts";
import { CallError } from "../server/errors.ts";
import type { ChangeAction, ChangesInfo, ThreadSummary } from "./protocol.ts";
import type { Backend } from "./thread.ts";

function savedAs(id: string): SavedChanges | undefined {
  try {
    const saved = findSaved(id);
    return saved.changes.id === id ? saved : undefined;
  } catch {
    return undefined;
  }
}

const inState = (state: SavedChanges["state"], ids: string[]): Changes[] =>
  ids.map(savedAs).flatMap((saved) => (saved?.state === state && saved.changes.patch ? saved.changes : []));

export const pendingAmong = (ids: string[]): Changes[] => inState("pending", ids);

export class Review {
  readonly #backend: Backend;
  readonly #threads: () => ThreadSummary[];

  constructor(backend: Backend, threads: () => ThreadSummary[]) {
    this.#backend = backend;
    this.#threads = threads;
  }

  /** All that waits to be applied to this folder, from whichever run. */
  pending(): ChangesInfo[] {
    return listSaved()
      .filter((saved) => saved.state === "pending" && this.#isOwn(saved.changes))
      .map((saved) => this.describe(saved));
  }

  find(id: string): SavedChanges {
    const saved = savedAs(id);
    if (saved && this.#isOwn(saved.changes)) return saved;
    throw new CallError("invalid_params", "These changes are no longer saved.");
  }

  describe({ changes, state, title, savedAt }: SavedChanges): ChangesInfo {
    const { id, incomplete, copy } = changes;
    const { before, after } = this.#neighbours(id);
    const noPatch = incomplete && `There is no patch to apply or undo.${copy ? ` The work is in ${copy}.` : ""}`;
    const locked =
      noPatch ??
      (this.#mayChangeFiles ? undefined : "To apply or undo changes, start the page with: reins ui --allow edit");
    const [alsoApplies, alsoDiscards] = [before, after].map((ids) => pendingAmong(ids).length) as [number, number];
    return { id, state, title, savedAt, alsoApplies, alsoDiscards, locked };
  }

  /** A chat's turns build on one another. Of a comparison's, one at most is applied. */
  async act(id: string, action: ChangeAction): Promise<void> {
    const { reins } = this.#backend;
    const saved = this.find(id);
    const { changes, state } = saved;
    const { locked } = this.describe(saved);
    const { before, after, rivals } = this.#neighbours(id);
    if (locked) throw new CallError("policy_denied", locked);
    const isDue = { apply: state !== "applied", revert: state === "applied", discard: state === "pending" }[action];
    if (!isDue) throw new CallError("invalid_params", `These changes are ${state} by now.`);
    if (action === "revert") return changeFiles(reins, changes, "revert", {});
    if (action === "apply" && inState("applied", rivals).length > 0)
      throw new CallError("invalid_params", "Another column's changes are applied. Undo them first.");
    if (action === "apply")
      for (const each of [...pendingAmong(before), changes]) await changeFiles(reins, each, "apply", {});
    for (const each of pendingAmong(action === "apply" ? rivals : [id, ...after])) markSaved(each, "discarded");
  }

  get #mayChangeFiles(): boolean {
    return this.#backend.policy.allows("edit") || this.#backend.policy.allows("approve");
  }

  #threadOf(id: string): ThreadSummary | undefined {
    return this.#threads().find(({ changes }) => changes.includes(id));
  }

  /** Another run's changes are the page's business only where they keep to its folder. */
  #isOwn({ id, root, files }: Changes): boolean {
    const folder = this.#backend.policy.root;
    const isUnder = (path: string): boolean => isInside(folder, resolve(root, path));
    const keepsToFolder =
      isInside(root, folder) && files.every(({ path, from = path }) => isUnder(path) && isUnder(from));
    return Boolean(this.#threadOf(id)) || (keepsToFolder && this.#backend.policy.allows("history"));
  }

  #neighbours(id: string): Record<"before" | "after" | "rivals", string[]> {
    const { kind, changes = [] } = this.#threadOf(id) ?? {};
    const at = changes.indexOf(id);
    if (kind === "compare") return { before: [], after: [], rivals: changes.toSpliced(at, 1) };
    return { before: changes.slice(0, at), after: changes.slice(at + 1), rivals: [] };
  }
}
