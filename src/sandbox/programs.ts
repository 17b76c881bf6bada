import { existsSync } from "node:fs";
import { join } from "node:path";
import { makeScratch, removeScratch } from "../process/owner.ts";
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

/** Why the sandbox cannot be trusted, if it cannot: it must let one write through and refuse another. */
async function probe(sandbox: Sandbox): Promise<string | undefined> {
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
  if (wroteForbidden) return `${program} let a forbidden write through`;
  return wroteAllowed
    ? undefined
    : `${program} does not work here (${stderr?.trim() || "it ran nothing"}); containers often forbid it`;
}

const probes = new Map<string, Promise<string | undefined>>();

/** The OS sandbox, once a probe has seen it refuse a write; else the reason why there is none. */
export async function findSandbox(cwd?: string): Promise<Sandbox | string> {
  const isMac = process.platform === "darwin";
  if (!isMac && process.platform !== "linux") return `Reins has no OS sandbox for ${process.platform}`;
  const program = isMac ? "/usr/bin/sandbox-exec" : findProgram("bwrap", cwd);
  if (!program) return "bubblewrap is not installed (on Debian and Ubuntu: apt-get install bubblewrap)";
  const sandbox = isMac ? seatbelt(program) : bubblewrap(program);
  if (!probes.has(program)) probes.set(program, probe(sandbox).catch(String));
  const fault = await probes.get(program);
  // A failure may pass, as a timeout on a busy machine does.
  if (fault) probes.delete(program);
  return fault ?? sandbox;
}
