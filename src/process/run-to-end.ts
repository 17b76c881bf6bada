import { once } from "node:events";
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

/** Runs a program until it exits or its time is up or `signal` aborts, and ends all that it started. Resolves to its exit code, if it has one. */
export async function runToEnd(
  [program = "", ...args]: string[],
  { cwd, env, signal, timeoutMs, onText }: Settings,
): Promise<number | null> {
  const { execa } = await import("execa");
  const [variable, value] = newTreeMark();
  const detached = process.platform !== "win32";
  const settings = { cwd, env: { ...env, [variable]: value }, extendEnv: false, detached, reject: false };
  const subprocess = execa(program, args, { ...settings, stdin: "ignore", buffer: false });
  if (!subprocess.pid) {
    onText(`${(await subprocess).originalMessage}\n`);
    return null;
  }
  for (const output of [subprocess.stdout, subprocess.stderr]) output.setEncoding("utf8").on("data", onText);
  // Not the end of its output, which a server that it left running would keep open.
  const exited = unlessAborted(once(subprocess, "exit").catch(ignore), signal);
  const isInTime = await settlesWithin(exited, timeoutMs);
  if (detached) await inSlices(killTree(`${variable}=${value}`, subprocess.pid));
  else subprocess.kill();
  await settlesWithin(subprocess, 1000);
  if (isInTime) return (await exited)?.[0] ?? null;
  onText(`\nIt was stopped after ${timeoutMs} ms.\n`);
  return null;
}
