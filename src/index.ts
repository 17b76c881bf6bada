/**
 * Runs coding-agent CLIs headlessly behind one API. Start with {@link createReins}.
 * @module agent-reins
 */

export { extractJson } from "./answer/schema.ts";
export type * from "./api.ts";
export { ReinsError, type ReinsErrorCode } from "./errors.ts";
export { totalUsage } from "./events/usage.ts";
export { couldLeaveChanges } from "./launch/posture.ts";
export { createReins } from "./reins.ts";
export type { AgentSpec, Config } from "./spec/schema.gen.ts";
export * from "./types.ts";
