import stripJsonComments from "strip-json-comments";
import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseDocument, visit } from "yaml";
import { messageOf, ReinsError } from "../errors.ts";
import { readTextFile } from "../util/text.ts";
import type { Document, FieldPath } from "./document.ts";

/** Parses YAML, and so JSON too, keeping the place of every field. */
export function parseYaml(source: string, text: string): Document {
  const lineCounter = new LineCounter();
  // The library's own check of unique keys is quadratic.
  const parsed = parseDocument(text, {
    lineCounter,
    merge: true,
    prettyErrors: false,
    uniqueKeys: false,
    logLevel: "error",
  });
  const place = (offset = 0): string => `${lineCounter.linePos(offset).line}:${lineCounter.linePos(offset).col}`;
  const refuse = (offset: number | undefined, message: string): never => {
    throw new ReinsError("invalid-spec", `${source}:${place(offset)}: ${message}`);
  };
  const [error] = parsed.errors;
  if (error)
    refuse(
      error.pos[0],
      error.code === "MULTIPLE_DOCS" ? "a file holds one document; remove the second `---`." : error.message,
    );

  const locate = (path: FieldPath, isKey: boolean): string => {
    let node: unknown = parsed.contents;
    for (const [index, key] of path.entries()) {
      if (isAlias(node)) node = node.resolve(parsed);
      const pair = isMap(node) ? node.items.find((item) => String(item.key) === String(key)) : undefined;
      const inner = isSeq(node)
        ? node.items[Number(key)]
        : isKey && index === path.length - 1
          ? pair?.key
          : pair?.value;
      if (!isNode(inner)) break;
      node = inner;
    }
    return place((node as Node | null)?.range?.[0]);
  };
  try {
    visit(parsed, {
      Map(_, { items }) {
        const seen = new Set<unknown>();
        for (const { key } of items) {
          if (!isScalar(key)) continue;
          if (seen.has(key.value)) refuse(key.range?.[0], `the key "${String(key.value)}" appears twice.`);
          seen.add(key.value);
        }
      },
    });
    // Through JSON, which refuses an alias that holds itself.
    return { source, data: JSON.parse(JSON.stringify(parsed.toJS({ maxAliasCount: 1000 }) ?? {})), locate };
  } catch (failure) {
    if (ReinsError.isInstance(failure)) throw failure;
    return refuse(0, messageOf(failure));
  }
}

export function readDocument(path: string): Document {
  const text = readTextFile(path, { code: "invalid-spec" }).replace(/\r\n?/g, "\n");
  return parseYaml(path, /\.json$/i.test(path) ? stripJsonComments(text) : text);
}
