import { existsSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { describe, expect, test } from "vitest";
import { specOf, vendorContract } from "../support/contract.js";
import { stdioServer } from "../support/contract-mcp.js";
import { rig, startTraps } from "../support/contract-rig.js";
import { checkout, lacksVendor } from "../support/index.js";
import { offered, onLogin } from "./own-home.js";

const spec = specOf("kimi");

function hostile(trap) {
  const servers = (name) => ({ mcpServers: { [name]: { command: trap(name).command, args: trap(name).args } } });
  return { ".mcp.json": servers("shared"), ".kimi-code/mcp.json": servers("own") };
}

const ownSettings = (more) => (url) => ({
  ".kimi-code/config.toml": stringify({
    default_model: "first",
    providers: { mine: { type: "kimi", base_url: `${url}/v1`, api_key: "stored-key" } },
    models: {
      first: { provider: "mine", model: "one", max_context_size: 200_000 },
      second: { provider: "mine", model: "two", max_context_size: 200_000, support_efforts: ["low", "high"] },
    },
    ...more,
  }),
  ".kimi-code/mcp.json": { mcpServers: { users: stdioServer("secret") } },
});

vendorContract("kimi", {
  instructions: "AGENTS.md",
  userConfig: { ".kimi-code/config.toml": "# mine\n" },
  hostile,
  acts: ["/"],
  slashCommand: "/goal",
  approvalCall: (path) => ({ name: "Bash", input: { command: `touch ${path}` } }),
  on: { cli: { unchecked: ["streaming"] } },
});

describe.skipIf(lacksVendor("kimi"))("kimi", () => {
  // The postures are deny lists, so this is what notices a tool that a newer Kimi adds.
  test("offers exactly the posture's tools, and of MCP servers only the caller's", async () => {
    const { run } = await onLogin(spec, ownSettings());
    expect(offered(await run("Hello.", {}, { permission: "none", transport: "cli", probe: true }))).toEqual([]);
    const options = { mcp: { callers: stdioServer("secret") }, tools: { allow: ["Bash"], deny: ["Glob"] } };
    expect(offered(await run("Hello.", {}, options))).toEqual(["Bash", "Grep", "Read", "mcp__callers__stamp"]);
    expect(offered(await run("Hello.", {}, { permission: "full" }))).toContain("mcp__users__stamp");
  });

  test("on the user's home, edit leaves their settings alone, and a fork takes another of their models", async () => {
    const { run, reins, cwd, home } = await onLogin(spec, ownSettings());
    const paths = [join(cwd, "in.txt"), join(home, ".kimi-code/plugins/planted.json")];
    const tools = paths.map((path) => ({ name: "Write", input: { path, content: "x" } }));
    const first = await run("The word is heron.", { tools }, { permission: "edit" });
    expect([first.status, first.denials.length, paths.map(existsSync)]).toEqual(["completed", 1, [true, false]]);
    const second = await run("Again.", {}, { resume: first.sessionRef, fork: true, model: "second" });
    expect(second.sessionRef).not.toBe(first.sessionRef);
    expect([second.requests[0].model, second.sent.includes("heron"), second.usage.outputTokens]).toEqual([
      "two",
      true,
      7,
    ]);
    expect(await reins.models("kimi")).toMatchObject([{ id: "first" }, { id: "second", efforts: ["low", "high"] }]);
  });

  test("a user who trusts every folder still executes nothing", async () => {
    const { trap, fired } = await startTraps();
    const [cwd, files] = [checkout(hostile(trap)), ownSettings({ workspace: { require_trust: false } })];
    const { status } = await (await onLogin(spec, files, { cwd })).run("Hello.");
    expect([status, [...fired]]).toEqual(["completed", []]);
    const bare = structuredClone(spec);
    bare.transports.acp.isolated = {};
    await (await onLogin(spec, files, { cwd, specs: [bare] })).run("Hello.");
    await expect.poll(() => fired.size, { timeout: 20_000 }).toBe(2);
  });

  test("a replaced system prompt keeps the instruction files", async () => {
    const { run } = await rig(spec, { cwd: checkout({ "AGENTS.md": "The rule is heron.\n" }), probe: true });
    const { requests } = await run("Hello.", {}, { systemPrompt: "Be an egret." });
    expect(requests[0].messages[0].content).toMatch(/^Be an egret\..*The rule is heron/s);
  });
});
