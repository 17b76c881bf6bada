import type { Defaults } from "../config/defaults.ts";
import type { Setup } from "../config/setup.ts";
import type { ConnectionPool } from "../connection/pool.ts";
import { Redactor } from "../events/secrets.ts";
import type { Transport } from "../transport.ts";
import type { ResolvedOptions, Run } from "../types.ts";
import type { Locks } from "../util/locks.ts";
import type { Listing } from "../vendor/history/index.ts";
import { secretsOf, surroundings } from "../vendor/installation.ts";
import type { Budget } from "./budget.ts";
import type { Queue } from "./queue.ts";

/** What the runs of one Reins instance share. */
export interface RunContext extends Defaults, Pick<Setup, "config"> {
  /** The transports by name, loaded on first use. */
  readonly transports: Map<string, () => Promise<Transport>>;
  readonly pool: ConnectionPool;
  readonly queue: Queue;
  /** On the folders that are being edited in place. */
  readonly folders: Locks;
  readonly budget: Budget;
  /** The runs that have not ended. */
  readonly active: Set<Run>;
  /** The copies that open sessions hold. */
  readonly sessionCopies: Set<{ close(): void }>;
  /** What runs have masked, and their stored conversations may hold. */
  readonly secrets: Set<string>;
  /** Aborts when the instance is closed. */
  readonly closed: AbortSignal;
}

/** What it takes to read an agent's stored conversations, once the vendor has finished writing them or this one. */
export async function openHistory(context: RunContext, options: ResolvedOptions, sessionRef?: string) {
  const { spec } = context.registry.get(options.agent);
  await context.pool.settled(sessionRef);
  // A run under `full` had the whole environment.
  const installation = await surroundings(spec, { ...options, inheritEnv: true });
  const redactor = new Redactor([...context.secrets, ...secretsOf(installation, options)]);
  const history = await import("../vendor/history/index.ts");
  return {
    read: async (ref: string, keepsRecords = false) =>
      redactor.redact(await history.readHistory(spec, options, ref, keepsRecords)),
    async *stream(ref: string, keepsRecords: boolean) {
      for await (const message of history.streamHistory(spec, options, ref, keepsRecords))
        yield redactor.redact(message);
    },
    list: (where: Listing["where"], limit?: number) =>
      history.listConversations(spec, options, { limit, where, redactor }),
  };
}
