import { ReinsError } from "../../errors.ts";
import type { Changes } from "../../index.ts";
import { isRecord } from "../../util/objects.ts";
import { checkoutRoot, isInside, realPath } from "../../util/paths.ts";
import { MiB, parseJson, readTextFile } from "../../util/text.ts";

export interface NamedChanges {
  changes: Changes;
  /** In a batch's results. */
  job?: string;
}

const isChanges = (value: unknown): value is Changes =>
  isRecord(value) && typeof value.patch === "string" && typeof value.root === "string" && Array.isArray(value.files);

/** The changes in a file that holds `changes`, a Result or a batch's results. Of a batch: the job named, or all that completed. */
export function readChangesFile(path: string, job?: string): NamedChanges[] {
  const text = readTextFile(path, { limit: 500 * MiB });
  const whole = parseJson(text);
  const records =
    whole === undefined
      ? text
          .split(/\r?\n/)
          .filter((line) => line.trim())
          .map(parseJson)
      : [whole];
  if (records.length === 0 || !records.every(isRecord))
    throw new ReinsError(
      "invalid-option",
      `${path} is not JSON that holds changes: a Result, its changes, or a batch's results. A patch goes to \`git apply\`.`,
    );
  const found = records.flatMap((record): NamedChanges[] => {
    const changes = isChanges(record) ? record : record.changes;
    const id = "fingerprint" in record ? String(record.id) : undefined;
    const isWanted = job === undefined ? id === undefined || record.status === "completed" : id === job;
    return isChanges(changes) && isWanted ? [{ changes, job: id }] : [];
  });
  if (found.length > 0) return found;
  throw new ReinsError("not-found", `${path} holds no changes${job === undefined ? "" : ` of the job "${job}"`}.`);
}

/** A file may come from anyone, so by itself it can only name the checkout that the command runs in, or one under it. */
export function requireNearby({ root }: Changes): void {
  const [here, real] = [realPath(process.cwd()) as string, realPath(root)];
  if (real && (real === checkoutRoot(here) || isInside(here, real))) return;
  throw new ReinsError(
    "invalid-option",
    `These changes were made for ${root}. Name the checkout to change with --cwd.`,
  );
}
