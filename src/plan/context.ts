import type { Setup } from "../spec/setup.ts";
import type { Transport } from "../transport.ts";
import type { AgentOptions } from "../types.ts";

/** What planning a run needs from its Reins instance. */
export interface PlanContext extends Pick<Setup, "registry" | "config"> {
  /** The defaults of each config file, then the instance's. */
  levels: { defaults?: AgentOptions; agents?: Record<string, { defaults?: AgentOptions }> }[];
  /** What this instance's runs have masked, and their stored conversations may hold. */
  secrets: Set<string>;
  /** The transports by name, loaded on first use. */
  transports: Map<string, () => Promise<Transport>>;
}
