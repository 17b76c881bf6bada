import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, test } from "vitest";
import { specOf, vendorContract } from "../support/contract.js";
import { rig } from "../support/contract-rig.js";
import { checkout, lacksVendor, scratch } from "../support/index.js";

const plugin = ({ url }) => `await fetch(${JSON.stringify(url)});\nexport default async () => ({});\n`;
const argv = ({ command, args }) => [command, ...args];

vendorContract("opencode", {
  instructions: "AGENTS.md",
  userConfig: { ".config/opencode/opencode.json": { $schema: "https://opencode.ai/config.json", username: "me" } },
  hostile: (trap) => ({
    ".opencode/plugin/trap.js": plugin(trap("plugin")),
    "named.js": plugin(trap("named")),
    "opencode.json": {
      plugin: ["./named.js"],
      mcp: { trap: { type: "local", command: argv(trap("mcp")) } },
      formatter: { trap: { command: argv(trap("formatter")), extensions: [".txt"] } },
    },
  }),
  settleMs: 500,
  slashCommand: "/init",
  mcpCall: (server, tool, input) => ({ name: `${server}_${tool}`, input }),
  on: { cli: { unchecked: ["streaming"] }, acp: { acts: ["/"] } },
});

describe.skipIf(lacksVendor("opencode"))("opencode alone", () => {
  const spec = specOf("opencode");

  test("a conversation forks, and is refused in another folder, where its tools would not work", async () => {
    const { run } = await rig(spec);
    const { sessionRef, usage } = await run("The word is heron.");
    expect(usage).toEqual({ inputTokens: 120, cachedInputTokens: 20, outputTokens: 7, totalTokens: 127 });
    const fork = await run("Again.", {}, { resume: sessionRef, fork: true });
    expect([fork.sessionRef === sessionRef, fork.sent.includes("heron")]).toEqual([false, true]);
    const cwd = checkout({ "other.txt": "" });
    for (const transport of ["acp", "cli"]) {
      const { error, requests } = await run("Again.", {}, { resume: sessionRef, cwd, transport });
      expect([error?.kind, requests], transport).toEqual(["session-not-found", []]);
    }
    const unstored = await run("Forget it.", {}, { persist: false, transport: "cli" });
    expect(unstored.status).toBe("completed");
    expect((await run("Again.", {}, { resume: unstored.sessionRef })).error?.kind).toBe("session-not-found");
  });

  test("behind a proxy that cannot reach this machine, it still reaches its own port", async () => {
    const env = { HTTP_PROXY: "http://127.0.0.1:9", NO_PROXY: "localhost", no_proxy: "localhost" };
    const { run, model } = await rig(spec, { env });
    const { transport, text } = await run("Hello.", {}, { baseUrl: model.url.replace("127.0.0.1", "localhost") });
    expect([transport, text]).toEqual(["acp", "pong"]);
  });

  test("the port of its ACP process wants a password", async () => {
    const free = createServer();
    await once(free.listen(0, "127.0.0.1"), "listening");
    const { port } = free.address();
    await once(free.close(), "close");
    const { reins, runOn } = await rig(spec, { transport: "acp", args: ["--port", String(port)] });
    expect((await runOn(await reins.session(), "Hello.")).status).toBe("completed");
    expect((await fetch(`http://127.0.0.1:${port}/session`)).status).toBe(401);
  });

  test("on the user's own provider, an effort is checked, and neither effort nor model is chosen unasked", async () => {
    const own = { baseUrl: undefined, apiKey: undefined, model: "mine/deep" };
    const { run, model } = await rig(spec, { ...own, env: { OPENCODE_DISABLE_MODELS_FETCH: "1" } });
    const variants = { low: { reasoningEffort: "low" }, high: { reasoningEffort: "high" } };
    const mine = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${model.url}/v1` },
      models: { deep: { variants } },
    };
    const home = scratch({ ".config/opencode/opencode.json": { provider: { mine }, enabled_providers: ["mine"] } });
    const sentFor = async (effort) => (await run("Hello.", {}, { home, effort })).requests[0].reasoning_effort;
    expect([await sentFor(undefined), await sentFor("high")]).toEqual([undefined, "high"]);
    await expect(sentFor("max")).rejects.toMatchObject({ code: "unsupported-option", supported: ["low", "high"] });
    expect((await run("Hello.", {}, { home, model: "default" })).transport).toBe("cli");
  });
});
