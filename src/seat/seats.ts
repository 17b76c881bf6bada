import type { Plan } from "../plan/plan.ts";
import type { Conversation } from "../transport.ts";
import type { Usage } from "../types.ts";
import { digest, memoize } from "../util/objects.ts";
import { ignore, settlesWithin } from "../util/timing.ts";
import { filesStamp, folderIdentity, gitStamp, listingStamp } from "./freshness.ts";
import { Link } from "./link.ts";

/** How long a process may stay after its end-of-turn record, to write its history and exit. */
export const LINGER_MS = 2000;
const IDLE_MS = 2 * 60_000;
/** Lets a vendor send its request before the next run's spare competes for the processor. */
const SPARE_DELAY_MS = 40;
const MOST_IDLE = 4;

/** A conversation, open or opening, on its process. */
export interface Seat {
  link: Link;
  conversation: Promise<Conversation>;
  /** The plans that it can serve have this `conversationKey`. */
  key: string;
  isWarm: boolean;
  /** Whether it can take no further turn. */
  isSpent?: boolean;
  /** The conversation's usage so far, where it is known. */
  usageSoFar?: Usage;
}

interface Idle {
  seat: Seat;
  /** What the vendor would have read when the seat was made; none for a seat that only keeps a process. */
  stamp?: Promise<string>;
  /** How many MCP servers run for it. */
  servers: number;
  expiry: NodeJS.Timeout;
}

const processKey = memoize((plan: Plan) => {
  const { site, transport, draft, containment, gitPaths, values } = plan;
  const { args, env, files, homeFiles } = draft;
  const posture = [values.wants.permission, containment, gitPaths];
  return digest([
    site.spec.id,
    transport.name,
    site.command,
    site.cwd,
    folderIdentity(site.cwd),
    site.home,
    args,
    env,
    files,
    homeFiles,
    posture,
    needsOwnProcess(plan),
  ]);
});

export const conversationKey: (plan: Plan) => string = memoize((plan) => {
  const { options, draft, values } = plan;
  return digest([processKey(plan), draft.session, values.mcp, options.persist, Boolean(options.onApproval)]);
});

/**
 * Nothing tells which conversation of a process a detached command came from. So a run whose commands can outlive it
 * has the process to itself, and a cancel ends them all.
 */
function needsOwnProcess({ options: { permission, onApproval, tools } }: Plan): boolean {
  return permission === "full" || Boolean(onApproval || tools?.allow?.length || tools?.approve?.length);
}

async function contextStamp({ site, section }: Plan): Promise<string> {
  const { process = [], conversation = [], git, listing = 0 } = section.warm ?? {};
  const status = git ? gitStamp(site.cwd) : "";
  return filesStamp(site, [...process, ...conversation]) + listingStamp(site.cwd, listing) + (await status);
}

/** Hands out conversations: on a shared process where the launch agrees, and prepared ahead where runs repeat. */
export class Seats {
  readonly #links = new Set<Link>();
  readonly #shared = new Map<Link, { key: string; stamp: string }>();
  /** Spare conversations and kept processes, oldest first. */
  readonly #idle = new Map<string, Idle>();
  /** The keys of recent runs. */
  readonly #seen = new Set<string>();
  /** Conversations that the vendor may still be writing or locking, by their id. */
  readonly #closing = new Map<Promise<void>, string | undefined>();
  readonly #onHostIdle = (): void => this.#dropIdle(0);
  #isClosed = false;

  /** Takes a fresh spare if there is one, else opens a conversation now. */
  async take(plan: Plan): Promise<Seat> {
    const key = conversationKey(plan);
    const isOccupied = needsOwnProcess(plan) && this.#idle.get(key)?.seat.link.isBusy;
    const spare = plan.options.resume || isOccupied ? undefined : this.#takeIdle(key);
    if (spare) {
      const [then, now] = await Promise.all([spare.stamp, contextStamp(plan)]);
      if (then === now && spare.seat.link.isAlive && !spare.seat.isSpent) return spare.seat;
    }
    if (plan.options.resume) await this.settled(plan.options.resume);
    const seat = this.#open(plan, false);
    if (spare) this.#discard(spare.seat);
    return seat;
  }

  /** Notes a one-off run. From the second with the same launch on, the next one is prepared. */
  expectMore(plan: Plan): void {
    if (!plan.section.warm) return;
    const key = conversationKey(plan);
    if (this.#seen.delete(key)) setTimeout(() => this.prepare(plan).catch(ignore), SPARE_DELAY_MS).unref();
    this.#seen.add(key);
    if (this.#seen.size > 64) this.#seen.delete(this.#seen.values().next().value as string);
  }

  /** Starts what can be started ahead of a run. */
  async prepare(plan: Plan): Promise<void> {
    const { warm } = plan.section;
    const key = conversationKey(plan);
    if (!warm || this.#isClosed || plan.options.resume || this.#idle.has(key)) return;
    if (!warm.conversation)
      return plan.transport.shared ? this.keepProcess(plan, this.#linkFor(plan, true)) : undefined;
    // Taken first, so that a change while the vendor reads shows as a difference.
    const stamp = contextStamp(plan);
    await stamp;
    if (this.#isClosed || this.#idle.has(key)) return;
    const seat = this.#open(plan, true);
    this.#addIdle(key, seat, stamp, Object.values(plan.values.mcp).filter(({ command }) => command).length);
    await seat.conversation;
  }

  /** Keeps a shared process for a while after its last conversation. */
  async keepProcess(plan: Plan, link: Link): Promise<void> {
    if (!plan.transport.shared || !plan.section.warm || link.isRetired || this.#isClosed) return;
    const key = link.dir;
    link.users++;
    const earlier = this.#takeIdle(key);
    this.#addIdle(key, { link, key, isWarm: true, conversation: Promise.resolve({ turn: async () => {} }) });
    if (earlier) this.#discard(earlier.seat);
    await link.connection.catch(ignore);
  }

  /** Closes a conversation; its process ends with its last one. */
  release(seat: Seat, sessionRef?: string): Promise<void> {
    const closing = this.#release(seat).finally(() => this.#closing.delete(closing));
    this.#closing.set(closing, sessionRef);
    return closing;
  }

  /** Resolves when the vendor is done with this conversation, or with all that are closing. */
  async settled(sessionRef?: string): Promise<void> {
    await Promise.all(
      [...this.#closing].flatMap(([closing, ref]) => (!sessionRef || ref === sessionRef ? closing : [])),
    );
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#dropIdle(0);
    await this.settled();
    await Promise.all([...this.#links].map((link) => link.dispose()));
  }

  async #release({ link, conversation }: Seat): Promise<void> {
    const closed = conversation.then((open): unknown => (open.singleTurn ? link.child?.exited : open.close?.()));
    link.idleUsers++;
    if (link.isAlive && !(await settlesWithin(closed, LINGER_MS))) link.isRetired = true;
    link.idleUsers--;
    closed.catch(ignore);
    if (--link.users > 0) return;
    this.#shared.delete(link);
    await link.dispose();
    this.#links.delete(link);
  }

  #discard(seat: Seat): void {
    if (seat.link.users === 1) void seat.link.stop();
    void this.release(seat);
  }

  #linkFor(plan: Plan, isAhead: boolean): Link {
    const key = processKey(plan);
    const stamp = plan.transport.shared ? filesStamp(plan.site, plan.section.warm?.process ?? []) : "";
    for (const [link, known] of this.#shared) {
      if (known.key !== key) continue;
      if (known.stamp !== stamp) link.isRetired = true;
      if (link.isRetired && this.#idle.has(link.dir)) this.#discard((this.#takeIdle(link.dir) as Idle).seat);
      if (link.isAlive && !link.isRetired && (isAhead || !link.isBusy || !needsOwnProcess(plan))) return link;
    }
    const link = new Link(plan);
    this.#links.add(link);
    if (plan.transport.shared) this.#shared.set(link, { key, stamp });
    return link;
  }

  #open(plan: Plan, isWarm: boolean): Seat {
    const { options, site, values } = plan;
    const link = this.#linkFor(plan, isWarm);
    link.users++;
    const conversation = link.connection.then((connection) =>
      connection.open({
        cwd: site.cwd,
        permission: values.wants.permission,
        resume: options.resume,
        fork: Boolean(options.fork && options.resume),
        persist: options.persist !== false,
        approvals: values.wants.required.includes("onApproval"),
        mcp: values.mcp,
        params: plan.launchIn(link.dir).session,
      }),
    );
    const seat: Seat = {
      link,
      conversation,
      key: conversationKey(plan),
      isWarm,
      usageSoFar: options.resume ? undefined : {},
    };
    conversation.catch(() => {
      seat.isSpent = true;
    });
    return seat;
  }

  #addIdle(key: string, seat: Seat, stamp?: Promise<string>, servers = 0): void {
    // A program that forgets to close still lets its vendors end in good order.
    if (this.#idle.size === 0) process.once("beforeExit", this.#onHostIdle);
    const expire = (): void => this.#discard((this.#takeIdle(key) as Idle).seat);
    seat.link.idleUsers++;
    this.#idle.set(key, { seat, stamp, servers, expiry: setTimeout(expire, IDLE_MS).unref() });
    this.#dropIdle(MOST_IDLE);
  }

  #takeIdle(key: string): Idle | undefined {
    const idle = this.#idle.get(key);
    if (idle) idle.seat.link.idleUsers--;
    clearTimeout(idle?.expiry);
    this.#idle.delete(key);
    if (this.#idle.size === 0) process.off("beforeExit", this.#onHostIdle);
    return idle;
  }

  /** Drops the oldest until at most `keep` processes are held idle, MCP servers included, or only the newest seat. */
  #dropIdle(keep: number): void {
    for (const key of this.#idle.keys()) {
      const idle = [...this.#idle.values()];
      const count = idle.reduce((sum, { servers }) => sum + servers, new Set(idle.map(({ seat }) => seat.link)).size);
      if (count <= keep || (keep > 0 && idle.length === 1)) return;
      this.#discard((this.#takeIdle(key) as Idle).seat);
    }
  }
}
