import { ReinsError } from "../errors.ts";
import { checkoutOf } from "../sandbox/reach.ts";
import type { ApplySettings, Changes } from "../types.ts";
import { isRecord } from "../util/objects.ts";
import { realPath } from "../util/paths.ts";
import { resolveCwd } from "../vendor/installation.ts";
import type { RunContext } from "./context.ts";
import { awaitingRuns } from "./nesting.ts";

function rootFor({ root }: Changes, cwd: string | undefined): string {
  const named = cwd === undefined ? typeof root === "string" && realPath(root) : resolveCwd(cwd);
  if (named) return cwd === undefined ? named : (checkoutOf(named, process.env) ?? named);
  throw new ReinsError(
    "invalid-option",
    `These changes were made for ${root}, which is not here. Name the checkout with cwd (--cwd).`,
  );
}

/** It takes its turn with the runs that edit the checkout, so that none takes these files for its own work. */
export async function changeFiles(
  { folders }: RunContext,
  changes: Changes | undefined,
  direction: "apply" | "revert",
  { cwd, signal = new AbortController().signal }: ApplySettings = {},
): Promise<void> {
  if (!isRecord(changes) || typeof changes.patch !== "string")
    throw new ReinsError(
      "invalid-option",
      `${direction}() takes the changes of a Result. A run has them if it could write, in a git checkout or on a copy.`,
    );
  const lock = { who: changes, on: rootFor(changes, cwd), awaitedBy: awaitingRuns() };
  try {
    await folders.acquire(lock, signal);
    signal.throwIfAborted();
    await (await import("../workspace/apply.ts")).applyChanges(changes, lock.on, direction, signal);
  } finally {
    folders.release(lock);
  }
}
