import { ACP_KEYS } from "../plugins/acp/settings.ts";
import type { PluginKeys } from "./spec/slips.ts";
import type { Transport } from "./transport.ts";

/** The plugins that ship with Reins, each loaded on first use. */
export const BUILTIN_PLUGINS: Record<string, () => Promise<Transport>> = {
  acp: async () => (await import("../plugins/acp/index.ts")).default,
  "app-server": async () => (await import("../plugins/app-server/index.ts")).default,
  sdk: async () => (await import("../plugins/claude-sdk/index.ts")).default,
};

/** What a spec may say to each, for the loader to check. */
export const PLUGIN_KEYS: Record<string, PluginKeys> = {
  acp: ACP_KEYS,
  "app-server": { plugin: [] },
  sdk: { plugin: ["resume", "fork"] },
};
