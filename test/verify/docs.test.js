import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { generatePages } from "../../src/docs/index.ts";
import { code, prose, table } from "../../src/docs/markdown.ts";
import { createReins } from "../../src/index.ts";
import { autoTransports, Registry } from "../../src/spec/registry.ts";
import { declaredFor } from "../../src/verify/bench.ts";
import { FAULT_CHECKS } from "../../src/verify/model-faults.ts";
import { acmeProject } from "../support/acme.js";
import { specOf } from "../support/contract.js";
import { ROOT, reinsCommand, scratch } from "../support/index.js";

const REGENERATE = "The generated pages are stale. Run: npm run docs";
const read = (...parts) => readFileSync(join(...parts), "utf8");

test("the committed pages are those that reins docs writes", async () => {
  const pages = await generatePages(await createReins({ config: false }));
  const committed = readdirSync(join(ROOT, "docs/vendors")).map((name) => `vendors/${name}`);
  const stale = [...new Set([...Object.keys(pages), ...committed])].filter(
    (name) => !existsSync(join(ROOT, "docs", name)) || read(ROOT, "docs", name) !== pages[name],
  );
  expect(stale, REGENERATE).toEqual([]);
});

test("the reference has every description of the schemas, and no dead link", async () => {
  const pages = await generatePages(await createReins({ config: false }));
  for (const [name, schema] of Object.entries({ spec: "agent", config: "config" })) {
    const [page, missing] = [pages[`reference/${name}.md`], []];
    JSON.parse(read(ROOT, `schema/${schema}.schema.json`), (key, value) => {
      if (key === "description" && !page.replaceAll("\\|", "|").includes(prose(value))) missing.push(value);
      return value;
    });
    expect(missing).toEqual([]);
    const linked = [...page.matchAll(/\[(\w+)\]\(#/g)].map(([, title]) => title);
    expect(linked.filter((title) => !page.includes(`\n## ${title}\n`))).toEqual([]);
  }
});

test("drop-ins and overrides are in the pages, without their secrets", async () => {
  const override = {
    extraArgs: ["--fast"],
    transports: { cli: { env: { TOKEN: "hunter2" }, effort: { max: {}, low: null } } },
  };
  const { cwd, env } = acmeProject({ "reins.config.json": { agents: { acme: override } } });
  const again = () => reinsCommand(["docs", "--out", "site", "--trust"], { cwd, env });
  expect([(await again()).exitCode, (await again()).exitCode]).toEqual([0, 0]);
  const page = read(cwd, "site/vendors/acme.md");
  expect(page).toContain("| `effort` | `high`, `max` |");
  expect(page).toContain("| Spec | `~/.config/reins/specs/acme.yaml`, `reins.config.json` |");
  for (const cell of [
    "`--model {model}`",
    "vendor. `--no-write`",
    "| `effort: high` | `--think 3` |",
    "| Extra arguments | `--fast` |",
  ])
    expect(page).toContain(cell);
  expect(page).not.toContain("hunter2");
  expect(read(cwd, "site/vendors/README.md")).toContain(
    "| [Acme Code](acme.md) | `acme` | not verified | `cli` | – | vendor | sandbox | yes |",
  );
});

test("--check fails on a missing, changed or left-over page, and writes nothing", async () => {
  const { cwd, env } = acmeProject();
  const docs = async (flags, own = env) =>
    (await reinsCommand(["docs", "--out", "site", ...flags], { cwd, env: own })).exitCode;
  expect([await docs(["--check"]), readdirSync(cwd)]).toEqual([1, []]);
  expect([await docs([]), await docs(["--check"])]).toEqual([0, 0]);
  expect([await docs(["--check"], {}), await docs([], {}), existsSync(join(cwd, "site/vendors/acme.md"))]).toEqual([
    1,
    0,
    false,
  ]);
});

test("an option's cell names the postures that refuse it", async () => {
  const pages = await generatePages(await createReins({ config: false }));
  expect(pages["vendors/qwen.md"]).toMatch(/`onApproval` \| – \|.*not under `edit` \|/);
  expect(Object.values(pages).join()).not.toContain(ROOT);
});

test("a page that someone wrote is not replaced", async () => {
  const cwd = scratch({ "docs/reference/config.md": "Mine." });
  const { exitCode, stderr } = await reinsCommand(["docs", "--out", "docs"], { cwd });
  expect(stderr).toMatch(/config\.md is not a generated page/);
  expect([exitCode, read(cwd, "docs/reference/config.md"), readdirSync(join(cwd, "docs"))]).toEqual([
    2,
    "Mine.",
    ["reference"],
  ]);
});

test("a spec's words stay text in a cell, a list and a heading", () => {
  const pieces = [..."`|\\*_[]()<>&~#!-+:@ \n", "a", "1.", "<b>", "http://a.b", "www.a.b", "a@b.c", "&lt;", "```"];
  const words = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(""));
  const tagsOf = (markdown) => marked.parse(markdown).match(/<(?!\/|code>)\w+/g);
  const property = fc.property(words, (text) => {
    expect(tagsOf(`- ${prose(text)}`.trim())).toEqual(["<ul", "<li"]);
    expect(tagsOf(`# ${prose(text)}`)).toEqual(["<h1"]);
    const page = table(["A", "B", "C"], [[prose(text), code(text), "last"]]);
    expect(tagsOf(page)).toEqual(tagsOf(table(["A", "B", "C"], [["a", "b", "last"]])));
    expect(marked.parse(page)).toContain("<td>last</td>");
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  expect(marked.parseInline(prose("Use `a_b` & <i>[x](y)"))).toBe("Use <code>a_b</code> &amp; &lt;i&gt;[x](y)");
});

test("the README says how many of the model's faults each vendor survives on its first transport", () => {
  const rows = [...readFileSync(join(ROOT, "README.md"), "utf8").matchAll(/^\| (`[^|]+) \| (\d+) \|/gm)];
  const said = rows.flatMap(([, ids, count]) => ids.match(/\w+/g).map((id) => [id, Number(count)]));
  const proved = new Registry().ids.map(specOf).filter(({ verified }) => verified?.version);
  const survived = (spec) =>
    Object.keys(FAULT_CHECKS).filter(
      (check) =>
        !declaredFor({ ...spec.verify.blindSpots, ...spec.verify.notCheckable }, autoTransports(spec)[0], check),
    );
  expect(Object.fromEntries(said)).toEqual(Object.fromEntries(proved.map((spec) => [spec.id, survived(spec).length])));
});
