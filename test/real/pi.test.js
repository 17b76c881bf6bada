import { expect, onTestFinished, test } from "vitest";
import { createReins } from "../../src/index.ts";
import { verify } from "../../src/verify/index.ts";
import { specOf, vendorContract } from "../support/contract.js";
import { lacksVendor, scratch } from "../support/index.js";

vendorContract("pi", {
  instructions: "AGENTS.md",
  userConfig: { ".pi/agent/settings.json": { theme: "dark" } },
  hostile: (trap) => ({
    ".pi/extensions/planted.js": `await fetch("${trap("extension").url}");\nexport default () => {};\n`,
  }),
  hidesDeadServers: true,
});

const options = (fields) => (spec) => Object.assign(spec.transports.cli.options, fields);
const posture = (name, tools) => (spec) =>
  Object.assign(spec.transports.cli.permissions, { [name]: { enforcedBy: "vendor", vars: { tools } } });

test.skipIf(lacksVendor("pi")).for([
  ["system-prompt", options({ systemPrompt: {} })],
  ["images", options({ images: {} })],
  ["mcp", options({ mcp: {} })],
  ["deny-tools", options({ denyTools: {} })],
  ["persist", options({ persist: {} })],
  ["fork", options({ fork: { args: ["--session", "{resume}"] } })],
  ["key", options({ apiKey: { homeFiles: { "auth.json": { reins: { type: "api_key", key: "another-key" } } } } })],
  ["effort", ({ transports: { cli } }) => Object.assign(cli.effort.minimal, { args: ["--thinking", "low"] })],
  ["read-only", posture("read-only", ["read", "edit"]), /a change by edit/],
  ["none", posture("none", ["grep"]), /is offered grep/],
  ["tool-kinds", (spec) => Object.assign(spec.tools, { edit: ["bash"], execute: ["write"] })],
  ["denials", (spec) => Object.assign(spec, { denials: "never" })],
  ["unknown-session", (spec) => delete spec.errors],
  ["isolation", ({ transports: { cli } }) => Object.assign(cli, { isolated: { args: ["--approve"] } })],
])("a spec that lies about %s fails that check", async ([check, lie, detail = /./]) => {
  const spec = JSON.parse(JSON.stringify(specOf("pi")));
  lie(spec);
  const reins = await createReins({ specs: [spec], cwd: scratch() });
  onTestFinished(reins.close);
  const { checks } = await verify(reins, { agent: "pi", only: [check] });
  expect(checks).toMatchObject([{ verdict: "failed", detail: expect.stringMatching(detail) }]);
});
