// Measures the chosen rows, prints their tables, and with --write puts them into docs/speed.md and bench/results.md.
import { parseArgs } from "node:util";
import { measureCache } from "./cache.mjs";
import { measure } from "./overhead/measure.mjs";
import { EDIT_ROWS, ROWS } from "./overhead/rows.mjs";
import { cacheTable, timeTables, wideTable, writeDocs } from "./report.mjs";
import { FEATURES } from "./wide/features.mjs";
import { INTERFACES } from "./wide/interfaces.mjs";
import { measureWide } from "./wide/measure.mjs";

if (!process.env.SEALED_VENDORS) throw new Error("Use `npm run bench`, which seals the vendors off from your machine.");

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const PARTS = ["overhead", "edits", "cache", "wide"];
const options = { write: { type: "boolean" }, agent: { type: "string", multiple: true, default: [] } };
const { values, positionals: asked } = parseArgs({ options, allowPositionals: true });
const known = [...PARTS, ...[ROWS, EDIT_ROWS, FEATURES, INTERFACES].flatMap(Object.keys)];
const unknown = asked.find((name) => !known.includes(name));
if (unknown) refuse(`There is no row "${unknown}". Choose from: ${known.join(", ")}.`);
if (values.write && (values.agent.length > 0 || asked.some((name) => !PARTS.includes(name))))
  refuse(`--write replaces whole tables: name any of ${PARTS.join(", ")}, or nothing.`);

const named = (all) => Object.keys(all).filter((name) => asked.includes(name));
const chosen = (all, isWhole) => (named(all).length === 0 && isWhole ? Object.keys(all) : named(all));
const wants = (part) => asked.length === 0 || asked.includes(part);

async function measureAll(rows, part) {
  const measured = [];
  for (const name of chosen(rows, wants(part))) measured.push(await measure(name, rows[name]));
  return measured;
}

const [overhead, edits] = [await measureAll(ROWS, "overhead"), await measureAll(EDIT_ROWS, "edits")];
const cache = wants("cache") ? await measureCache(values.agent) : [];
const wide = [];
for (const name of chosen(FEATURES, wants("wide") || named(INTERFACES).length > 0))
  wide.push(...(await measureWide(FEATURES[name], chosen(INTERFACES, true))));

const tables = {
  ...(overhead.length > 0 && timeTables("overhead", overhead)),
  ...(edits.length > 0 && timeTables("edits", edits)),
  ...(cache.length > 0 && cacheTable(cache)),
  ...(wide.length > 0 && wideTable(wide)),
};
console.log(Object.values(tables).join("\n\n"));
if ([...overhead, ...edits, ...wide].some(({ error }) => error)) {
  console.error(`Some rows failed${values.write ? ", so nothing was written" : ""}.`);
  process.exit(1);
}
if (values.write) writeDocs(tables, overhead);
