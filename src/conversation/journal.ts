import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { digest, isRecord } from "../util/objects.ts";
import { makePrivateFolder, stateDir } from "../util/paths.ts";
import { statOf } from "../util/programs.ts";
import { parseJson } from "../util/text.ts";
import type { Exchange } from "./hand-over.ts";

const KEPT_FOR_MS = 30 * 24 * 3_600_000;

const folder = (): string => join(stateDir(), "conversations");
const fileOf = (agent: string, sessionRef: string): string =>
  join(folder(), `${digest([agent, sessionRef]).slice(0, 32)}.jsonl`);

let isPruned = false;

/** For a vendor whose stored conversations Reins cannot read. A stored format: one exchange a line, each with `version`. */
export function addToJournal(agent: string, sessionRef: string, exchanges: Exchange[]): void {
  makePrivateFolder(folder());
  const lines = exchanges.map((exchange) => `\n${JSON.stringify({ version: 1, ...exchange })}`);
  appendFileSync(fileOf(agent, sessionRef), lines.join(""), { mode: 0o600 });
  if (isPruned) return;
  isPruned = true;
  for (const path of readdirSync(folder()).map((name) => join(folder(), name)))
    if (Date.now() - Number(statOf(path)?.mtimeMs) > KEPT_FOR_MS) rmSync(path, { force: true });
}

/** Throws where there is none. A line that was half written is skipped. */
export function readJournal(agent: string, sessionRef: string): Exchange[] {
  if (!existsSync(fileOf(agent, sessionRef))) throw new Error(`Reins has no record of ${sessionRef}.`);
  const lines = readFileSync(fileOf(agent, sessionRef), "utf8").split("\n").map(parseJson);
  return lines.filter((line): line is Exchange => isRecord(line) && line.version === 1);
}
