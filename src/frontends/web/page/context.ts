import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { AgentInfo } from "../../../types.ts";
import type { Setup } from "../protocol.ts";

export interface Shared {
  setup: Setup;
  agents: AgentInfo[];
  nameOf(agent: string): string;
}

export const SharedContext = createContext<Shared | undefined>(undefined);
export const useShared = (): Shared => useContext(SharedContext) as Shared;

/** `version` changes whenever saved changes may have. To apply one turn's can apply or discard another's. */
export const ChangesContext = createContext({ version: {}, refresh: (): void => {} });
