import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../errors.ts";
import { makeScratch, removeScratch } from "../process/owner.ts";
import { memory } from "../util/cache.ts";
import { findProgram } from "../util/programs.ts";
import { bubblewrapArgs } from "./bubblewrap.ts";
import type { Confinement } from "./confinement.ts";
import { seatbeltArgs } from "./seatbelt.ts";

export interface Sandbox {
  /** The command line that runs `command` confined. `dir` is the process's own folder. */
  wrap(command: string[], confinement: Confinement, dir: string): string[];
}

export const bubblewrap = (program: string): Sandbox => ({
  wrap: (command, confinement, dir) => [program, ...bubblewrapArgs(confinement, dir), ...command],
});

export const seatbelt = (program: string): Sandbox => ({
  wrap: (command, confinement) => [program, ...seatbeltArgs(confinement), ...command],
});

/** Rejects unless the sandbox lets one write through and refuses another. */
async function probe(sandbox: Sandbox): Promise<Sandbox> {
  const [allowed, forbidden] = [makeScratch(), makeScratch()];
  const command = ["/bin/sh", "-c", 'echo > "$0/probe"; echo > "$1/probe"', allowed, forbidden];
  const [program, ...args] = sandbox.wrap(command, { writable: [allowed], readOnly: [], hidden: [] }, allowed);
  const { execa } = await import("execa");
  const { stderr } = await execa(program as string, args, {
    reject: false,
    timeout: 20_000,
    stdin: "ignore",
    cwd: "/",
  });
  const [wroteAllowed, wroteForbidden] = [allowed, forbidden].map((folder) => existsSync(join(folder, "probe")));
  [allowed, forbidden].forEach(removeScratch);
  if (wroteForbidden) throw new Error(`${program} let a forbidden write through`);
  if (wroteAllowed) return sandbox;
  throw new Error(`${program} does not work here (${stderr?.trim() || "it ran nothing"}); containers often forbid it`);
}

const probes = memory<Promise<Sandbox>>(16);

/** The OS sandbox, once a probe has seen it refuse a write; else the reason why there is none. */
export async function findSandbox(cwd?: string): Promise<Sandbox | string> {
  const isMac = process.platform === "darwin";
  if (!isMac && process.platform !== "linux") return `Reins has no OS sandbox for ${process.platform}`;
  const program = isMac ? "/usr/bin/sandbox-exec" : findProgram("bwrap", cwd);
  if (!program) return "bubblewrap is not installed (on Debian and Ubuntu: apt-get install bubblewrap)";
  // A failure may pass, as a timeout on a busy machine does.
  return probes(program, "", () => probe(isMac ? seatbelt(program) : bubblewrap(program))).catch(messageOf);
}
