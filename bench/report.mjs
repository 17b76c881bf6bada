// Turns measurements into Markdown tables, and puts them between the markers of docs/speed.md and bench/results.md.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { cpus, totalmem, type } from "node:os";
import { join } from "node:path";
import { CACHE_WAYS } from "./cache.mjs";
import { chart } from "./chart.mjs";
import { ROOT } from "./support.mjs";

const whole = (value) => (value === undefined ? "" : Math.round(value).toLocaleString("en"));
const row = (cells) => `| ${cells.join(" | ")} |`;

/** The first `words` columns hold text, the others numbers. */
const table = (words, head, rows) =>
  [row(head), row(head.map((_, index) => (index < words ? "---" : "--:"))), ...rows.map(row)].join("\n");

function machine() {
  const hardware = `${cpus().length} cores of ${cpus()[0].model.trim()}, ${whole(totalmem() / 2 ** 30)} GiB`;
  return `Measured on ${hardware}, ${type()}, Node ${process.versions.node}.`;
}

function targetCells({ against, reins, other, times, unit = "ms" }) {
  const ratio = reins <= other ? `${(other / reins).toFixed(1)}× less` : `${(reins / other).toFixed(1)}× more`;
  const target = times > 1 ? `${times}× less` : times === 1 ? "no more" : `within ${Number((1 / times).toFixed(2))}×`;
  const verdict = reins * times <= other ? "met" : "**missed**";
  // A difference of two medians can come out below zero.
  return [
    against,
    `${whole(reins)} ${unit}`,
    `${whole(other)} ${unit}`,
    Math.min(reins, other) > 0 ? ratio : "",
    target,
    verdict,
  ];
}

export function timeTables(part, rows) {
  const targets = rows.flatMap(({ title, targets }) => targets?.map((each) => [title, ...targetCells(each)]) ?? []);
  const details = rows.flatMap(({ title, results, error }) =>
    error
      ? [[title, "**failed**"]]
      : Object.values(results).map(({ name, median, p95, cold, runs, idleMiB, peakMiB }, index) => [
          index === 0 ? title : "",
          name,
          ...[median, p95, cold, runs, idleMiB, peakMiB].map(whole),
        ]),
  );
  return {
    [`${part}_targets`]: `${table(2, ["Work", "Against", "Reins", "Other", "Ratio", "Target", ""], targets)}\n\n${machine()}`,
    [part]: table(
      2,
      ["Work", "Client", "Median, ms", "95th, ms", "Cold, ms", "Runs", "Idle, MiB", "Peak, MiB"],
      details,
    ),
  };
}

export function cacheTable(rows) {
  const cell = (way) => (way ? `${whole(way.bytes)} B, ${Math.floor(way.share * 100)}%` : "refused");
  return {
    cache: table(
      1,
      ["Agent", ...Object.keys(CACHE_WAYS)],
      rows.map(({ name, ways }) => [name, ...ways.map(cell)]),
    ),
  };
}

export function wideTable(cells) {
  const pair = (small, large) => [`${whole(small)} → ${whole(large)}`, `${(large / small).toFixed(1)}×`];
  const rows = cells.map(({ title, through, small, large, error }, index) => [
    title === cells[index - 1]?.title ? "" : title,
    through,
    ...(error ? ["**failed**"] : [...pair(small.ms, large.ms), ...pair(small.peakMiB, large.peakMiB)]),
  ]);
  return {
    wide: `${table(2, ["Input", "Through", "Time, ms", "Growth", "Peak, MiB", "Growth"], rows)}\n\n${machine()}`,
  };
}

export function writeDocs(tables, overhead) {
  const marked = /(<!-- (\w+) -->\n).*?(<!-- end -->)/gs;
  const fill = (old, open, name, close) => (tables[name] ? `${open}${tables[name]}\n${close}` : old);
  for (const path of ["docs/speed.md", "bench/results.md"].map((name) => join(ROOT, name)))
    writeFileSync(path, readFileSync(path, "utf8").replace(marked, fill));
  if (overhead.length === 0) return;
  mkdirSync(join(ROOT, "docs/images"), { recursive: true });
  writeFileSync(join(ROOT, "docs/images/speed.svg"), chart(overhead));
}
