import { basename } from "node:path";
import { type Document, problemError, schemaProblem, subDocument } from "../spec/document.ts";
import { validateConfig } from "../spec/validate-config.gen.js";
import { readDocument } from "../spec/yaml.ts";
import { isRecord } from "../util/objects.ts";

/** A key whose entries are all commented out reads as null, and means nothing. */
function withoutEmptyKeys(data: unknown, depth: number): unknown {
  if (!isRecord(data) || depth === 0) return data;
  const entries = Object.entries(data).filter(([, value]) => value !== null);
  return Object.fromEntries(entries.map(([key, value]) => [key, withoutEmptyKeys(value, depth - 1)]));
}

export function checkConfig(document: Document): Document {
  const data = withoutEmptyKeys(document.data, 2);
  const problem = schemaProblem(validateConfig, data);
  if (problem) throw problemError(document, problem);
  return { ...document, data };
}

export function readConfig(path: string): Document {
  const file = readDocument(path);
  const document = basename(path) === "package.json" ? subDocument(file, ["reins"]) : file;
  if (isRecord(document.data) && "$import" in document.data) {
    const message = "not supported: trust would not cover the imported file.";
    throw problemError(document, { path: ["$import"], isKey: true, message });
  }
  return checkConfig({ ...document, data: document.data ?? {} });
}
