import { Redactor } from "../events/secrets.ts";
import type { ResolvedOptions } from "../types.ts";
import type { Listing } from "../vendor/history/index.ts";
import { secretsOf, surroundings } from "../vendor/installation.ts";
import type { RunContext } from "./context.ts";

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
