// `released/` holds what release 0.1.0 wrote, but for the path in the trust record.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { acmeProject } from "../support/acme.js";
import { reinsCommand, writeFiles } from "../support/index.js";

const stored = (name) => readFileSync(join(import.meta.dirname, "released", name), "utf8");

test("a trust record and a batch's results of 0.1.0 still hold", async () => {
  const names = ["reins.config.yaml", "jobs.jsonl", "results.jsonl"];
  const { cwd, env } = acmeProject(Object.fromEntries(names.map((name) => [name, stored(name)])));
  const batch = () => reinsCommand(["batch", "jobs.jsonl", "--out", "results.jsonl"], { cwd, env });
  expect((await batch()).stderr, "the control").toContain("is not trusted");

  const path = join(cwd, "reins.config.yaml");
  const name = createHash("sha256").update(JSON.stringify(path)).digest("hex");
  writeFiles(env.XDG_CONFIG_HOME, {
    [`reins/trust/${name}.json`]: stored("trust-record.json").replace("/project", cwd),
  });
  writeFiles(cwd, { "jobs.jsonl": `${stored("jobs.jsonl")}{"id":"new","prompt":"More"}\n` });
  const { exitCode, stderr, stdout } = await batch();
  expect([exitCode, stderr, stdout]).toEqual([
    0,
    expect.stringContaining("Keeping the results of 2 of 3 jobs"),
    expect.stringContaining("360 in"),
  ]);
  expect(readFileSync(join(cwd, "results.jsonl"), "utf8").startsWith(stored("results.jsonl"))).toBe(true);
});

test("a model list of 0.1.0 is offered whole", async () => {
  const env = { REINS_MODELS_PATH: join(import.meta.dirname, "released/models.json"), CODEX_BIN: "/missing" };
  const { stdout } = await reinsCommand(["models", "codex", "--json"], { env });
  const listed = JSON.parse(stdout);
  expect(listed.codex ?? listed).toEqual(JSON.parse(stored("models.json")).codex);
});
