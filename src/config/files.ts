import { basename, dirname, resolve } from "node:path";
import { type Document, problemError, schemaProblem, subDocument } from "../spec/document.ts";
import type { Config, RunDefaults } from "../spec/schema.gen.ts";
import { validateConfig } from "../spec/validate-config.gen.js";
import { readDocument } from "../spec/yaml.ts";
import { isRecord, mapValues, withoutNull } from "../util/objects.ts";
import { expandHome } from "../util/paths.ts";
import { serversIn } from "./mcp-file.ts";

/** A key whose entries are all commented out reads as null, and means nothing. */
function withoutEmptyKeys(data: unknown, depth: number): unknown {
  return isRecord(data) && depth > 0
    ? mapValues(withoutNull(data), (value) => withoutEmptyKeys(value, depth - 1))
    : data;
}

export function checkConfig(document: Document): Document {
  const data = withoutEmptyKeys(document.data, 2);
  const problem = schemaProblem(validateConfig, data);
  if (problem) throw problemError(document, problem);
  return { ...document, data };
}

const allDefaults = ({ defaults, agents = {} }: Config): RunDefaults[] =>
  [defaults, ...Object.values(agents).map((agent) => agent.defaults)].flatMap((each) => each ?? []);

export function readConfig(path: string): Document {
  const file = readDocument(path);
  const document = basename(path) === "package.json" ? subDocument(file, ["reins"]) : file;
  if (isRecord(document.data) && "$import" in document.data) {
    const message = "not supported: trust would not cover the imported file.";
    throw problemError(document, { path: ["$import"], isKey: true, message });
  }
  const config = checkConfig({ ...document, data: document.data ?? {} });
  const named: Record<string, unknown> = {};
  for (const defaults of allDefaults(config.data as Config)) {
    if (typeof defaults.mcp !== "string") continue;
    defaults.mcp = resolve(dirname(path), expandHome(defaults.mcp));
    named[defaults.mcp] = serversIn(defaults.mcp);
  }
  return Object.keys(named).length > 0 ? { ...config, named } : config;
}
