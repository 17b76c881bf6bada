import { rmSync } from "node:fs";
import { commandLineIn, type Launch, mcpIn } from "../launch/launch.ts";
import { findFiles } from "../rules/records.ts";
import type * as plugin from "../transport.ts";
import type { Usage } from "../types.ts";
import { ignore, settlesWithin } from "../util/timing.ts";
import type { Connection } from "./connection.ts";

/** How long a process may stay after its end-of-turn record, to write its history and exit. */
export const LINGER_MS = 2000;

interface Opening {
  /** Whether it is opened ahead of its run. */
  isWarm?: boolean;
  /** Whether a process for one turn stays after it, to be reset. */
  keepsProcess?: boolean;
}

/** A conversation as the vendor holds it open on one connection. */
export class Channel {
  readonly connection: Connection;
  readonly ready: Promise<plugin.Conversation>;
  readonly isWarm: boolean;
  readonly keepsProcess: boolean;
  readonly #launch: Launch;
  #isSpent = false;
  #usage: Usage | undefined;

  constructor(connection: Connection, launch: Launch, { isWarm = false, keepsProcess = false }: Opening = {}) {
    const { options, installation } = launch;
    const { permission, resume, fork, persist, onApproval } = options;
    this.connection = connection;
    this.isWarm = isWarm;
    this.keepsProcess = keepsProcess;
    this.#launch = launch;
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
        ...(keepsProcess && { keepsProcess }),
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

  /** Lets a process that was to be kept end by itself. */
  letProcessEnd(): void {
    if (!this.keepsProcess) return;
    this.connection.retire();
    this.connection.child?.stdin.end();
  }

  /** A process that does not let go of the conversation in time takes no other. */
  async close(): Promise<void> {
    const { connection } = this;
    this.letProcessEnd();
    const closed = this.ready.then((open): unknown => (open.singleTurn ? connection.child?.exited : open.close?.()));
    if (!(await settlesWithin(closed, connection.isAlive ? LINGER_MS : 0))) connection.retire();
  }

  /** For one that never had a turn, once its process has ended: the user's history gets no empty conversation. */
  async unstore(): Promise<void> {
    const { spec, home } = this.#launch.installation;
    const sessionRef = this.keepsProcess && (await this.ready.catch(ignore))?.storedAs;
    if (!sessionRef || !spec.history) return;
    for (const file of await findFiles(spec.history.path, { home: home?.path, sessionRef }))
      rmSync(file, { force: true });
  }
}
