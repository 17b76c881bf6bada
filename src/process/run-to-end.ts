import { once } from "node:events";
import type { Options, ResultPromise } from "execa";
import { ignore, settlesWithin, unlessAborted } from "../util/timing.ts";
import { newTreeMark } from "./owner.ts";
import { inSlices, killTree } from "./tree.ts";

interface Settings {
  cwd: string;
  env: Record<string, string>;
  signal: AbortSignal;
  timeoutMs: number;
  onText(text: string): void;
}

/** Starts a program with this environment alone. `end` kills all that it has started. */
export async function startTree(
  program: string,
  args: string[],
  options: Options,
): Promise<{ subprocess: ResultPromise; end(): Promise<void> }> {
  const { execa } = await import("execa");
  const { env, mark } = newTreeMark();
  const detached = process.platform !== "win32";
  const subprocess = execa(program, args, {
    ...options,
    env: { ...options.env, ...env },
    extendEnv: false,
    reject: false,
    detached,
  });
  async function end(): Promise<void> {
    if (detached) await inSlices(killTree(mark, subprocess.pid));
    else subprocess.kill();
    await settlesWithin(subprocess, 1000);
  }
  return { subprocess, end };
}

/** Runs a program until it exits or its time is up or `signal` aborts, and ends all that it started. Resolves to its exit code, if it has one. */
export async function runToEnd(
  [program = "", ...args]: string[],
  { cwd, env, signal, timeoutMs, onText }: Settings,
): Promise<number | null> {
  const { subprocess, end } = await startTree(program, args, { cwd, env, stdin: "ignore", buffer: false });
  if (!subprocess.pid) {
    onText(`${(await subprocess).originalMessage}\n`);
    return null;
  }
  for (const output of [subprocess.stdout, subprocess.stderr]) output?.setEncoding("utf8").on("data", onText);
  // Not the end of its output, which a server that it left running would keep open.
  const exited = unlessAborted(once(subprocess, "exit").catch(ignore), signal);
  const isInTime = await settlesWithin(exited, timeoutMs);
  await end();
  if (isInTime) return (await exited)?.[0] ?? null;
  onText(`\nIt was stopped after ${timeoutMs} ms.\n`);
  return null;
}
