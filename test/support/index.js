// What most tests need: scratch folders, the built command, and a rule for what may be skipped.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";

if (!process.env.SEALED_VENDORS)
  throw new Error("Run the tests with `npm test`, which seals them off from your machine.");

export const ROOT = join(import.meta.dirname, "../..");
export const CLI = join(ROOT, "dist/cli.cjs");

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isText = typeof content === "string" || content instanceof Uint8Array;
    const mode = typeof content === "string" && content.startsWith("#!") ? 0o755 : 0o644;
    writeFileSync(join(folder, name), isText ? content : JSON.stringify(content), { mode });
  }
  return folder;
}

/** A new folder that holds `files`. The seal removes it when the suite ends. */
export const scratch = (files = {}) => writeFiles(realpathSync(mkdtempSync(join(tmpdir(), "t-"))), files);

export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], {
    cwd,
    encoding: "utf8",
  });

/** A new git checkout with `files` committed. */
export function checkout(files = { "README.md": "hello\n" }) {
  const cwd = scratch(files);
  git(cwd, "init", "-q", "-b", "main");
  git(cwd, "add", "-A", "-f");
  git(cwd, "commit", "-q", "-m", "first");
  return cwd;
}

/** Runs the built `reins` command in a scratch folder, and never rejects. */
export const reinsCommand = (args, options = {}) =>
  execa("node", [CLI, ...args], {
    cwd: options.cwd ?? scratch(),
    reject: false,
    ...("input" in options ? {} : { stdin: "ignore" }),
    ...options,
  });

/** For `describe.skipIf(lacks(…))`: names what is skipped and why. Under CI=true a skip is a failure. */
export function lacks(what, isPresent) {
  if (isPresent) return false;
  if (process.env.CI === "true") throw new Error(`${what} is missing, and CI may skip nothing.`);
  console.warn(`Skipped: the tests that need ${what}, which this machine lacks.`);
  return true;
}

export const programPath = (name) =>
  process.env.PATH.split(":")
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));

export const lacksProgram = (name) => lacks(`the program ${name}`, programPath(name));

/** `npm test` leaves out most vendors. All but Claude Code and Codex need the OS sandbox for some posture or some hostile checkout. */
export const lacksVendor = (id) =>
  (process.env.TEST_DEPTH === "quick" && !["claude", "codex", "gemini"].includes(id)) ||
  lacks(
    `${id} (no pinned build for ${process.platform}-${process.arch})`,
    existsSync(join(process.env.SEALED_VENDORS, id)),
  ) ||
  lacks(`the program bwrap, for ${id}`, id === "claude" || id === "codex" || programPath("bwrap"));

/** The ids of live processes whose command line holds `text`. */
export const processesWith = (text) =>
  execFileSync("ps", ["-axww", "-o", "pid=,stat=,args="], { encoding: "utf8", maxBuffer: 1 << 28 })
    .split("\n")
    .filter((line) => line.includes(text) && !/^\s*\d+ Z/.test(line))
    .map((line) => Number.parseInt(line, 10));

/** The Result of a run on an instance or a session, with its `events` and `ofType(type)` to pick from them. */
export async function observe(runner, options) {
  return collect(await runner.start(options));
}

export async function collect(run) {
  const events = [];
  for await (const event of run.events) events.push(event);
  return { ...(await run.done()), events, ofType: (type) => events.filter((event) => event.type === type) };
}

/** Settings for a property test. FUZZ_TIMES and FUZZ_SEED make a long run of it. */
export const fuzzing = (runs) => ({
  seed: Number(process.env.FUZZ_SEED ?? 16),
  numRuns: runs * Number(process.env.FUZZ_TIMES ?? 1),
});
