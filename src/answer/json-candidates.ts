import { jsonSpans } from "../util/json-spans.ts";
import { parseJson } from "../util/text.ts";

export interface Candidates {
  /** The JSON values in the text, the likeliest to be meant first. */
  values: unknown[];
  /** How many of the first were in fences. */
  fenced: number;
  /** The text around them, which may hold JSON that is broken. */
  prose: string;
}

const isCitation = (span: string): boolean => /^[[{][\d\s,]*[\]}]$/.test(span);
const isJson = (text: string): boolean => parseJson(text) !== undefined;

/** The whole text if it is JSON. Else its fenced blocks from the last, then the values in its prose from the longest. */
export function jsonCandidates(text: string): Candidates {
  const whole = parseJson(text.trim());
  if (whole !== undefined) return { values: [whole], fenced: 0, prose: "" };
  const pieces = text
    .split(/^[ \t]*```.*$/m)
    .map((piece, index) => ({ piece, isValue: index % 2 === 1 && isJson(piece) }));
  const fenced = pieces.flatMap(({ piece, isValue }) => (isValue ? piece : [])).reverse();
  const { spans, rest } = jsonSpans(pieces.flatMap(({ piece, isValue }) => (isValue ? [] : piece)).join("\n"));
  const inProse = spans.reverse().sort((a, b) => b.length - a.length);
  const weighty = [...fenced, ...inProse.filter((span) => !isCitation(span))];
  return { values: (weighty.length > 0 ? weighty : inProse).map(parseJson), fenced: fenced.length, prose: rest };
}
