import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { tinyglobby } from "#libraries";
import { ReinsError } from "../errors.ts";
import { pickBy } from "./objects.ts";
import { gitRoot } from "./paths.ts";
import { findProgram } from "./programs.ts";
import { MiB } from "./text.ts";
import { ignore } from "./timing.ts";

type Env = Record<string, string | undefined>;

const ALWAYS: [string, string][] = [
  ["core.fsmonitor", "false"],
  ["core.hooksPath", devNull],
  ["log.showSignature", "false"],
  // A partial clone fetches missing objects through the checkout's own transport commands.
  ["protocol.allow", "never"],
  ["protocol.ext.allow", "never"],
];
/** Settings that name a command, and a harmless value for each. */
const COMMANDS: [RegExp, string][] = [
  [/^filter\..*\.(clean|smudge|process)$/, ""],
  [/^filter\..*\.required$/, "false"],
  [/^diff\..*\.textconv$/, "cat"],
  [/^diff\.(external|.*\.command)$/, ""],
];

const LIMITS = { maxBuffer: 256 * MiB, timeout: 60_000 };

export function gitProgram(cwd: string): string {
  const program = findProgram("git", cwd);
  if (!program) throw new ReinsError("not-found", "git is not on PATH. Install it, in version 2.32 or newer.");
  return program;
}

/** The names of the checkout's own settings. Git is asked only when they may hold a command. */
async function localSettings(root: string): Promise<string[]> {
  const plain = join(root, ".git/config");
  const hasModules = existsSync(join(root, ".git/modules"));
  if (!hasModules && existsSync(plain) && !/filter|diff|include|worktreeconfig/i.test(readFileSync(plain, "latin1")))
    return [];
  const list = async (scope: string[]): Promise<Buffer> =>
    runGit(gitProgram(root), ["config", "--list", "--name-only", "--includes", "-z", ...scope], {
      cwd: root,
      env: process.env,
      ...LIMITS,
    });
  const search = { cwd: join(root, ".git/modules"), absolute: true, ignore: "**/objects/**" };
  const modules = hasModules ? await tinyglobby().glob("**/config", search) : [];
  const scopes = [["--local"], ["--worktree"], ...modules.map((file) => ["--file", file])];
  const lists = await Promise.all(scopes.map((scope) => list(scope).catch(() => "")));
  return [...new Set(lists.join("").split("\0"))];
}

/** Variables that keep git from running anything that the checkout's settings name. They add to those in `env`. */
export async function inertGitEnv(cwd: string, env: Env): Promise<Record<string, string>> {
  const root = gitRoot(cwd);
  if (!root) return {};
  const named = (await localSettings(root)).flatMap((key) =>
    COMMANDS.filter(([pattern]) => pattern.test(key)).map(([, value]) => [key, value] as const),
  );
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const settings = [...ALWAYS, ...named];
  const pairs = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: String(first + settings.length), GIT_OPTIONAL_LOCKS: "0" };
}

/** The host's environment, without what would point git at another repository. */
export function usersEnv(): Env {
  return pickBy(process.env, (_, name) => !/^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))/.test(name));
}

async function ownGitEnv(cwd: string): Promise<Env> {
  const own = usersEnv();
  return { ...own, ...(await inertGitEnv(cwd, own)), GIT_ALLOW_PROTOCOL: "" };
}

/** Runs git with nothing of the checkout executed. Give `diff` the flags `--no-ext-diff --no-textconv`. */
export async function git(cwd: string, args: string[]): Promise<string> {
  const { execa } = await import("execa");
  const settings = { cwd, env: await ownGitEnv(cwd), extendEnv: false, stripFinalNewline: false, ...LIMITS };
  return (await execa(gitProgram(cwd), args, { ...settings, stdin: "ignore" })).stdout;
}

type GitCall = { cwd: string; env: Env; input?: Buffer; maxBuffer?: number; timeout?: number };

/** Runs git as it is told. Without execa, since it is on the path of warm runs, where a millisecond counts. */
export function runGit(program: string, args: string[], { input, ...call }: GitCall): Promise<Buffer> {
  const limits = {
    maxBuffer: call.maxBuffer ?? Number.POSITIVE_INFINITY,
    timeout: call.timeout ?? 10 * LIMITS.timeout,
  };
  const running = promisify(execFile)(program, args, { ...call, ...limits, encoding: "buffer", windowsHide: true });
  running.child.stdin?.on("error", ignore).end(input);
  return running.then(({ stdout }) => stdout);
}

/** As `git`, for a warm run. */
export async function gitOutput(cwd: string, args: string[], { env, input }: Partial<GitCall> = {}): Promise<Buffer> {
  return runGit(gitProgram(cwd), args, { cwd, input, env: { ...(await ownGitEnv(cwd)), ...env } });
}
