import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, readdir, readlinkSync, realpathSync } from "node:fs";
import type { Socket } from "node:net";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { digest } from "../util/objects.ts";
import { ignore, orNothing } from "../util/timing.ts";
import { clearLeftovers, folderPrefix, markPrefix, removeFolder } from "./leftovers.ts";
import { REAPER } from "./reaper.gen.ts";

const PID_NAMESPACE = "/proc/self/ns/pid";
/** A process id means something only on its own machine, and in its own container. */
const MACHINE = digest([hostname(), existsSync(PID_NAMESPACE) && readlinkSync(PID_NAMESPACE)]).slice(0, 6);
export const OWNER_ID: string = `${MACHINE}_${process.pid}_${randomBytes(4).toString("hex")}`;

const folders = new Set<string>();
let temp: string | undefined;
let trees = 0;

/** One on another machine, or in another container, is taken to be. */
export function isOwnerAlive(ownerId: string): boolean {
  const [machine, pid] = ownerId.split("_");
  try {
    return machine !== MACHINE || process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Clears up after hosts that were killed together with their watchdog. */
function sweep(folder: string, names: string[] = []): void {
  for (const name of names) {
    const ownerId = /^reins-(\w+_\d+_\w+)-/.exec(name)?.[1];
    if (ownerId && !isOwnerAlive(ownerId)) clearLeftovers(ownerId, folder);
  }
}

/** A shell that waits for this process's end of a pipe to close, as it does even on SIGKILL, and then runs the reaper. */
function startWatchdog(folder: string): ChildProcess {
  const args = [
    "-c",
    'read -r _; exec "$@"',
    "reins-watchdog",
    process.execPath,
    // As text, since an application that is bundled has no file of ours to run.
    "--eval",
    REAPER,
    OWNER_ID,
    folder,
  ];
  const watchdog = spawn("/bin/sh", args, {
    cwd: "/",
    env: { ELECTRON_RUN_AS_NODE: "1" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watchdog.on("error", ignore).unref();
  (watchdog.stdin as Socket | null)?.unref();
  return watchdog;
}

function guardOwner(): string {
  const folder = realpathSync(tmpdir());
  let watchdog: ChildProcess | undefined;
  const watch = (): void => {
    watchdog = startWatchdog(folder);
    // A host that is out of file descriptors may have one later.
    if (!watchdog.pid) setTimeout(watch, 1000).unref();
  };
  // After the vendor, whose start it would only delay.
  if (process.platform !== "win32") setImmediate(watch);
  // Signals are left to the watchdog: a library that listens for them changes how its host ends.
  process.once("exit", () => {
    if (folders.size > 0) clearLeftovers(OWNER_ID, folder);
    if (watchdog?.pid) watchdog.kill("SIGKILL");
  });
  readdir(folder, (_, names) => orNothing(() => sweep(folder, names)));
  return folder;
}

/** A private folder that goes with this process, however that ends. Every vendor process has one. */
export function makeScratch(): string {
  temp ??= guardOwner();
  const folder = mkdtempSync(join(temp, folderPrefix(OWNER_ID)));
  folders.add(folder);
  return folder;
}

export function removeScratch(folder: string): void {
  removeFolder(folder);
  folders.delete(folder);
}

/**
 * The variable and value that mark a new process tree. A host within another's tree takes the next name, so that both
 * marks stay. The name holds nothing random, since a vendor may list the names in its prompt.
 */
export function newTreeMark(): { env: Record<string, string>; mark: string } {
  let depth = 1;
  while (process.env[`REINS_TREE_${depth}`]) depth++;
  const [name, value] = [`REINS_TREE_${depth}`, `${markPrefix(OWNER_ID)}${++trees}.`];
  return { env: { [name]: value }, mark: `${name}=${value}` };
}
