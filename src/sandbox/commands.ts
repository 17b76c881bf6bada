import { tmpdir } from "node:os";
import { delimiter, join, relative } from "node:path";
import { ReinsError } from "../errors.ts";
import { isSecretName, secretsIn } from "../events/secrets.ts";
import { ownTemp } from "../launch/files.ts";
import type { Launch } from "../launch/launch.ts";
import { makeScratch, removeScratch } from "../process/owner.ts";
import { runToEnd } from "../process/run-to-end.ts";
import { copyAround } from "../util/copies.ts";
import { checkoutRoot, isInside, makePrivateFolder } from "../util/paths.ts";
import { ignore } from "../util/timing.ts";
import { commandEnvironment } from "../vendor/environment.ts";
import { type Confinement, existing, isWithin } from "./confinement.ts";
import { guardedOriginal, withOriginalGuarded } from "./containment.ts";
import { findSandbox, type Sandbox } from "./programs.ts";
import { ownFolders, reachOf } from "./reach.ts";
import { watchRepositories } from "./repositories.ts";
import { homesOf, SYSTEM_PATHS, SYSTEM_SECRETS, toolchainPaths } from "./toolchains.ts";

export interface CommandControls {
  signal: AbortSignal;
  /** Hears its standard output and error as they come, masked. */
  onText(text: string): void;
  tell(message: string): void;
}

/** The OS sandbox for the commands that Reins runs for a launch, if they need one. `what` names them in a refusal. */
export async function commandSandbox({ options, installation }: Launch, what: string): Promise<Sandbox | undefined> {
  if (options.sandbox === "external" || (options.permission === "full" && !guardedOriginal(installation.cwd, options)))
    return undefined;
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
  const isSecret = ([name, value]: [string, string]): boolean =>
    secretsIn(value, name).length > 0 ||
    redactor.redact(value) !== value ||
    (isSecretName(name) && !options.env?.[name]);
  const env = Object.fromEntries(Object.entries(commandEnvironment(options)).filter((variable) => !isSecret(variable)));
  return { ...env, PATH: (env.PATH ?? "").split(delimiter).map(moved).join(delimiter), PWD: cwd };
}

/** What the agent may read and write, and a home and a temporary folder that are empty and go with the command. */
async function confinementOf(
  { options, installation: { cwd } }: Launch,
  env: Record<string, string>,
  dir: string,
): Promise<Confinement> {
  const guarded = options.permission === "full" && guardedOriginal(cwd, options);
  if (guarded) return withOriginalGuarded(guarded, cwd, []);
  const reach = reachOf({ cwd, env }, options);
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
  { signal, onText, tell }: CommandControls,
): Promise<number | null> {
  const { cwd } = launch.installation;
  const sandbox = await commandSandbox(launch, "This command");
  const dir = makeScratch();
  try {
    makePrivateFolder(ownTemp(dir));
    const env = { ...environmentOf(launch), TMPDIR: ownTemp(dir) };
    const confinement = sandbox && (await confinementOf(launch, env, dir));
    const disarm =
      confinement && launch.options.permission === "edit" ? watchRepositories(cwd, confinement.readOnly) : undefined;
    const mask = launch.redactor.stream();
    const pass = (piece?: string): void => {
      const text = mask(piece);
      if (text) onText(text);
    };
    const exitCode = await runToEnd(confinement ? sandbox.wrap(line, confinement, dir) : line, {
      cwd,
      env,
      signal,
      onText: pass,
    });
    pass();
    for (const message of (await disarm?.().catch(ignore)) ?? []) tell(message);
    return exitCode;
  } finally {
    removeScratch(dir);
  }
}
