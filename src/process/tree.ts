import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { orNothing } from "../util/timing.ts";

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** Tells a process from a later one with the same id. */
  started: string;
  /** Its environment as it started. */
  environment(): string;
}

const readProc = (pid: string, name: string): string =>
  orNothing(() => readFileSync(`/proc/${pid}/${name}`, "utf8")) ?? "";

function statusOf(pid: string): string[] {
  const stat = readProc(pid, "stat");
  const [state = "", parent = "", group = "", ...rest] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
  return [state, parent, group, rest[16] ?? ""];
}

/** With `isOwn`, the environment of what is older than this process is not read, since it cannot hold a mark of ours. */
function* listLinux(isOwn: boolean): Generator<ProcessInfo> {
  const since = isOwn ? Number(statusOf("self")[3]) : 0;
  for (const pid of readdirSync("/proc").filter((name) => /^\d/.test(name))) {
    const [state, parent, group, started = ""] = statusOf(pid);
    if (!state || state === "Z") continue;
    yield {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started,
      environment: () => (Number(started) < since ? "" : readProc(pid, "environ")),
    };
  }
}

function listWithPs(): ProcessInfo[] {
  const table = execFileSync("/bin/ps", ["-axEww", "-o", "pid=,ppid=,pgid=,stat=,lstart=,command="], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(.{24})(.*)$/gm)].map(
    ([, pid, parent, group, started = "", rest = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started,
      environment: () => rest,
    }),
  );
}

export function withDescendants(roots: ProcessInfo[], all: ProcessInfo[]): ProcessInfo[] {
  const found = new Set(roots);
  // A Set visits what is added while it is walked.
  for (const { pid } of found) for (const other of all) if (other.parent === pid) found.add(other);
  return [...found];
}

/** It may have ended meanwhile. */
const signal = (pid: number, name: NodeJS.Signals | 0): boolean => orNothing(() => process.kill(pid, name)) ?? false;

export function signalAll(name: NodeJS.Signals, processes: ProcessInfo[]): void {
  for (const { pid } of processes) signal(pid, name);
}

/** Work that pauses after each process that it has looked at, so that it can be done at once or in slices. */
export type Sweep<T> = Generator<undefined, T>;

/**
 * The processes of one tree: those that carry its mark in their environment, which survives `setsid` and a double
 * fork, those in its process group, those seen in it earlier, and the descendants of all these.
 */
export function* findTree(mark: string, group?: number, earlier: ProcessInfo[] = []): Sweep<ProcessInfo[]> {
  const [all, members]: [ProcessInfo[], ProcessInfo[]] = [[], []];
  try {
    for (const each of process.platform === "linux" ? listLinux(group !== undefined) : listWithPs()) {
      all.push(each);
      const wasSeen = earlier.some(({ pid, started }) => pid === each.pid && started === each.started);
      if (each.group === group || wasSeen || each.environment().includes(mark)) members.push(each);
      yield;
    }
  } catch {
    all.length = 0;
  }
  if (all.some(({ pid }) => pid === process.pid))
    return withDescendants(members, all).filter(({ pid }) => pid !== process.pid);
  // With no /proc, or no file descriptor left to read it, the group as a whole is all that can be reached.
  return group && signal(-group, 0) ? [{ pid: -group, parent: 0, group, started: "", environment: () => "" }] : [];
}

/** Kills until nothing is left, since a process may fork between the look and the kill. */
export function* killTree(mark: string, group?: number, earlier?: ProcessInfo[]): Sweep<void> {
  for (let round = 0, left = yield* findTree(mark, group, earlier); round < 50 && left.length > 0; round++) {
    signalAll("SIGKILL", left);
    left = yield* findTree(mark, group, left);
  }
}

export function atOnce<T>(sweep: Sweep<T>): T {
  for (let step = sweep.next(); ; step = sweep.next()) if (step.done) return step.value;
}

const PROCESSES_A_SLICE = 32;

/** A machine may have thousands of processes, and other runs must not wait for them all to be read. */
export async function inSlices<T>(sweep: Sweep<T>): Promise<T> {
  for (let count = 1, step = sweep.next(); ; count++, step = sweep.next()) {
    if (step.done) return step.value;
    if (count % PROCESSES_A_SLICE === 0) await new Promise(setImmediate);
  }
}

/** A variable's value in the nearest process above this one that has it. */
export function variableOfAncestors(name: string): string | undefined {
  if (process.platform === "win32") return undefined;
  const marked = new Map(atOnce(findTree(`${name}=`)).map((each) => [each.pid, each]));
  for (let above = marked.get(process.ppid); above; above = marked.get(above.parent)) {
    const value = new RegExp(`\\b${name}=(\\w+)`).exec(above.environment())?.[1];
    if (value) return value;
  }
  return undefined;
}
