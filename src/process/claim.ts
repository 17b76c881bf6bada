import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { entriesOf, makePrivateFolder } from "../util/files.ts";
import { isOwnerAlive, OWNER_ID } from "./owner.ts";

/** `abandoned` was held by a process that has died. */
export type Holder = "nobody" | "kept" | "run" | "session" | "abandoned";

/**
 * A folder has one token, a file whose name says who holds it. To take it is to rename it, which only one process can do,
 * also where several find that its holder has died.
 */
const PREFIX = "held-by-";

const tokenIn = (folder: string): string | undefined =>
  entriesOf(folder).find(({ name }) => name.startsWith(PREFIX))?.name;

function holderIn(token: string): Holder {
  const [holder, owner] = token.slice(PREFIX.length).split("-");
  return owner && !isOwnerAlive(owner) ? "abandoned" : (holder as Holder);
}

const tokenFor = (holder: Holder): string =>
  PREFIX + (holder === "run" || holder === "session" ? `${holder}-${OWNER_ID}` : holder);

export function holderOf(folder: string): Holder | undefined {
  const token = tokenIn(folder);
  return token ? holderIn(token) : undefined;
}

function succeeds(action: () => void): boolean {
  try {
    action();
    return true;
  } catch (error) {
    if (["ENOENT", "ENOTEMPTY", "EEXIST"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}

/** Makes `folder` the holder's, if it is new or one of `from` has it. Returns whether it did. */
export function claim(folder: string, holder: Holder, from: Holder[] = ["nobody", "abandoned"]): boolean {
  const token = tokenIn(folder);
  if (token)
    return (
      from.includes(holderIn(token)) && succeeds(() => renameSync(join(folder, token), join(folder, tokenFor(holder))))
    );
  if (!from.includes("nobody")) return false;
  // With its token from the first moment.
  const draft = join(dirname(folder), `.new-${OWNER_ID}`);
  makePrivateFolder(dirname(folder));
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(join(draft, tokenFor(holder)), "");
    return succeeds(() => renameSync(draft, folder));
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Only for the folder's holder. */
export function handOver(folder: string, holder: Holder): void {
  claim(folder, holder, ["run", "session"]);
}

/** Only for the folder's holder. It goes at once, so that it is never seen without its token. */
export function removeClaimed(folder: string): void {
  const gone = join(dirname(folder), `.gone-${OWNER_ID}`);
  renameSync(folder, gone);
  rmSync(gone, { recursive: true, force: true });
}

/** Claims the first free one of the folders that `folderAt` numbers from 0, and returns it. */
export function claimFirst(folderAt: (place: number) => string, holder: Holder, from?: Holder[]): string {
  for (let place = 0; ; place++) {
    const folder = folderAt(place);
    if (claim(folder, holder, from)) return folder;
  }
}
