import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Result } from "../../types.ts";
import { checkoutRoot, isInside, realPathToBe, stateDir } from "../../util/paths.ts";

const KEPT_FOR_MS = 30 * 24 * 3_600_000;
const MOST_KEPT = 500;

/** A result's name starts with this, so names sort by age. */
const stampOf = (time: number): string => new Date(time).toISOString().replace(/[-:]|\.\d+/g, "");

async function prune(folder: string): Promise<void> {
  const newestFirst = (await readdir(folder))
    .filter((name) => /^\d{8}T\d{6}Z-.*\.json$/.test(name))
    .sort()
    .reverse();
  const oldest = stampOf(Date.now() - KEPT_FOR_MS);
  for (const name of newestFirst.filter((each, place) => place >= MOST_KEPT - 1 || each < oldest))
    await rm(join(folder, name), { force: true });
}

async function resultsFolder(root: string): Promise<string> {
  const folder = join(stateDir(), "mcp-results");
  // The root may hold the state folder, as a home folder does.
  if (isInside(checkoutRoot(root), realPathToBe(folder))) return mkdtemp(join(tmpdir(), "reins-mcp-"));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await prune(folder);
  return folder;
}

/** Writes a Result outside the checkout, for the user's eyes alone, and returns the file's path. */
export async function saveResult(root: string, result: Result, label = ""): Promise<string> {
  const time = stampOf(Date.now());
  const words = label.slice(0, 40).match(/[A-Za-z0-9]+/g) ?? [];
  const path = join(
    await resultsFolder(root),
    `${[time, result.agent, ...words, randomUUID().slice(0, 8)].join("-")}.json`,
  );
  await writeFile(path, `${JSON.stringify(result, null, 2)}\n`, { mode: 0o600, flag: "wx" });
  return path;
}
