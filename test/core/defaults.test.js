import { join } from "node:path";
import { expect, test } from "vitest";
import { createReins } from "../../src/index.ts";
import { acmeReins, cli } from "../support/fake-vendor.js";
import { reinsCommand, scratch } from "../support/index.js";

test("a call's tools do not lift a default's deny", async () => {
  const options = { denyTools: { args: ["--deny={denyTools}"] }, approveTools: { args: ["--ok={approveTools}"] } };
  const reins = await acmeReins({ override: cli({ options }), tools: { deny: ["a"] } });
  expect((await reins.dryRun({ tools: { approve: ["b"], deny: ["c"] } })).args.slice(3)).toEqual([
    "--deny=a,c",
    "--ok=b",
  ]);
});

test("config may speak of an agent that has no spec here, and JSON may hold comments", async () => {
  const config = join(scratch({ "c.json": '// mine\r{ "agents": { "acme": { "extraArgs": ["x"] } } }' }), "c.json");
  expect((await createReins({ config })).config.agents.acme.extraArgs).toEqual(["x"]);
});

test("the config in a manifest with a trailing comma is read, not skipped", async () => {
  const cwd = scratch({ "package.json": '{ "reins": { "defaults": { "modle": "m" } }, }' });
  expect((await reinsCommand(["run", "claude", "hi", "--dry-run"], { cwd })).stderr).toContain('Did you mean "model"');
});
