// Spoils each fragment of a built-in spec in turn, and counts how many of these `reins verify` or the loader catches.
// Usage: npm run sealed -- node scripts/mutate.mjs claude/cli codex/app-server
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import PQueue from "p-queue";
import { createReins } from "../dist/index.js";

const CLI = join(import.meta.dirname, "../dist/cli.cjs");
const WIDER = { none: "read-only", "read-only": "edit", edit: "full" };
const BROAD = "answer key effort none read-only edit reading isolation";
/** Each mutant meets only the checks that speak of it, since a whole `verify` for each would take an hour. */
const CHECKS_OF = {
  baseUrl: "answer",
  apiKey: "key",
  onApproval: "approvals",
  allowRead: "reading",
  paths: "reading deny-read",
  budgetUsd: "answer",
  projectSettings: "isolation",
};
const checksOf = (option) => CHECKS_OF[option] ?? option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** Each as its name, its checks, and the fields that it replaces. */
function* mutantsOf({ options, permissions, effort, isolated, also = [] }) {
  for (const [name, fragment] of Object.entries(options))
    if (Object.keys(fragment).length > 0)
      yield [`options.${name} emptied`, checksOf(name), { options: { ...options, [name]: {} } }];
  for (const [name, { enforcedBy, note: _, ...fragment }] of Object.entries(permissions)) {
    const as = (other) => ({ permissions: { ...permissions, [name]: { ...other, enforcedBy } } });
    if (Object.keys(fragment).length > 0) yield [`${name} emptied`, name, as({})];
    if (WIDER[name]) yield [`${name} as ${WIDER[name]}`, name, as(permissions[WIDER[name]])];
  }
  yield ["effort emptied", "effort", { effort: Object.fromEntries(Object.keys(effort).map((level) => [level, {}])) }];
  if (isolated) yield ["isolated emptied", "isolation", { isolated: {} }];
  for (const index of also.keys()) yield [`also[${index}] removed`, BROAD, { also: also.toSpliced(index, 1) }];
}

const specs = (await createReins({ config: false })).specs();
for (const [id, transport] of process.argv.slice(2).map((target) => target.split("/"))) {
  const spec = specs.find((each) => each.id === id);
  const isCaught = async (checks, fields) => {
    const cwd = mkdtempSync(join(tmpdir(), "mutant-"));
    const transports = { [transport]: { ...spec.transports[transport], ...fields } };
    writeFileSync(join(cwd, "spec.json"), JSON.stringify({ ...spec, auto: [transport], transports }));
    const flags = checks.split(" ").flatMap((check) => ["--check", check]);
    const { exitCode, timedOut } = await execa("node", [CLI, "verify", "spec.json", ...flags], {
      cwd,
      reject: false,
      timeout: 40_000,
    });
    return timedOut ? "hangs" : exitCode !== 0;
  };
  const mutants = [...mutantsOf(spec.transports[transport])];
  if (await isCaught([...new Set(mutants.flatMap(([, checks]) => checks.split(" ")))].join(" "), {}))
    throw new Error(`${id} fails these checks unspoilt, so no count would mean anything.`);
  const verdicts = await new PQueue({ concurrency: 3 }).addAll(
    mutants.map(
      ([, checks, fields]) =>
        () =>
          isCaught(checks, fields),
    ),
  );
  const named = (verdict) =>
    mutants.flatMap(([name], index) => (verdicts[index] === verdict ? name : [])).join(", ") || "none";
  console.log(
    `${id}: ${verdicts.filter(Boolean).length} of ${mutants.length} caught. By a hang: ${named("hangs")}. Missed: ${named(false)}.`,
  );
}
