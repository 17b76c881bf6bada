import type { Defaults } from "../config/defaults.ts";
import type { Setup } from "../config/setup.ts";
import type { ConnectionPool } from "../connection/pool.ts";
import type { Transport } from "../transport.ts";
import type { Run } from "../types.ts";
import type { Locks } from "../util/locks.ts";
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
