import { commandLineIn, type Launch, mcpIn } from "../launch/launch.ts";
import type * as plugin from "../transport.ts";
import type { Usage } from "../types.ts";
import { settlesWithin } from "../util/timing.ts";
import type { Connection } from "./connection.ts";

/** How long a process may stay after its end-of-turn record, to write its history and exit. */
export const LINGER_MS = 2000;

/** A conversation as the vendor holds it open on one connection. */
export class Channel {
  readonly connection: Connection;
  readonly ready: Promise<plugin.Conversation>;
  /** Whether it was opened ahead of its run. */
  readonly isWarm: boolean;
  #isSpent = false;
  #usage: Usage | undefined;

  constructor(connection: Connection, launch: Launch, isWarm: boolean) {
    const { options, installation } = launch;
    const { permission, resume, fork, persist, onApproval } = options;
    this.connection = connection;
    this.isWarm = isWarm;
    this.#usage = resume ? undefined : {};
    this.ready = connection.ready.then((connected) =>
      connected.open({
        cwd: installation.cwd,
        permission,
        resume,
        fork: Boolean(fork),
        persist: persist !== false,
        approvals: Boolean(onApproval) && permission !== "full",
        mcp: mcpIn(launch, connection.dir),
        params: commandLineIn(launch, connection.dir).session,
      }),
    );
    this.ready.catch(() => this.endTurn(undefined, true));
  }

  get takesTurns(): boolean {
    return this.connection.isAlive && !this.#isSpent;
  }

  /** The conversation's usage so far, where it is known. */
  get usage(): Usage | undefined {
    return this.#usage;
  }

  endTurn(usage: Usage | undefined, wasLast: boolean): void {
    this.#usage = usage;
    this.#isSpent ||= wasLast;
  }

  /** A process that does not let go of the conversation in time takes no other. */
  async close(): Promise<void> {
    const { connection } = this;
    const closed = this.ready.then((open): unknown => (open.singleTurn ? connection.child?.exited : open.close?.()));
    if (!(await settlesWithin(closed, connection.isAlive ? LINGER_MS : 0))) connection.retire();
  }
}
