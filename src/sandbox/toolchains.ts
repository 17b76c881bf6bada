import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { memory } from "../util/cache.ts";
import { entriesOf, fileIdentity, isPlainFile } from "../util/files.ts";
import { ancestors, isInside, realPath } from "../util/paths.ts";
import { isExecutable, programsNamedIn, trustedPath } from "../util/programs.ts";
import { existing, isWithin } from "./confinement.ts";

const words = (...lines: string[]): string[] => lines.flatMap((line) => line.split(" "));

export const SYSTEM_PATHS: string[] = words(
  "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /snap /nix /gnu /home/linuxbrew /run/current-system",
  // These often lead out of /etc.
  "/etc/resolv.conf /etc/localtime /etc/ssl/certs /run/systemd/resolve",
);
export const SYSTEM_SECRETS: string[] = words(
  "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/pki/tls/private /etc/letsencrypt",
  "/etc/kubernetes /etc/wireguard /etc/NetworkManager/system-connections /etc/krb5.keytab",
);

/** Where a folder also holds a registry's token, as `.cargo` and `.m2` do, only its other parts are named. */
const IN_HOME = words(
  ".nvm .volta .fnm .asdf .tool-versions .bun/bin .bun/install .deno/bin .rustup .pyenv .rbenv .rvm .sdkman .ghcup .opam",
  ".m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .gradle/jdks .gem/ruby .nuget/packages .dotnet/sdk go/pkg",
  ".local/share/mise .local/share/fnm .local/share/pnpm .local/share/pipx .local/share/uv/python .local/share/uv/tools",
  ".config/mise/config.toml .cache/node/corepack .cache/ms-playwright .cache/pypoetry/virtualenvs",
);
const CARGO_PARTS = words("bin registry git");
const VARIABLES = words(
  "NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR RUSTUP_HOME PYENV_ROOT JAVA_HOME GOROOT",
);
/** What the programs in a `bin` folder expect beside it. */
const BESIDE_BIN = words("lib lib64 libexec include conf pyvenv.cfg");

export const homesOf = (env: NodeJS.ProcessEnv): string[] => existing([env.HOME ?? homedir(), homedir()]);

const crowdedFolders = (env: NodeJS.ProcessEnv): string[] => [...homesOf(env), ...existing([tmpdir(), "/tmp"])];
const holdsAny = (realFolder: string, others: string[]): boolean => others.some((other) => isInside(realFolder, other));

/** Whether a folder holds much besides a program: a home, the temporary folder, or one above them. */
export const isCrowded = (folder: string, env: NodeJS.ProcessEnv): boolean =>
  holdsAny(realPath(folder) ?? folder, crowdedFolders(env));

function withNeighbours(folder: string, env: NodeJS.ProcessEnv): string[] {
  const [prefix, name] = [dirname(folder), basename(folder)];
  if (isCrowded(folder, env)) return [];
  if (isCrowded(prefix, env) || (name !== "bin" && name !== "shims")) return [folder];
  if (name === "shims") return [prefix];
  // Logins are kept in ~/.local/share.
  const parts = basename(prefix) === ".local" ? BESIDE_BIN : [...BESIDE_BIN, "share"];
  return [folder, ...parts.map((part) => join(prefix, part))];
}

/** What a program needs of its installation. */
export function installationOf(program: string, env: NodeJS.ProcessEnv, depth = 0): string[] {
  const real = realPath(program);
  if (!real || !isPlainFile(real)) return [];
  const crowded = crowdedFolders(env);
  const folders = ancestors(dirname(real)).filter((folder) => !holdsAny(folder, crowded));
  const top =
    folders.findLast((folder) => basename(folder) === "node_modules") ??
    folders.find((folder) => isPlainFile(join(folder, "package.json")));
  const further = depth < 2 ? programsNamedIn(real) : [];
  return [
    ...[program, ...(top ? [top] : withNeighbours(dirname(real), env))],
    ...further.flatMap((path) => installationOf(path, env, depth + 1)),
  ];
}

const knownFolders = memory<string[]>(1000);

/** A folder on PATH, and the installations that its links lead to. */
function pathFolder(folder: string, env: NodeJS.ProcessEnv): string[] {
  return knownFolders(folder, fileIdentity(folder) + env.HOME, () => {
    const links = entriesOf(folder).flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : []));
    const programs = links.filter(isExecutable).flatMap((program) => installationOf(program, env, 2));
    return [...withNeighbours(folder, env), ...programs];
  });
}

/** The user's own compilers, runtimes and their packages. Not all of these exist. */
export function toolchainPaths(env: NodeJS.ProcessEnv): string[] {
  const homes = homesOf(env);
  const cargo = env.CARGO_HOME ? [env.CARGO_HOME] : homes.map((home) => join(home, ".cargo"));
  const named = VARIABLES.flatMap((name) => env[name] ?? []).filter(
    (path) => isAbsolute(path) && !isCrowded(path, env),
  );
  const onPath = trustedPath(env.PATH).filter((folder) => realPath(folder) && !isWithin(SYSTEM_PATHS, folder));
  const paths = [
    ...homes.flatMap((home) => IN_HOME.map((name) => join(home, name))),
    ...cargo.flatMap((folder) => CARGO_PARTS.map((part) => join(folder, part))),
    ...named,
    ...onPath.flatMap((folder) => pathFolder(folder, env)),
  ];
  return [...new Set(paths)];
}
