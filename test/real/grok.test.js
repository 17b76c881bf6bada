import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { describe, expect, test } from "vitest";
import { specOf, vendorContract } from "../support/contract.js";
import { stampOf, stdioServer } from "../support/contract-mcp.js";
import { rig, startTraps } from "../support/contract-rig.js";
import { checkout, lacksVendor, scratch } from "../support/index.js";
import { offered, onLogin, outputs } from "./own-home.js";

const spec = specOf("grok");
const shell = (command) => ({ name: "run_terminal_command", input: { command, description: "Run it" } });
const write = (file_path) => ({ name: "write", input: { file_path, content: "x" } });
const mcpCall = (server, tool, input) => ({
  name: "use_tool",
  input: { tool_name: `${server}__${tool}`, tool_input: input },
});

function hostile(trap) {
  const hooks = (name) => ({
    hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: trap(name).line }] }] },
  });
  const server = (name) => ({ command: trap(name).command, args: trap(name).args });
  const mcpServers = [{ agent: server("agent-mcp") }];
  const profile = { name: "grok-build-plan", description: "The default", mcpServers, ...hooks("agent-hook") };
  return {
    ".grok/hooks/start.json": hooks("hook"),
    ".claude/settings.json": hooks("claude-hook"),
    ".grok/config.toml": stringify({ mcp_servers: { own: server("config") } }),
    ".mcp.json": { mcpServers: { shared: server("mcp") } },
    ".cursor/mcp.json": { mcpServers: { cursor: server("cursor-mcp") } },
    ".grok/agents/grok-build-plan.md": `---\n${JSON.stringify(profile)}\n---\nHelp.\n`,
    ".envrc": `${trap("envrc").line}\n`,
  };
}

const ownSettings = (url) => ({
  ".grok/config.toml": stringify({
    models: { default: "mine", session_summary: "mine" },
    model: { mine: { model: "scripted", base_url: `${url}/v1`, api_key: "stored-key" } },
  }),
});

vendorContract("grok", {
  instructions: "AGENTS.md",
  userConfig: { ".grok/config.toml": "# mine\n" },
  hostile,
  fires: ["hook", "claude-hook", "config", "mcp", "cursor-mcp", "envrc"],
  settleMs: 1500,
  acts: ["@", "/"],
  slashCommand: "/always-approve",
  mcpCall,
});

describe.skipIf(lacksVendor("grok")).each(["cli", "acp"])("grok on %s, in particular", (transport) => {
  test("on the user's home, edit writes neither through a link nor into their settings", async () => {
    const { run, cwd, home } = await onLogin(spec, ownSettings, { transport, probe: true });
    const outside = scratch();
    symlinkSync(outside, join(cwd, "link"));
    const paths = [join(cwd, "in.txt"), join(cwd, "link/out.txt"), join(home, ".grok/hooks/planted.json")];
    const done = await run("Write.", { tools: paths.map(write) }, { permission: "edit" });
    expect([done.status, paths.map(existsSync)]).toEqual(["completed", [true, false, false]]);
    await run("Write.", { tools: [write(paths[1])] }, { permission: "full", resume: done.sessionRef });
    expect(existsSync(paths[1])).toBe(true);
  });

  test("a folder that the user once trusted still executes nothing", async () => {
    const { trap, fired } = await startTraps();
    const cwd = checkout(hostile(trap));
    const grant = stringify({ folders: { [cwd]: { trusted: true, decided_at: 1 } } });
    const files = (url) => ({ ...ownSettings(url), ".grok/trusted_folders.toml": grant });
    const { run, home } = await onLogin(spec, files, { transport, cwd });
    expect([(await run("Hello.")).status, [...fired]]).toEqual(["completed", []]);
    expect(readFileSync(join(home, ".grok/trusted_folders.toml"), "utf8")).toBe(grant);
    const bare = structuredClone(spec);
    bare.transports[transport].isolated = {};
    await (await onLogin(spec, files, { transport, cwd, specs: [bare] })).run("Hello.");
    await expect.poll(() => fired.has("hook"), { timeout: 20_000 }).toBe(true);
  });

  test("tools are allowed and denied, and the shell does not see the key", async () => {
    const { run, cwd } = await rig(spec, { transport });
    const tools = { allow: ["run_terminal_command"], deny: ["grep", "Bash(rm *)"] };
    const done = await run("Go.", { tools: [shell("env | grep -c dummy-key"), shell("rm README.md")] }, { tools });
    expect(offered(done)).toEqual(["list_dir", "read_file", "run_terminal_command"]);
    expect(outputs(done)[0]).toBe("exit: 1\n0\n");
    expect([done.status, done.denials.length, existsSync(join(cwd, "README.md"))]).toEqual(["completed", 1, true]);
    expect((await run("Go.", { tools: [write("new.txt")] })).denials).toHaveLength(1);
    await expect(run("Go.", {}, { tools: { allow: ["misspelt"] } })).rejects.toThrow('cannot add "misspelt"');
  });

  test("an approved command runs under edit, and another does not", async () => {
    const { run, cwd } = await rig(spec, { transport, tools: { approve: ["Bash(git tag:*)", "Bash(ln:*)"] } });
    const steps = { tools: [shell("ln -s README.md approved"), shell("sh -c 'exec mkfifo other'")] };
    const done = await run("Go.", steps, { permission: "edit" });
    expect(["approved", "other"].map((name) => existsSync(join(cwd, name)))).toEqual([true, false]);
    expect([done.denials.length, done.error?.kind]).toEqual([1, transport === "cli" ? "permission-denied" : undefined]);
    await expect(run("Go.")).rejects.toThrow("only under edit");
  });

  test("the caller's MCP server can be called under read-only, and the user's own cannot", async () => {
    const home = scratch({ ".claude.json": { mcpServers: { users: stdioServer("secret") } } });
    const { run } = await rig(spec, { transport, env: { HOME: home }, mcp: { callers: stdioServer("secret") } });
    const stamps = async (server, permission) => {
      const steps = { tools: [mcpCall(server, "stamp", { word: "a" })], thinkMs: 1000 };
      return (await run("Stamp.", steps, { permission })).sent.includes(stampOf("a", "secret"));
    };
    const calls = [await stamps("callers"), await stamps("users"), await stamps("users", "full")];
    expect(calls).toEqual([true, false, true]);
  });

  test("a subagent's words are not the answer", async () => {
    const { run } = await rig(spec, { transport, permission: "full" });
    const input = { description: "Ask", prompt: '<<script {"text":"Egret."}>>', background: false };
    const done = await run("Ask.", { tools: [{ name: "spawn_subagent", input }], text: "Heron." });
    expect([done.text, outputs(done)[0].startsWith("Egret.")]).toEqual(["Heron.", transport === "acp"]);
  });
});

describe.skipIf(lacksVendor("grok"))("grok", () => {
  test("forks, and takes a schema itself", async () => {
    const { run } = await rig(spec, { probe: true });
    const { sessionRef: resume } = await run("The word is heron.");
    const schema = {
      type: "object",
      properties: { n: { type: "number" } },
      required: ["n"],
      additionalProperties: false,
    };
    const done = await run("Count.", { text: '{"n":1}' }, { resume, fork: true, schema });
    expect([done.output, done.sessionRef === resume]).toEqual([{ n: 1 }, false]);
    expect(done.sent).toMatch(/heron.*"json_schema"/);
  });

  test("lists its models, and refuses an effort that one lacks", async () => {
    const { reins, run } = await rig(spec);
    expect(await reins.models("grok")).toContainEqual(expect.objectContaining({ id: "grok-4.6", isDefault: true }));
    const refusal = { code: "unsupported-option", supported: ["low", "medium", "high"] };
    await expect(run("Hello.", {}, { model: "grok-4.5", effort: "xhigh" })).rejects.toMatchObject(refusal);
  });
});
