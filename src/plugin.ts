/**
 * What a transport plugin implements, and all that it may use. Register one with `createReins({ plugins })`.
 * @module plugin
 */
export { messageOf, ReinsError, TurnError } from "./errors.ts";
export { compileMatch, compileValue } from "./rules/expressions.ts";
export { VERSION } from "./spec/builtin.gen.ts";
export type { AgentSpec, TransportSpec } from "./spec/schema.gen.ts";
export { chooseVariant } from "./spec/variants.ts";
export type * from "./transport.ts";
export type { ErrorKind, McpServer, Permission, ToolKind, Usage } from "./types.ts";
export { isRecord, merge } from "./util/objects.ts";
export { findProgram } from "./util/programs.ts";
export { parseJson } from "./util/text.ts";
export { ignore, onAbort, settlesWithin } from "./util/timing.ts";
