import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { FileDiff, Hunk } from "../protocol.ts";
import { LongText } from "./widgets.tsx";
import { count, reveal } from "./words.ts";

const FIRST_FILES = 20;
const FIRST_LINES = 150;
const MORE_AT_ONCE = 2000;

const STATUSES: Record<FileDiff["status"], string | undefined> = {
  added: "New file",
  modified: undefined,
  deleted: "Deleted",
  renamed: "Renamed",
  replaced: "Replaces the file",
  written: "Whole file",
};

const KINDS: Record<string, string> = { "+": "added", "-": "removed", " ": "kept" };

interface Row {
  kind: string;
  sign?: string;
  number?: number;
  text: string;
}

/** A removed line has its number in the old file, and any other its number in the new. */
function rowsOf(hunks: Hunk[]): Row[] {
  // A carriage return is news only where some line lacks it.
  const isCrlf = hunks.every(({ lines }) => lines.every((line) => line.endsWith("\r") || line.startsWith("\\")));
  return hunks.flatMap(({ oldStart = Number.NaN, newStart = Number.NaN, lines }, index) => {
    let [oldAt, newAt] = [oldStart, newStart];
    const rows = lines.map((line): Row => {
      const [sign, text] = [line.charAt(0), isCrlf ? line.slice(1).replace(/\r$/, "") : line.slice(1)];
      if (sign === "\\") return { kind: "remark", text };
      const number = sign === "-" ? oldAt : newAt;
      if (sign !== "+") oldAt++;
      if (sign !== "-") newAt++;
      return { kind: KINDS[sign] ?? "kept", sign, number: number || undefined, text };
    });
    return index > 0 ? [{ kind: "remark", text: "⋯" }, ...rows] : rows;
  });
}

/** The first of many items, and a button that shows more. */
function useFirst<Item>(items: Item[], first: number, noun: string): [Item[], VNode | false] {
  const [most, setMost] = useState(first);
  const more = items.length > most && (
    <button type="button" class="small more" onClick={() => setMost(most + MORE_AT_ONCE)}>
      Show more: {count(items.length - most)} {noun} left
    </button>
  );
  return [items.slice(0, most), more];
}

export function Counts({ additions, deletions }: Pick<FileDiff, "additions" | "deletions">): VNode {
  return (
    <span class="counts">
      {additions > 0 && <ins>+{count(additions)}</ins>} {deletions > 0 && <del>−{count(deletions)}</del>}
    </span>
  );
}

function File({ diff }: { diff: FileDiff }): VNode {
  const { path, from, status, hunks, note } = diff;
  const [rows, more] = useFirst(
    useMemo(() => rowsOf(hunks), [hunks]),
    FIRST_LINES,
    "lines",
  );
  return (
    <figure class="diff">
      <figcaption>
        <code>{reveal(from ? `${from} → ${path}` : path).replaceAll("\n", "\\n")}</code>
        {STATUSES[status] && <span class={`badge ${status}`}>{STATUSES[status]}</span>}
        <Counts {...diff} />
      </figcaption>
      {note && <p class="notice">{note}</p>}
      <div class="lines">
        {rows.map(({ kind, sign, number, text }, index) => (
          <div key={index} class={kind}>
            <span aria-hidden="true">{number}</span>
            <span>{sign}</span>
            <span>
              <LongText text={reveal(text)} />
            </span>
          </div>
        ))}
      </div>
      {more}
    </figure>
  );
}

export function Diffs({ diffs }: { diffs: FileDiff[] }): VNode {
  const [shown, more] = useFirst(diffs, FIRST_FILES, "files");
  return (
    <>
      {shown.map((diff, index) => (
        <File key={index} diff={diff} />
      ))}
      {more}
    </>
  );
}
