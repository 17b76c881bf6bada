import { isUtf8 } from "node:buffer";
import { randomBytes } from "node:crypto";
import { deflateSync } from "node:zlib";
import type { ChangedFile, Changes } from "../types.ts";
import { withoutUndefined } from "../util/objects.ts";
import { MiB } from "../util/text.ts";
import { type BytePath, bytesOf, foldersAbove, toText } from "./byte-paths.ts";
import { isCheckoutPath, type PrivateGit } from "./private-git.ts";
import { isSame, isStored, LARGEST_FILE, MOST_AT_ONCE } from "./sightings.ts";
import type { Edits, Tracker } from "./tracker.ts";

export const MAX_PATCH_BYTES: number = 32 * MiB;

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };
const PATCH = ["--patch", "--binary", "--full-index"];

type Entry = Omit<ChangedFile, "path" | "from"> & { path: BytePath; from?: BytePath };

export const newChangesId = (): string => randomBytes(5).toString("hex");

/** A patch's part for each file. No line of a file's own can pass for a heading, since each has a sign ahead of it. */
export const sectionsOf = (patch: string): string[] => patch.split(/(?<=\n)(?=diff --git )/).filter(Boolean);

/** Git gives the status of every file, then their counts, and after an empty field the patch. */
function parseDiff(output: string): { entries: Entry[]; patch: string } {
  let at = 0;
  const field = (): string => {
    const start = at;
    at = output.indexOf("\0", start) + 1;
    return output.slice(start, at - 1);
  };
  const named: Pick<Entry, "status" | "path" | "from">[] = [];
  while (output[at] === ":") {
    const status = STATUSES[field().split(" ")[4]?.[0] ?? ""] ?? "modified";
    named.push({ status, from: status === "renamed" ? field() : undefined, path: field() });
  }
  const entries = named.map((entry) => {
    const [additions, deletions] = field().split("\t");
    if (entry.from) [field(), field()];
    return { ...entry, additions: Number(additions) || 0, deletions: Number(deletions) || 0 };
  });
  return { entries, patch: output.slice(at + 1) };
}

/** Without a patch where that is past the limit. */
async function diff(git: PrivateGit, edits: Edits): Promise<{ entries: Entry[]; patch?: string }> {
  const trees = (["before", "after"] as const).map((side) =>
    git.writeTree([...edits].flatMap(([path, { [side]: version }]) => (version ? [[path, version]] : []))),
  );
  // `git apply` cannot tell that a link goes by a rename, and would refuse the files in a folder of its name.
  const isLink = (path: BytePath): boolean =>
    Object.values(edits.get(path) ?? {}).some((version) => version?.mode === "120000");
  const renames = [...edits.keys()].some((path) => foldersAbove(path).some(isLink)) ? "--no-renames" : "--find-renames";
  const compare = async (flags: string[], maxBuffer?: number) => {
    const args = ["diff-tree", "-r", "-z", renames, "--raw", "--numstat", ...flags, ...trees];
    return parseDiff((await git.run(args, { maxBuffer })).toString("latin1"));
  };
  try {
    const { entries, patch } = await compare(PATCH, MAX_PATCH_BYTES);
    if (isUtf8(bytesOf(patch))) return { entries, patch };
    // Text in another encoding would not survive as a string, so it goes in the form for binary files.
    git.treatAsBinary(true);
    const binary = sectionsOf(
      (await compare(PATCH, 2 * MAX_PATCH_BYTES).finally(() => git.treatAsBinary(false))).patch,
    );
    return {
      entries,
      patch: sectionsOf(patch)
        .map((text, at) => (isUtf8(bytesOf(text)) ? text : binary[at]))
        .join(""),
    };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") throw error;
    return { entries: (await compare([])).entries };
  }
}

/** A merge needs each text file as it was. Git has most of them, and the rest must travel with the patch. */
async function basesOf(tracker: Tracker, edits: Edits, entries: Entry[]): Promise<string[] | undefined> {
  const ids = entries.flatMap(({ path, from = path, status, additions, deletions }) => {
    const { before } = edits.get(from) ?? {};
    return before && status !== "deleted" && additions + deletions > 0 && !tracker.isKnownToGit(from, before)
      ? before.id
      : [];
  });
  const bases = (await tracker.git.readBlobs(ids)).map((content) => deflateSync(content).toString("base64"));
  return bases.length > 0 && bases.join("").length <= MAX_PATCH_BYTES ? bases : undefined;
}

/** What a caller is told of `edits`, as changes to the checkout at `root`. */
export async function describeEdits(tracker: Tracker, edits: Edits, root: string): Promise<Changes> {
  const changed = [...edits].filter(([, { before, after }]) => !isSame(before, after));
  const stored: Edits = new Map(
    changed.filter(([path, { before, after }]) => isCheckoutPath(path) && isStored(before) && isStored(after)),
  );
  const { entries, patch } = stored.size > 0 ? await diff(tracker.git, stored) : { entries: [], patch: "" };
  const told = new Set(entries.flatMap(({ path, from }) => [path, from]));
  const untold = changed
    .filter(([path]) => !told.has(path))
    .map(([path, { before, after }]): Entry => {
      const status = before && after ? "modified" : after ? "added" : "deleted";
      return { path, status, additions: 0, deletions: 0 };
    });
  const files = [...entries, ...untold]
    .sort((a, b) => (a.path < b.path ? -1 : 1))
    .map(({ path, from, ...rest }) => withoutUndefined({ path: toText(path), ...rest, from: from && toText(from) }));
  const listed = { id: newChangesId(), root, files, patch: "" };
  if (untold[0]) {
    const limits = `${LARGEST_FILE / MiB} MiB a file and ${MOST_AT_ONCE / MiB} MiB in all`;
    return {
      ...listed,
      incomplete: `${toText(untold[0].path)} is past the limit of ${limits}, cannot be read, or has a name that git refuses.`,
    };
  }
  if (patch === undefined)
    return { ...listed, incomplete: `The patch is larger than the limit of ${MAX_PATCH_BYTES / MiB} MiB.` };
  return withoutUndefined({ ...listed, patch: toText(patch), bases: await basesOf(tracker, stored, entries) });
}
