import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, ReinsError } from "../errors.ts";
import { claim, claimFirst, type Holder, handOver, holderOf, removeClaimed } from "../process/claim.ts";
import type { Config } from "../spec/schema.gen.ts";
import { type About, aboutOf, copiesDir, copyIn, slots } from "../util/copies.ts";
import { makePrivateFolder } from "../util/files.ts";
import { digest } from "../util/objects.ts";
import { realPathToBe } from "../util/paths.ts";
import { Copy, heldConversation } from "./copy.ts";
import { describeEdits } from "./patch.ts";
import { isSaved, saveChanges } from "./saved.ts";

const GiB = 2 ** 30;
const UNUSED_FOR_MS = 14 * 24 * 3_600_000;
const ASK_EVERY_MS = 50;

export interface PooledCopy extends Pick<About, "original" | "bytes" | "usedAt"> {
  slot: string;
  path: string;
  holder: Holder;
}

export interface Wish {
  original: string;
  holder: "run" | "session";
  /** The conversation that is to go on. */
  conversation?: string;
  /** Whether others wait for this run, so that it must not wait for them. */
  isAwaited: boolean;
  signal: AbortSignal;
  tell(message: string): void;
}

/** Every slot that the user's processes have made. */
export function pooledCopies(): PooledCopy[] {
  return slots().flatMap((slot) => {
    const [about, holder] = [aboutOf(slot), holderOf(slot)];
    return about && holder ? { ...about, slot, holder, path: copyIn(slot, about.original) } : [];
  });
}

/** Saves what an agent had done when its host was killed, and frees the copy. */
async function salvage({ slot, original }: PooledCopy, tell: Wish["tell"]): Promise<void> {
  if (!claim(slot, "run", ["abandoned"])) return;
  const copy = new Copy(slot, original);
  try {
    const { told } = copy;
    const tracker = told.length > 0 && told.every(isSaved) ? undefined : await copy.resumeTracker();
    const changes = tracker && (await describeEdits(tracker, await tracker.look(), original));
    if (changes?.files.length) {
      saveChanges(
        changes.incomplete ? { ...changes, copy: copy.root } : changes,
        "pending",
        "Left by a run whose host was killed",
      );
      tell(
        `A run whose host was killed had changed a copy of ${original}. \`reins changes show ${changes.id}\` has its work.`,
      );
    }
    copy.release(Boolean(changes?.incomplete));
  } catch (error) {
    tell(`A run whose host was killed may have left work in ${copy.root}, which is kept: ${messageOf(error)}`);
    copy.release(true);
  }
}

export async function clearAbandoned(tell: Wish["tell"]): Promise<void> {
  for (const copy of pooledCopies()) {
    if (copy.holder === "abandoned") await salvage(copy, tell);
    else if (copy.holder === "kept" && !existsSync(copy.path)) claim(copy.slot, "nobody", ["kept"]);
  }
}

/** The copies of all the user's checkouts, at paths that stay the same. Several processes may share it. */
export class CopyPool {
  readonly #most: number;
  readonly #mostBytes: number;

  constructor({ max = 16, maxGiB = 20 }: Config["copies"] = {}) {
    this.#most = max;
    this.#mostBytes = maxGiB * GiB;
  }

  /** Waits while runs hold all that there may be. */
  async take(wish: Wish): Promise<Copy> {
    makePrivateFolder(copiesDir());
    chmodSync(copiesDir(), 0o700);
    for (let round = 0; ; round++) {
      await clearAbandoned(wish.tell);
      const slot = this.#claimFor(wish);
      if (slot) return new Copy(slot, wish.original);
      if (round === 0) wish.tell("Waiting for another run to finish with its copy.");
      await sleep(ASK_EVERY_MS, undefined, { signal: wish.signal });
    }
  }

  /** Empties the free copies that are of no more use, and then the oldest until `own` fits. */
  async makeRoom(own: Copy, bytes: number): Promise<void> {
    const refuse = (others: number): never => {
      const inUse = others > 0 ? `, and the copies in use have ${(others / GiB).toFixed(2)} GiB` : "";
      throw new Error(
        `A copy of ${own.original} takes ${(bytes / GiB).toFixed(2)} GiB${inUse}. The limit is ${this.#mostBytes / GiB} GiB. Raise copies.maxGiB in the config, or work in place.`,
      );
    };
    if (bytes > this.#mostBytes) refuse(0);
    const others = pooledCopies().filter(({ slot }) => slot !== own.slot);
    const filled = new Set(others.filter(({ path }) => existsSync(path)));
    const taken = (): number => [...filled].reduce((sum, copy) => sum + copy.bytes, 0);
    for (const copy of others.sort((a, b) => a.usedAt - b.usedAt)) {
      const isOrphan = !existsSync(copy.original);
      const isInTheWay =
        filled.size >= this.#most || taken() + bytes > this.#mostBytes || Date.now() - copy.usedAt > UNUSED_FOR_MS;
      if (!(isOrphan || (isInTheWay && filled.has(copy))) || !claim(copy.slot, "run", ["nobody"])) continue;
      await new Copy(copy.slot, copy.original)
        .empty()
        .finally(() => (isOrphan ? removeClaimed(copy.slot) : handOver(copy.slot, "nobody")));
      filled.delete(copy);
    }
    if (taken() + bytes > this.#mostBytes) refuse(taken());
  }

  #claimFor({ original, holder, conversation, isAwaited }: Wish): string | undefined {
    const all = pooledCopies();
    const own = all.filter((copy) => copy.original === original);
    const home = conversation ? own.find(({ slot }) => heldConversation(slot, conversation)) : undefined;
    // A session may hold it for days, and some vendors find the conversation from elsewhere too.
    if (home?.holder === "run" && !isAwaited) return undefined;
    const held = all.filter((copy) => copy.holder !== "nobody");
    if (held.length >= this.#most && !isAwaited) {
      if (held.some((copy) => copy.holder === "run")) return undefined;
      throw new ReinsError(
        "queue-full",
        `Open sessions and kept work hold all ${this.#most} copies. Close a session, see \`reins doctor\`, or raise copies.max in the config.`,
      );
    }
    const known = [home ?? [], own.filter(({ bytes }) => bytes > 0)].flat();
    const reused = known.find(({ slot }) => claim(slot, holder, ["nobody"]));
    const slotAt = (place: number): string =>
      join(realPathToBe(copiesDir()), `${digest(original).slice(0, 12)}-${place + 1}`);
    return reused?.slot ?? claimFirst(slotAt, holder, ["nobody"]);
  }
}
