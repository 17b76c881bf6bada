import { cpSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, relative } from "node:path";
import { ReinsError } from "../errors.ts";
import { isSecretName, secretsIn } from "../events/secrets.ts";
import { ownTemp } from "../launch/files.ts";
import type { Launch } from "../launch/launch.ts";
import { makeScratch, removeScratch } from "../process/owner.ts";
import { runToEnd } from "../process/run-to-end.ts";
import type { EventBody } from "../types.ts";
import { copyAround } from "../util/copies.ts";
import { makePrivateFolder } from "../util/files.ts";
import { gitOutput, inertGitEnv } from "../util/git.ts";
import { pickBy } from "../util/objects.ts";
import { checkoutRoot, isInside } from "../util/paths.ts";
import { findProgram } from "../util/programs.ts";
import { ignore } from "../util/timing.ts";
import { commandEnvironment } from "../vendor/environment.ts";
import { type Confinement, existing, isWithin } from "./confinement.ts";
import { guardedOriginal, withOriginalGuarded } from "./containment.ts";
import { findSandbox, type Sandbox } from "./programs.ts";
import { historyEnv, ownFolders, type Reach, reachOf } from "./reach.ts";
import { gitFoldersOf, watchRepositories } from "./repositories.ts";
import { homesOf, SYSTEM_PATHS, SYSTEM_SECRETS, toolchainPaths } from "./toolchains.ts";

export interface CommandControls {
  signal: AbortSignal;
  timeoutMs: number;
  /** Hears its standard output and error as they come, masked. */
  onText(text: string): void;
  emit(event: EventBody): void;
}

/** The OS sandbox for the commands that Reins runs for a launch, if they need one. `what` names them in a refusal. */
export async function commandSandbox({ options, installation }: Launch, what: string): Promise<Sandbox | undefined> {
  const isFree = options.permission === "full" && !guardedOriginal(installation.cwd, options);
  if (isFree || (options.sandbox === "external" && !options.policy?.denyRead?.length)) return undefined;
  const sandbox = await findSandbox(installation.cwd);
  if (typeof sandbox !== "string") return sandbox;
  throw new ReinsError(
    "uncontained",
    `${what} runs code that the agent can change, so it needs the OS sandbox, and ${sandbox}. If this machine is contained already, pass sandbox: "external" (--sandbox external).`,
  );
}

/** No secret, by its name or its value. On a copy, the checkout's own programs are those of the copy. */
function environmentOf({ options, installation: { cwd }, redactor }: Launch): Record<string, string> {
  const original = copyAround(cwd)?.original;
  const moved = (folder: string): string =>
    original && isInside(original, folder) ? join(checkoutRoot(cwd), relative(original, folder)) : folder;
  const isSecret = (value: string, name: string): boolean =>
    secretsIn(value, name).length > 0 ||
    redactor.redact(value) !== value ||
    (isSecretName(name) && !options.env?.[name]);
  const env = pickBy(commandEnvironment(options), (value, name) => !isSecret(value, name));
  return { ...env, PATH: (env.PATH ?? "").split(delimiter).map(moved).join(delimiter), PWD: cwd };
}

/** Git runs nothing that the checkout names, and passes over the denied files, whose stand-ins it would take for changes. */
async function gitEnvironment(cwd: string, { denied }: Reach, dir: string): Promise<Record<string, string>> {
  const [root, inert] = [checkoutRoot(cwd), await inertGitEnv(cwd, {})];
  const [index] = existing([join(gitFoldersOf(root)?.own ?? root, "index")]);
  if (!denied || !index) return inert;
  const env = { GIT_INDEX_FILE: join(dir, "index") };
  cpSync(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
  const tracked = String(await gitOutput(root, ["ls-files", "-z"])).split("\0");
  const input = Buffer.from(
    tracked.flatMap((name) => (name && isWithin(denied.paths, join(root, name)) ? `${name}\0` : [])).join(""),
  );
  await gitOutput(root, ["update-index", "--no-split-index", "--assume-unchanged", "-z", "--stdin"], { env, input });
  return { ...inert, ...env };
}

/** What the agent may read and write, and a home and a temporary folder that are empty and go with the command. */
async function confinementOf(
  { options, installation: { cwd } }: Launch,
  reach: Reach,
  env: Record<string, string>,
  dir: string,
): Promise<Confinement> {
  const guarded = options.permission === "full" && guardedOriginal(cwd, options);
  if (guarded) return withOriginalGuarded(guarded, cwd, []);
  const canEdit = options.permission === "edit";
  const open = [...reach.readable, ...toolchainPaths(env)];
  const closed = [...homesOf(env), ...existing([tmpdir(), "/tmp"])].filter(
    (folder) => !isWithin(existing(open), folder) && !isInside(folder, "/usr"),
  );
  return {
    readable: [...SYSTEM_PATHS, "/sys", ...open],
    writable: canEdit ? [dir, cwd] : [dir],
    readOnly: existing(canEdit ? [...(await reach.gitPaths()), ...ownFolders()] : [cwd]),
    hidden: [
      ...reach.unreadable,
      ...existing(SYSTEM_SECRETS),
      ...closed.filter((folder) => isWithin(SYSTEM_PATHS, folder)),
    ],
    layered: closed.filter((folder) => !isWithin(SYSTEM_PATHS, folder)),
    isOffline: !options.policy?.network,
  };
}

/** Runs a command in the launch's folder, within its posture. Resolves to its exit code, or to null if it was ended. */
export async function runCommand(
  launch: Launch,
  line: string[],
  { signal, timeoutMs, onText, emit }: CommandControls,
): Promise<number | null> {
  const { cwd } = launch.installation;
  const sandbox = await commandSandbox(launch, "This command");
  const dir = makeScratch();
  try {
    makePrivateFolder(ownTemp(dir));
    const own = environmentOf(launch);
    const reach = await reachOf({ cwd, env: own }, launch.options);
    const env = {
      ...own,
      ...historyEnv(reach),
      ...(line[0] === "git" && (await gitEnvironment(cwd, reach, dir))),
      TMPDIR: ownTemp(dir),
    };
    // A program of the checkout's does not take the place of one of the user's.
    const [name = "", ...args] = line;
    const command = [(!name.includes("/") && findProgram(name, cwd, own.PATH)) || name, ...args];
    const confinement = sandbox && (await confinementOf(launch, reach, env, dir));
    const disarm =
      confinement && launch.options.permission === "edit" ? watchRepositories(cwd, confinement.readOnly) : undefined;
    const mask = launch.redactor.stream();
    const pass = (piece?: string): void => {
      const text = mask(piece);
      if (text) onText(text);
    };
    const confined = confinement ? sandbox.wrap(command, confinement, dir) : command;
    const exitCode = await runToEnd(confined, { cwd, env, signal, timeoutMs, onText: pass });
    pass();
    for (const message of (await disarm?.().catch(ignore)) ?? []) emit({ type: "notice", message });
    return exitCode;
  } finally {
    removeScratch(dir);
  }
}
