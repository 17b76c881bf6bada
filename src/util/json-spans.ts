const WHITE_SPACE = /[ \t\r\n]*/y;
const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const STRING_PART = /[^"\\\p{Cc}]+|[\x7f-\x9f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4}/uy;

function skip(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}

/** Where the string that starts at `at` ends, or `at` if there is none. */
function skipString(text: string, at: number): number {
  if (text[at] !== '"') return at;
  let end = at + 1;
  for (let next = skip(STRING_PART, text, end); next > end; next = skip(STRING_PART, text, end)) end = next;
  return text[end] === '"' ? end + 1 : at;
}

/**
 * Where the JSON value that starts at `start` ends, or -1. Every bracket on the way goes into `visited`: it is part of
 * this value, and a piece of a broken one is no answer. Skipping those also keeps the whole search linear.
 */
function valueEnd(text: string, start: number, visited: Uint8Array): number {
  const open: number[] = [];
  let expects: "value" | "key" | "colon" | "comma" = "value";
  let mayClose = false;
  for (let at = start; ; at = skip(WHITE_SPACE, text, at)) {
    const [char, from] = [text[at], at];
    const inObject = text[open.at(-1) as number] === "{";
    if (mayClose && char === (inObject ? "}" : "]")) {
      open.pop();
      if (open.length === 0) return at + 1;
      [at, expects] = [at + 1, "comma"];
    } else if (expects === "value" && (char === "{" || char === "[")) {
      visited[at] = 1;
      open.push(at++);
      [expects, mayClose] = [char === "{" ? "key" : "value", true];
    } else if (expects === "comma" || expects === "colon") {
      if (char === (expects === "comma" ? "," : ":")) at++;
      [expects, mayClose] = [expects === "comma" && inObject ? "key" : "value", false];
    } else {
      at = char === '"' || expects === "key" ? skipString(text, at) : skip(SCALAR, text, at);
      [expects, mayClose] = expects === "key" ? ["colon", false] : ["comma", true];
    }
    if (at === from) return -1;
  }
}

/** The text of each distinct JSON object or list in a text, and the text without them. Its time is linear. */
export function jsonSpans(text: string): { spans: string[]; rest: string } {
  const visited = new Uint8Array(text.length);
  const spans = new Set<string>();
  let [rest, restFrom] = ["", 0];
  const bracket = /[{[]/g;
  for (let found = bracket.exec(text); found; found = bracket.exec(text)) {
    const end = visited[found.index] ? -1 : valueEnd(text, found.index, visited);
    if (end < 0) continue;
    const span = text.slice(found.index, end);
    // `string[]`, `list[0]` and a checkbox are prose.
    const isIndex = span[0] === "[" && /[\w\])]/.test(text[found.index - 1] ?? "");
    if (!isIndex && span !== "[ ]") spans.add(span);
    rest += text.slice(restFrom, found.index);
    restFrom = end;
    bracket.lastIndex = end;
  }
  return { spans: [...spans], rest: rest + text.slice(restFrom) };
}
