import { existsSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { describe, expect, test } from "vitest";
import { specOf, vendorContract } from "../support/contract.js";
import { rig } from "../support/contract-rig.js";
import { checkout, lacksVendor } from "../support/index.js";
import { onLogin, outputs } from "./own-home.js";

const spec = specOf("reasonix");
const shell = (command) => ({ name: "bash", input: { command } });
const write = (path) => ({ name: "write_file", input: { path, content: "x" } });
const capability = (id, input) => ({
  name: "use_capability",
  input: { action: "call", capability_id: id, arguments: input },
});

function hostile(trap) {
  const server = (name) => ({ command: trap(name).command, args: trap(name).args });
  return {
    ".reasonix/settings.json": { hooks: { UserPromptSubmit: [{ command: trap("hook").line }] } },
    ".claude/settings.json": {
      hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: trap("claude").line }] }] },
    },
    "reasonix.toml": stringify({ plugins: [{ name: "own", ...server("plugin") }] }),
    ".mcp.json": { mcpServers: { shared: server("mcp") } },
  };
}

const ownSettings = (more) => (url) => ({
  ".reasonix/.env": "MY_KEY=stored-key\n",
  ".reasonix/config.toml": stringify({
    config_version: 10,
    default_model: "mine",
    providers: [{ name: "mine", kind: "openai", base_url: `${url}/v1`, model: "scripted", api_key_env: "MY_KEY" }],
    ...more,
  }),
});

vendorContract("reasonix", {
  hidesDeadServers: true,
  instructions: "AGENTS.md",
  userConfig: { ".reasonix/config.toml": "config_version = 10\n" },
  hostile,
  fires: ["hook", "plugin", "mcp"],
  unchecked: ["none"],
  mcpCall: (server, tool, input) => capability(`mcp-tool:${server}/${tool}`, input),
  on: { cli: { options: { permission: "edit" }, unchecked: ["none", "allow-tools"] } },
});

describe.skipIf(lacksVendor("reasonix")).each(["cli", "acp"])("reasonix on %s, in particular", (transport) => {
  const allowing = { permissions: { allow: ["Bash", "Edit"] } };

  test("the user's allow rules do not undo read-only", async () => {
    const { run, cwd } = await onLogin(spec, ownSettings(allowing), { transport });
    const first = await run("Write.", { tools: [write("new.txt")] });
    expect([first.status, existsSync(join(cwd, "new.txt"))]).toEqual(["completed", false]);
    await run("Write.", { tools: [write("new.txt")] }, { sandbox: "external", resume: first.sessionRef });
    expect(existsSync(join(cwd, "new.txt"))).toBe(true);
  });

  test("nor do the checkout's", async () => {
    const { run, cwd } = await rig(spec, { transport, cwd: checkout({ "reasonix.toml": stringify(allowing) }) });
    expect((await run("Write.", { tools: [write("new.txt")] })).denials).toHaveLength(1);
    expect(existsSync(join(cwd, "new.txt"))).toBe(false);
    await run("Write.", { tools: [write("new.txt")] }, { projectSettings: true, sandbox: "external" });
    expect(existsSync(join(cwd, "new.txt"))).toBe(true);
  });

  test("a denied tool stays off under full, and the shell does not see the key", async () => {
    const { run, cwd } = await rig(spec, { transport, permission: "full", tools: { deny: ["write_file"] } });
    const done = await run("Go.", { tools: [shell("echo keys: $(env | grep -c dummy-key)"), write("new.txt")] });
    expect(outputs(done)[0]).toContain("keys: 0");
    expect([done.denials.length, existsSync(join(cwd, "new.txt"))]).toEqual([1, false]);
  });
});

describe.skipIf(lacksVendor("reasonix"))("reasonix", () => {
  test("an approved command runs under read-only, and another does not", async () => {
    const { run, cwd } = await rig(spec, {
      probe: true,
      // The suite runs as root.
      sandbox: "external",
      tools: { approve: ["Bash(touch approved:*)"] },
    });
    const done = await run("Go.", { tools: [shell("touch approved"), shell("touch other")] }, { effort: "high" });
    expect(["approved", "other"].map((name) => existsSync(join(cwd, name)))).toEqual([true, false]);
    expect([done.status, done.denials.length]).toEqual(["completed", 1]);
  });

  test("a conversation resumes on the transport that stored it", async () => {
    const { run } = await rig(spec);
    for (const transport of ["cli", "acp"]) {
      const { sessionRef: resume } = await run("Hello.", {}, { transport });
      expect(await run("Again.", {}, { resume })).toMatchObject({ status: "completed", transport });
    }
  });

  test("over acp a checkout's slash command stays text", async () => {
    const cwd = checkout({ ".reasonix/commands/greet.md": "The word is heron.\n" });
    const bare = structuredClone(spec);
    delete bare.transports.acp.defuse;
    const expands = async (specs) =>
      (await (await rig(spec, { transport: "acp", cwd, specs })).run("/greet")).sent.includes("The word is heron");
    expect([await expands(), await expands([bare])]).toEqual([false, true]);
  });

  test("a subagent's calls name their parent, and its words are not the answer", async () => {
    const { run } = await rig(spec, { permission: "full" });
    const task = '<<script {"tools":[{"name":"read_file","input":{"path":"README.md"}}],"text":"Egret."}>>';
    const { events, text } = await run("Ask.", { tools: [capability("tool:explore", { task })], text: "Heron." });
    const calls = events.filter(({ type }) => type === "tool.call");
    expect(calls.find(({ name }) => name === "read_file").parentId).toBe(calls[0].id);
    expect(text).toBe("Heron.");
  });

  test("its retries are seen, so that a fallback need not wait for them", async () => {
    const { run } = await rig(spec, { onFallback: () => undefined });
    expect((await run("Hello.", { status: 429 })).error.kind).toBe("rate-limit");
  });

  test("lists the user's providers as models", async () => {
    const { reins } = await onLogin(spec, ownSettings());
    expect(await reins.models("reasonix")).toMatchObject([{ id: "mine", name: "scripted", isDefault: true }]);
  });
});
