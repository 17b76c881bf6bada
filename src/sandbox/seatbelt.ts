import { type Confinement, type PathRule, rulesOf } from "./confinement.ts";

/** Where macOS keeps what users own. All else is the system's, which programs need in ways that no list foresees. */
const USERS_PLACES = ["/Users", "/Volumes", "/private/tmp", "/private/var/tmp", "/private/var/root"];

const LOOPBACK_ONLY = '(deny network-outbound)(allow network-outbound (remote ip "localhost:*"))';

const CLAUSES: Record<PathRule["access"], (within: string) => string> = {
  read: (within) => `(allow file-read* ${within})`,
  // Seatbelt has no layers. A lock is the one new file that a login needs, and that cannot be run.
  layer: (within) => `(allow file-write* (require-all ${within} (regex #"\\.lock$")))`,
  write: (within) => `(allow file-write* ${within})`,
  guard: (within) => `(deny file-write* ${within})`,
  hide: (within) => `(deny file-read* file-write* ${within})`,
};

/** The arguments of sandbox-exec, up to the command. */
export function seatbeltArgs(confinement: Confinement): string[] {
  const rules = rulesOf(confinement);
  const places = USERS_PLACES.map((place) => `(subpath "${place}")`).join(" ");
  const unseen = `(deny file-read-data ${places} (regex #"^/private/var/folders/[^/]+/[^/]+/T/"))`;
  // Paths go in as parameters, so that none is read as part of the profile.
  const clauses = rules.map(({ access }, index) => {
    const within = `(subpath (param "P${index}"))`;
    return (access === "write" && confinement.readable ? CLAUSES.read(within) : "") + CLAUSES[access](within);
  });
  const base = '(version 1)(allow default)(deny file-write*)(allow file-write* (subpath "/dev"))';
  const profile = [
    base,
    confinement.readable ? unseen : "",
    ...clauses,
    confinement.readable ? "(allow file-read-metadata)" : "",
    confinement.isOffline ? LOOPBACK_ONLY : "",
  ].join("");
  return ["-p", profile, ...rules.flatMap(({ path }, index) => ["-D", `P${index}=${path}`])];
}
