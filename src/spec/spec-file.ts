import { dirname, resolve } from "node:path";
import { isRecord, mapValues } from "../util/objects.ts";
import { isInside, realPath } from "../util/paths.ts";
import { readTextFile } from "../util/text.ts";
import { type Document, type FieldPath, problemError } from "./document.ts";
import { readDocument } from "./yaml.ts";

/** A spec with the text of each `{ $file }` in its place, so that trust covers that text too. */
export function readSpecFile(path: string): Document {
  const document = readDocument(path);
  const folder = dirname(realPath(path) ?? path);
  const inline = (node: unknown, at: FieldPath): unknown => {
    if (Array.isArray(node)) return node.map((item, index) => inline(item, [...at, index]));
    if (!isRecord(node)) return node;
    if (typeof node.$file !== "string") return mapValues(node, (inner, key) => inline(inner, [...at, key]));
    const file = realPath(resolve(folder, node.$file));
    if (file && isInside(folder, file)) return readTextFile(file, { code: "invalid-spec" }).replaceAll("\r\n", "\n");
    throw problemError(document, {
      path: at,
      message: `${node.$file} is not a file in the spec's folder or below it.`,
    });
  };
  return { ...document, data: inline(document.data, []) };
}
