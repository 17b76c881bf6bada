import stripJsonComments from "strip-json-comments";
import {
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  visit,
  type Document as YamlDocument,
} from "yaml";
import { messageOf, ReinsError } from "../errors.ts";
import { readTextFile } from "../util/text.ts";
import type { Document, FieldPath } from "./document.ts";

/** What a copy from a chat or a web page brings along, and YAML would take for text. */
function pastingSlip(text: string, parsed: YamlDocument): { offset: number; message: string } | undefined {
  const fence = /^\s*(?=```|~~~)/.exec(text);
  if (fence)
    return { offset: fence[0].length, message: "the file is inside a Markdown fence. Remove its first and last line." };
  if (!/[\u00a0\u202f]/.test(text)) return undefined;
  const suspects = text.matchAll(/(?:^[ \t-]*|[{,] *)["']?[\w$.-]+["']?:?(?=[\u00a0\u202f])/gm);
  const texts: [number, number, number][] = [];
  visit(parsed, { Scalar: (_, { type, range }) => void (type !== "PLAIN" && range && texts.push(range)) });
  for (const { 0: key, index } of suspects) {
    const offset = index + key.length;
    const isAtKey = key.endsWith(":") || text[offset + 1] === ":";
    const isInComment = text.slice(text.lastIndexOf("\n", index) + 1, index).includes("#");
    if (isAtKey && !isInComment && !texts.some(([start, end]) => start < offset && offset < end))
      return { offset, message: "a no-break space follows the key. Replace it with an ordinary space." };
  }
  return undefined;
}

const hasKey = (pair: unknown, name: string): boolean => isPair(pair) && isScalar(pair.key) && pair.key.value === name;

/** An `env:` with nothing after it says nothing. In run options a variable is its text, so that 1.10 does not become 1.1. */
function readEnvAsWritten(pair: Pair, above: readonly unknown[]): symbol | undefined {
  const { value } = pair;
  if (!hasKey(pair, "env")) return undefined;
  if (isScalar(value) && value.value === null && value.source === "") return visit.REMOVE;
  for (const { value: variable } of isMap(value) && above.some((each) => hasKey(each, "defaults")) ? value.items : [])
    if (isScalar(variable) && variable.value !== null) variable.value = variable.source ?? variable.value;
  return undefined;
}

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
  const pasted = pastingSlip(text, parsed);
  if (pasted) refuse(pasted.offset, pasted.message);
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
      Pair: (_, pair, above) => readEnvAsWritten(pair, above),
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
