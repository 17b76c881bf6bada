import { randomUUID } from "node:crypto";
import { ReinsError } from "../errors.ts";
import { BRIDGE } from "../events/bridge-calls.ts";
import type { Scope } from "../rules/template.ts";
import type { TransportSpec } from "../spec/schema.gen.ts";
import type { ScopeName } from "../spec/scope.ts";
import type { ImageFile } from "../transport.ts";
import type { Effort, McpServer, ResolvedOptions } from "../types.ts";
import { isPlainFile } from "../util/files.ts";
import type { Fields } from "../util/objects.ts";
import { mapValues } from "../util/objects.ts";
import { ancestors, gitRoot } from "../util/paths.ts";
import { keyVariableOf } from "../vendor/environment.ts";
import { holdsTrust, type Installation } from "../vendor/installation.ts";
import type { OptionName, Selection } from "./choose.ts";
import { defuse } from "./defuse.ts";
import { nativeSchema } from "./native-schema.ts";
import { parseRule } from "./tool-rules.ts";

/** What a launch is built from besides its options: all that had to be read, asked or remembered. */
export interface LaunchInputs {
  images: ImageFile[];
  jsonSchema?: Fields;
  budgetUsd?: number;
  /** Whether more turns are to follow. */
  isSession: boolean;
  /** Whether the conversation to resume began with these same options. */
  isFollowUp: boolean;
  /** Whether the checkout's hooks and settings must stay out. */
  isIsolated: boolean;
  /** Whether the installed version is the one that the spec was run against. */
  isProvedVersion: boolean;
  /** The instruction files that isolation makes the vendor drop. */
  instructions: string;
  /** Variables that keep git from running what the checkout names. */
  gitEnv: Record<string, string>;
  extraArgs: string[];
  bridge?: { toolNames: string[] };
  /** The real paths of `policy.allowRead`. */
  allowRead: string[];
  /** For a vendor with a sandbox of its own. */
  paths?: Record<"readable" | "unreadable" | "readOnly", string[]>;
}

/** Stands in for a key, so that a vendor never falls back on its stored login at a custom endpoint. */
export const NO_KEY = "no-key";

/** A password for a server that a vendor opens unasked. One for the whole host, so that equal launches stay equal. */
const NONCE = randomUUID();

/** The forms in which vendors take an endpoint. */
function endpointValues(baseUrl: string): Fields {
  const [, address = "", query = ""] = /^([^?#]*)(\?[^#]*)?/.exec(baseUrl) ?? [];
  const root = address.replace(/(\/+v1)?\/*$/, "");
  const hasVersion = /\/v\d\w*(\/|$)/.test(new URL(root).pathname);
  return {
    baseUrl: root,
    apiUrl: hasVersion ? address.replace(/\/+$/, "") : `${root}/v1`,
    urlQuery: query.length > 1 ? Object.fromEntries(new URLSearchParams(query)) : undefined,
  };
}

const paragraphs = (...texts: (string | undefined | false)[]): string => texts.filter(Boolean).join("\n\n");
const filled = <T extends object>(value: T | undefined): T | undefined =>
  value && Object.keys(value).length > 0 ? value : undefined;

/** The values that fragments are filled with, and the selection of fragments that they call for. */
export function fillScope(
  installation: Installation,
  section: TransportSpec,
  options: ResolvedOptions,
  inputs: LaunchInputs,
): { scope: Scope; selection: Selection; prompt: string; mcp: Record<string, McpServer> } {
  const { spec, cwd, env, home } = installation;
  const { permission, projectSettings, tools, resume, fork, baseUrl } = options;
  const { images, jsonSchema, budgetUsd, paths, instructions, isIsolated: isolated } = inputs;
  const keepsPrompt = Boolean(resume && section.keepsSystemPrompt);
  if (keepsPrompt && !inputs.isFollowUp && (options.systemPrompt || options.appendSystemPrompt)) {
    throw new ReinsError(
      "unsupported-option",
      `${spec.id} keeps the system prompt that a conversation began with. Leave it out when you resume.`,
    );
  }
  const carrier = (["instructions", "appendSystemPrompt"] as const).find((name) => section.options?.[name]);
  const schema = nativeSchema(section, jsonSchema);
  const asksForJson =
    jsonSchema &&
    !schema &&
    `Answer with one JSON value and nothing else. It must match this JSON Schema:\n${JSON.stringify(jsonSchema)}`;
  const namesTools =
    spec.hidesMcpTools &&
    inputs.bridge &&
    `The MCP server ${BRIDGE} has the user's own tools for this task: ${inputs.bridge.toolNames.join(", ")}.`;
  const prompt = defuse(
    paragraphs(!carrier && !resume && instructions, options.prompt, namesTools, asksForJson),
    section.defuse,
    cwd,
  );
  if (
    spec.maxPromptChars &&
    prompt.length > spec.maxPromptChars &&
    [...prompt.slice(0, spec.maxPromptChars * 2 + 2)].length > spec.maxPromptChars
  ) {
    throw new ReinsError(
      "prompt-transport",
      `The prompt is longer than ${spec.name}'s limit of ${spec.maxPromptChars} characters. Put the text in a file for the agent to read.`,
    );
  }
  const keyVariable = options.apiKey ? undefined : keyVariableOf(spec, env);
  const keyForEndpoint = baseUrl && section.options?.apiKey && (env[keyVariable ?? ""] ?? NO_KEY);
  const mcp = mapValues(
    options.mcp ?? {},
    (server): McpServer => ({ type: server.command ? "stdio" : "http", ...server }),
  );

  const endpoint = baseUrl ? endpointValues(baseUrl) : {};
  const required: Partial<Record<OptionName, unknown>> = {
    model: options.model,
    resume: fork ? undefined : resume,
    fork: fork && resume,
    persist: options.persist === false,
    systemPrompt: keepsPrompt ? undefined : options.systemPrompt,
    appendSystemPrompt:
      (!keepsPrompt && paragraphs(carrier === "appendSystemPrompt" && instructions, options.appendSystemPrompt)) ||
      undefined,
    instructions: (carrier === "instructions" && instructions) || undefined,
    images: filled(images),
    schema,
    mcp: filled(mcp),
    baseUrl: endpoint.baseUrl,
    urlQuery: endpoint.urlQuery,
    apiKey: options.apiKey ?? (keyForEndpoint || undefined),
    allowTools: filled(tools?.allow),
    denyTools: filled(tools?.deny),
    approveTools: filled(tools?.approve),
    onApproval: options.onApproval && permission !== "full" ? true : undefined,
  };
  const optional: Partial<Record<OptionName, unknown>> = { projectSettings, budgetUsd, paths, plan: options.plan };
  const isLimited = permission !== "none" && permission !== "full" && !paths;
  const allowRead = inputs.allowRead.map((path) => ({ path, folder: isPlainFile(path) ? undefined : path }));
  const isVendorsToHold =
    section.permissions?.[permission]?.enforcedBy === "vendor" && (options.sandbox ?? "auto") === "auto";
  (isVendorsToHold ? required : optional).allowRead = isLimited ? filled(allowRead) : undefined;
  const given = (values: Fields): OptionName[] => Object.keys(values).filter((name) => values[name]) as OptionName[];
  const effort = options.effort as Effort | undefined;
  const scope: Partial<Record<ScopeName, unknown>> = {
    ...required,
    ...optional,
    apiUrl: endpoint.apiUrl,
    provider: /^([\w-]+)\//.exec(options.model ?? "")?.[1],
    ...{ agent: spec.id, prompt, cwd, permission, effort, isolated, keyVariable, resume, sessionRef: resume },
    fork: Boolean(fork && resume),
    persist: options.persist !== false,
    approveToolNames: filled(tools?.approve)?.map((rule) => parseRule(rule).name),
    approveRules: tools?.approve?.map(parseRule),
    denyRules: tools?.deny?.map(parseRule),
    folders: ancestors(cwd),
    checkout: gitRoot(cwd),
    timeoutSeconds: options.timeoutMs && Math.ceil(options.timeoutMs / 1000),
    nonce: NONCE,
    bridge: mcp[BRIDGE] && BRIDGE,
    platform: process.platform,
    homeTrusts: holdsTrust(installation),
    homeMoved: Boolean(home?.isMoved),
    ownHome: Boolean(home?.isOverlaid),
    settings: installation.settings,
    machine: installation.machine,
    otherSettings: installation.otherSettings,
    provedVersion: inputs.isProvedVersion,
    // Where the user has pointed the vendor by a variable of their own, a fragment may need to follow.
    inherited: env,
  };
  return {
    scope,
    selection: { permission, isolated, effort, required: given(required), optional: given(optional) },
    prompt,
    mcp,
  };
}
