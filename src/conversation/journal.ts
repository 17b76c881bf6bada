import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { ResolvedOptions } from "../types.ts";
import { makePrivateFolder, pathsIn, statOf } from "../util/files.ts";
import { digest, isRecord } from "../util/objects.ts";
import { stateDir } from "../util/paths.ts";
import { parseJson } from "../util/text.ts";
import type { Exchange } from "./hand-over.ts";

const KEPT_FOR_MS = 30 * 24 * 3_600_000;

type Owner = Pick<ResolvedOptions, "agent" | "env">;

/** A run that is given a home of its own, as on the scripted model, leaves nothing in the user's. */
const folderOf = ({ env }: Owner): string =>
  join(stateDir(env?.HOME ? { HOME: env.HOME } : process.env), "conversations");
const fileOf = (owner: Owner, sessionRef: string): string =>
  join(folderOf(owner), `${digest([owner.agent, sessionRef]).slice(0, 32)}.jsonl`);

let isPruned = false;

/** For a vendor whose stored conversations Reins cannot read. A stored format: one exchange a line, each with `version`. */
export function addToJournal(owner: Owner, sessionRef: string, exchanges: Exchange[]): void {
  const folder = folderOf(owner);
  makePrivateFolder(folder);
  const lines = exchanges.map((exchange) => `\n${JSON.stringify({ version: 1, ...exchange })}`);
  appendFileSync(fileOf(owner, sessionRef), lines.join(""), { mode: 0o600 });
  if (isPruned) return;
  isPruned = true;
  for (const path of pathsIn(folder))
    if (Date.now() - Number(statOf(path)?.mtimeMs) > KEPT_FOR_MS) rmSync(path, { force: true });
}

/** Throws where there is none. A line that was half written is skipped. */
export function readJournal(owner: Owner, sessionRef: string): Exchange[] {
  if (!existsSync(fileOf(owner, sessionRef))) throw new Error(`Reins has no record of ${sessionRef}.`);
  const lines = readFileSync(fileOf(owner, sessionRef), "utf8").split("\n").map(parseJson);
  return lines.filter((line): line is Exchange => isRecord(line) && line.version === 1);
}
