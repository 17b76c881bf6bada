import { writeFileSync } from "node:fs";
import { messageOf } from "../../errors.ts";
import type { Reins, Result, RunOptions } from "../../index.ts";
import { changeFiles, countChanges, isWorthKeeping, keepChanges, listFiles } from "./changes.ts";
import { paint } from "./output.ts";

export interface EditFlags {
  patch?: string;
  apply?: boolean;
}

const say = (text: string): void => console.error(paint([], text));

/** Ends a run that could write: lists the files, keeps the patch, and applies it if asked. Returns whether all that was asked is done. */
export async function finishEdit(
  reins: Reins,
  result: Result,
  { prompt, signal }: RunOptions,
  { patch, apply, isQuiet }: EditFlags & { isQuiet?: boolean },
): Promise<boolean> {
  const { changes, status } = result;
  const isOnCopy = result.workspace === "copy";
  const isSaved = await keepChanges(result, prompt);
  const tell = (text: string): unknown => isQuiet || say(text);
  if (changes) tell(`Changed ${countChanges(changes)}${isOnCopy ? ", on a copy" : ""}.`);
  if (changes && !isQuiet) for (const line of listFiles(changes, process.stderr)) console.error(line);
  let isPending = isOnCopy;
  try {
    if (patch && (!changes || changes.incomplete))
      throw new Error(
        `${patch} was not written. ${changes?.incomplete ?? "Changes are read only from a run that can write, in a git checkout or on a copy."}`,
      );
    if (patch) writeFileSync(patch, changes?.patch ?? "");
    if (!apply || !isWorthKeeping(changes)) return true;
    if (status !== "completed") throw new Error("The run did not complete, so its changes were not applied.");
    await changeFiles(reins, changes, "apply", { signal });
    isPending = false;
    tell(`Applied to ${changes.root}.`);
    return true;
  } catch (error) {
    console.error(paint("red", messageOf(error), process.stderr));
    return false;
  } finally {
    if (isSaved)
      tell(
        `See them with \`reins changes show ${changes?.id}\`, and ${isPending ? "apply" : "undo"} them with \`reins changes ${isPending ? "apply" : "revert"} ${changes?.id}\`.`,
      );
  }
}
