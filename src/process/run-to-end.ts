import { once } from "node:events";
import { ignore, settlesWithin, unlessAborted } from "../util/timing.ts";
import { newTreeMark } from "./owner.ts";
import { inSlices, killTree } from "./tree.ts";

interface Settings {
  cwd: string;
  env: Record<string, string>;
  signal: AbortSignal;
  onText(text: string): void;
}

/** Runs a program until it exits or `signal` aborts, and ends all that it started. Resolves to its exit code, if it has one. */
export async function runToEnd(
  [program = "", ...args]: string[],
  { cwd, env, signal, onText }: Settings,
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
  const exit = await unlessAborted(once(subprocess, "exit").catch(ignore), signal);
  if (detached) await inSlices(killTree(`${variable}=${value}`, subprocess.pid));
  else subprocess.kill();
  await settlesWithin(subprocess, 1000);
  return exit?.[0] ?? null;
}
