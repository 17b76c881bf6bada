// Cuts a long Markdown text into pieces that can each be parsed alone, so that a stream only ever parses its last one.

const TARGET = 4000;
const MAX_PROSE = 8000;
// Code is cheap to draw, and is copied a block at a time.
export const MAX_CODE = 200_000;
const FENCE = /^[ \t]*(`{3,}(?=[^`]*$)|~{3,})/;
const LIST_ITEM = /^(\d{1,9}[.)]|[-*+]) /;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ \t\r|:-]+$/;

export interface Cut {
  /** Where the next piece starts. */
  end: number;
  /** What the next piece needs in front, when the cut falls inside a code block or a table: its opening lines. */
  opening: string;
}

export const FIRST_CUT: Cut = { end: 0, opening: "" };

export const pieceOf = (text: string, from: Cut, to?: Cut): string => from.opening + text.slice(from.end, to?.end);

/** The cut after `from`: between blocks if there is a place, else between lines. Nothing while the rest is short. */
export function nextCut(text: string, from: Cut): Cut | undefined {
  const window = from.opening + text.slice(from.end, from.end + MAX_CODE + 1);
  let [at, fence, opening, previous] = [0, "", "", ""];
  const cutAt = (index: number): Cut => ({ end: from.end + index - from.opening.length, opening });
  for (;;) {
    const limit = fence ? MAX_CODE : MAX_PROSE;
    const end = window.indexOf("\n", at);
    if (end < 0 && window.length <= limit) return undefined;
    if (end < 0 || end >= limit)
      return cutAt(at > from.opening.length ? at : at + cutWithinLine(window.slice(at, limit)));
    const line = window.slice(at, end);
    const startsBlock = previous.trim() ? LIST_ITEM.test(line) : /^\S/.test(line);
    if (at >= TARGET && !fence && startsBlock) return cutAt(at);
    const marks = FENCE.exec(line)?.[1];
    if (fence) {
      if (marks?.startsWith(fence) && line.trim() === marks) [fence, opening] = ["", ""];
    } else if (marks) [fence, opening] = [marks, `${line}\n`];
    else if (!line.trim()) opening = "";
    else if (!opening && previous.includes("|") && TABLE_RULE.test(line)) opening = `${previous}\n${line}\n`;
    if (opening.length >= TARGET) opening = "";
    [at, previous] = [end + 1, line];
  }
}

function cutWithinLine(line: string): number {
  const endsInHalfACharacter = /[\ud800-\udbff]/.test(line.slice(-1));
  return line.lastIndexOf(" ") + 1 || line.length - Number(endsInHalfACharacter);
}
