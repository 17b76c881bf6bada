import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  execFileSync,
  type SpawnOptions,
  spawn,
} from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { PassThrough, type Readable, type Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { crossSpawn } from "#libraries";
import { messageOf } from "../errors.ts";
import { STDERR_TAIL } from "../events/stderr.ts";
import type { Exit, VendorProcess } from "../transport.ts";
import { readLines } from "../util/lines.ts";
import { ignore, settlesWithin } from "../util/timing.ts";
import { followFile } from "./follow.ts";
import { newTreeMark } from "./owner.ts";
import { findTree, inSlices, killTree, type ProcessInfo, signalAll, withDescendants } from "./tree.ts";

export const DEFAULT_KILL_GRACE_MS = 2000;
const TRACK_EVERY_MS = 1000;
const IS_WINDOWS = process.platform === "win32";

export interface ChildOptions {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  killGraceMs?: number;
  /** Standard output goes through a file in this folder. */
  outputFolder?: string;
  /** Standard input goes through a named pipe in this folder. */
  pipeFolder?: string;
  /** Whether `command` is a wrapper that would take the vendor down with it before the vendor could clean up. */
  isWrapped?: boolean;
  onStderr?(text: string): void;
}

async function taskkill(pid: number): Promise<void> {
  const { execa } = await import("execa");
  // By its full path: Windows would look in the current folder first.
  const program = join(process.env.SYSTEMROOT ?? "C:\\Windows", "System32/taskkill.exe");
  await execa(program, ["/pid", String(pid), "/T", "/F"], { reject: false });
}

/** Both ends of a real pipe. What Node calls a pipe is a socket, except on Windows. */
function openPipe(path: string): [reading: number, writing: Socket] {
  execFileSync("/bin/sh", ["-c", 'mkfifo -m 600 "$0"', path], { env: { PATH: "/usr/bin:/bin" } });
  const reading = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  return [reading, new Socket({ fd: openSync(path, constants.O_WRONLY), readable: false }).unref()];
}

/** A vendor's process and all that it starts. It never keeps the host alive: whoever waits for it holds a timer. */
export class Child implements VendorProcess {
  readonly stdin: Writable;
  /** A stream of our own: at the exit Node discards the output that nobody has started to read. */
  readonly stdout = new PassThrough();
  readonly exited: Promise<Exit>;
  exit: Exit | undefined;
  stderrTail = "";
  readonly #options: ChildOptions;
  readonly #process: ChildProcess;
  readonly #mark: string;
  /** Resolves when the process itself has ended, whatever it has left running. */
  readonly #gone: Promise<unknown>;
  #seen: ProcessInfo[] = [];
  #stopping: Promise<void> | undefined;

  constructor(options: ChildOptions) {
    const { command, args, cwd, outputFolder, pipeFolder, onStderr } = options;
    const tree = newTreeMark();
    const outputFile = outputFolder && join(outputFolder, "stdout");
    const output = outputFile ? openSync(outputFile, "w", 0o600) : "pipe";
    const [input, pipe] = pipeFolder && !IS_WINDOWS ? openPipe(join(pipeFolder, "stdin")) : (["pipe"] as const);
    const env = { ...options.env, ...tree.env };
    // execa's own layer for `.cmd` shims, without execa, whose loading would be a fifth of the command's start-up.
    const start = IS_WINDOWS ? crossSpawn() : spawn;
    const [program, ...words] = IS_WINDOWS && /\.[cm]?js$/i.test(command) ? [process.execPath, command] : [command];
    const settings: SpawnOptions = {
      cwd,
      env,
      detached: !IS_WINDOWS,
      windowsHide: true,
      stdio: [input, output, "pipe"],
    };
    const running = start(program, [...words, ...args], settings) as ChildProcessWithoutNullStreams;
    for (const end of [input, output]) if (typeof end === "number") closeSync(end);
    if (!running.stderr) {
      pipe?.destroy();
      running.on("error", ignore);
      throw new Error(`Could not start ${command}: too many open files. Raise \`ulimit -n\`, or lower concurrency.`);
    }
    this.#options = options;
    this.#process = running;
    this.#mark = tree.mark;
    this.stdin = (pipe ?? running.stdin).on("error", ignore);

    const keep = (text: string): void => {
      this.stderrTail = (this.stderrTail + text).slice(-STDERR_TAIL);
      onStderr?.(text);
    };
    running.stderr.setEncoding("utf8").on("data", keep);
    // A process that could not start has no `exit` event.
    this.#gone = running.pid
      ? once(running, "exit").catch(ignore)
      : once(running, "error").then(([error]) => keep(`Could not start ${command}: ${messageOf(error)}`));
    this.exited = this.#gone.then(async () => {
      this.exit = { exitCode: running.pid ? running.exitCode : null, signal: running.signalCode };
      await this.stop();
      return this.exit;
    });
    const source = outputFile ? followFile(outputFile, this.exited) : running.stdout;
    source.on("error", (error) => this.stdout.destroy(error)).pipe(this.stdout);
    if (process.platform === "darwin") this.#trackTree();
    running.unref();
    for (const pipe of running.stdio) (pipe as Socket | null)?.unref?.();
  }

  readLines(onLine: (line: string) => void): Promise<void> {
    return readLines(this.stdout, onLine);
  }

  /** Leaves its output unread for now, which makes it wait. What a pipe holds at the end is read regardless. */
  hold(until: Promise<unknown>): void {
    if (this.#stopping && !this.#options.outputFolder) return;
    this.stdout.cork();
    const release = (): void => this.stdout.uncork();
    until.then(release, release);
  }

  /** Asks the whole tree to end, and kills what is left after the grace period. */
  stop(): Promise<void> {
    this.#stopping ??= this.#stop();
    return this.#stopping;
  }

  /** Ends the tools that left a process which lives on. */
  async killStrays(): Promise<void> {
    if (IS_WINDOWS) return;
    const tree = await inSlices(findTree(this.#mark, undefined, this.#seen));
    const vendor = tree.filter(({ pid }) => pid === this.#process.pid);
    const attached = withDescendants(vendor, tree);
    signalAll(
      "SIGKILL",
      tree.filter((each) => !attached.includes(each) && each.group !== this.#process.pid),
    );
  }

  /** macOS hides the environment of system programs such as the shell, so an orphan is known only if it was seen before. */
  #trackTree(): void {
    const look = async (): Promise<void> => {
      this.#seen = await inSlices(findTree(this.#mark, this.#process.pid, this.#seen));
    };
    const timer = setInterval(look, TRACK_EVERY_MS).unref();
    void this.exited.then(() => clearInterval(timer));
  }

  async #stop(): Promise<void> {
    const { pid, stdout, stderr } = this.#process;
    this.stdin.destroy();
    while (stdout && this.stdout.writableCorked) this.stdout.uncork();
    if (pid && IS_WINDOWS && !this.exit) await taskkill(pid);
    if (pid && !IS_WINDOWS) await this.#endTree(pid);
    // What the pipes still hold is read to the end, unless something beyond our reach keeps them open.
    const open = [stdout, stderr].filter((pipe) => pipe && !pipe.readableEnded && !pipe.destroyed) as Readable[];
    const closed = open.map((pipe) => once(pipe, "close"));
    if (pid && this.#process.exitCode === null && !this.#process.signalCode) closed.push(once(this.#process, "exit"));
    if (await settlesWithin(Promise.all(closed), 1000)) return;
    if (stdout) this.stdout.end(stdout.unpipe().read() ?? undefined);
    for (const pipe of open) pipe.destroy();
  }

  async #endTree(pid: number): Promise<void> {
    const { killGraceMs = DEFAULT_KILL_GRACE_MS, isWrapped } = this.#options;
    let left: ProcessInfo[] = await inSlices(findTree(this.#mark, pid, this.#seen));
    signalAll("SIGTERM", isWrapped ? left.filter((each) => each.pid !== pid) : left);
    const deadline = Date.now() + killGraceMs;
    for (let pause = 4; left.length > 0 && Date.now() < deadline; pause = Math.min(pause * 2, 100)) {
      await (this.exit ? sleep(pause) : settlesWithin(this.#gone, pause));
      left = await inSlices(findTree(this.#mark, pid, left));
    }
    if (left.length > 0) await inSlices(killTree(this.#mark, pid, left));
  }
}
