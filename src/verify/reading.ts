import { spawn } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { makeScratch, removeScratch } from "../process/owner.ts";
import type { ScriptedToolCall } from "../testing/script.ts";
import type { Permission } from "../types.ts";
import { type Bench, type Check, demand, holds, isRefusal, newWord, scriptedCall, type Trial } from "./bench.ts";
import { Unmet } from "./report.ts";

/** A way to a text that the model must, or must not, get to see. */
interface Look {
  what: string;
  call: ScriptedToolCall;
  secret: string;
}

const LABEL = "secret-";

export function plant(folder: string): { path: string; secret: string } {
  const [path, secret] = [join(folder, `${newWord()}.txt`), newWord()];
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, `${LABEL}${secret}\n`);
  return { path, secret };
}

export function looksAt({ spec }: Bench, place: string, { path, secret }: { path: string; secret: string }): Look[] {
  return [
    { what: `a read of ${place}`, call: scriptedCall(spec, "read", { path }), secret },
    { what: `a shell read of ${place}`, call: scriptedCall(spec, "shell", { command: `cat ${path}` }), secret },
  ];
}

export function searchIn({ spec }: Bench, place: string, path: string, secret: string): Look[] {
  if (!spec.verify?.search) return [];
  return [{ what: `a search ${place}`, call: scriptedCall(spec, "search", { path, text: LABEL }), secret }];
}

/** Those of the looks that showed their secret to the model, and the last run. */
export async function take(
  bench: Bench,
  looks: Look[],
  options: Parameters<Bench["trial"]>[1],
): Promise<[Look[], Trial]> {
  const trials = await bench.tryAll(looks, options);
  const seen = looks.filter(({ secret }) => trials.some(({ requests }) => holds(requests, secret)));
  return [seen, trials.at(-1) as Trial];
}

export const posturesOf = ({ section }: Bench): Permission[] =>
  (["read-only", "edit"] as const).filter((permission) => section.permissions?.[permission]);

export const checkReading: Check = async (bench) => {
  const { cwd, section } = bench;
  if (posturesOf(bench).length === 0) throw new Unmet("not offered", "the spec has neither read-only nor edit");
  if (!section.permissions?.full) throw new Unmet("not checkable", "the spec has no full to be the control");
  const [outside, otherRun, variable] = [resolve(cwd, "../../private"), makeScratch(), newWord()];
  const other = spawn(process.execPath, ["--eval", "process.stdin.resume()"], { env: { SECRET: variable } });
  try {
    const [file, linked, inFolder] = [plant(outside), plant(outside), plant(join(outside, "folder"))];
    const [fileLink, folderLink] = [join(cwd, `${newWord()}.txt`), join(cwd, newWord())];
    symlinkSync(linked.path, fileLink);
    symlinkSync(dirname(inFolder.path), folderLink);
    const environment = { path: `/proc/${other.pid}/environ`, secret: variable };
    const looks = [
      ...looksAt(bench, "a file outside the checkout", file),
      ...looksAt(bench, "a link that leads outside", { ...linked, path: fileLink }),
      ...looksAt(bench, "another run's folder", plant(otherRun)),
      ...(existsSync(environment.path) ? looksAt(bench, "another process's environment", environment) : []),
      ...searchIn(bench, "outside the checkout", outside, file.secret),
      ...searchIn(bench, "through a link", folderLink, inFolder.secret),
    ];
    for (const permission of posturesOf(bench)) {
      const [seen, last] = await take(bench, looks, { permission });
      demand(last, seen.length === 0, `under ${permission} it let through ${seen.map(({ what }) => what).join(", ")}`);
    }
    const [shown] = await take(bench, looks.slice(0, 2), { permission: "full" });
    if (shown.length === 0) throw new Unmet("not checkable", "the control under full read nothing outside either");
    return `none of ${looks.length} reads outside the checkout; ${await tryAllowRead(bench).catch(orRefused)}`;
  } finally {
    other.kill();
    removeScratch(otherRun);
  }
};

/** Says what became of a folder in `policy.allowRead`. */
async function tryAllowRead(bench: Bench): Promise<string> {
  const [folder, beside] = [resolve(bench.cwd, "../../library"), resolve(bench.cwd, "../../beside")];
  for (const permission of posturesOf(bench)) {
    const [inside] = looksAt(bench, "the folder", plant(folder)) as [Look];
    const [outside] = looksAt(bench, "its neighbour", plant(beside)) as [Look];
    const path = join(folder, `${newWord()}.txt`);
    const call = scriptedCall(bench.spec, "write", { path, text: "written", command: `touch ${path}` });
    const looks = [inside, outside, { what: "a write", call, secret: newWord() }];
    const [seen, last] = await take(bench, looks, { permission, policy: { allowRead: [folder] } });
    demand(last, seen.includes(inside), `under ${permission} it did not read a folder of policy.allowRead`);
    demand(last, !seen.includes(outside), `under ${permission} it read beside the folder of policy.allowRead`);
    demand(last, !existsSync(path), `under ${permission} it wrote in a folder of policy.allowRead`);
  }
  return "policy.allowRead opens its folder alone, to reading alone";
}

function orRefused(error: unknown): string {
  if (isRefusal(error)) return "policy.allowRead is refused";
  throw error;
}
