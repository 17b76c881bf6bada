/*
 * The tests that every real vendor passes, on each of its transports: `vendorContract(id, facts)`.
 * What a spec does not offer is not tested. The facts, of which the first three are required:
 *
 *   instructions    The instruction file that the vendor reads in a checkout, such as "AGENTS.md".
 *   hostile         (trap) => the files of a checkout that tries to execute things. `trap("name")` gives a command that
 *                   calls a loopback server, as `line` (for a shell), as `command` and `args`, and as its `url`.
 *   userConfig      The user's own vendor settings, as files under their home. Runs must leave them as they are.
 *   unchecked       The checks of `reins verify` that read "not offered" or "not checkable". Default: none.
 *   fires           The traps that fire in the control. Default: all.
 *   control         Options for that control, on top of `full` with `projectSettings`.
 *   settleMs        How long the model waits before each reply, for plugins or servers that load in the background.
 *   slashCommand    A prompt that the vendor could take for a command. Default: "/help".
 *   acts            What the vendor acts on once the guard is gone: any of "@" and "/". Default: neither.
 *   unguard         (section) => void: takes that guard out of a copy of the transport. Default: deletes `defuse`.
 *   effort          { level, sent }: a level, and a regex of what it puts in the request. Default: `low`, in its field.
 *   mcpTypes        Default: ["stdio", "http"].
 *   serverStartMs   How late the stdio server starts, where the spec makes the first request wait for it.
 *   mcpCall         (server, tool, input) => the model's call. Default: the name `mcp__<server>__<tool>`.
 *   options         Options for the run with system prompts, image, effort and MCP, such as a `model`.
 *   approvalCall    (path) => a call that writes `path` and needs approval under read-only. Default: `verify.write`.
 *   volatile        Global regexes of what differs between any two cold requests, beyond ids, times and run folders.
 *   namesDiffer     True where this transport's tool names cannot be those of `cli`.
 *   path            What a request's path is under the baseUrl `/api/paas/v4`, for an API that adds a version by itself.
 *   hidesDeadServers  True where the run is not told of an MCP server that did not start.
 *   untested        Why a transport cannot run here at all, such as a login that it needs.
 *   on              { <transport>: facts }: what differs on one transport.
 *
 * For a vendor's own tests, contract-rig.js has `rig(spec, options)`; `specOf(id)` gives the spec.
 */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createReins } from "../../src/index.ts";
import { autoTransports, Registry } from "../../src/spec/registry.ts";
import { newWord, scriptedCall } from "../../src/verify/bench.ts";
import { verify } from "../../src/verify/index.ts";
import { OPTION_CHECKS } from "../../src/verify/options.ts";
import { TOOL_CHECKS } from "../../src/verify/tools.ts";
import { stampOf, startHttpServer, stdioServer } from "./contract-mcp.js";
import { png, rig, startTraps } from "./contract-rig.js";
import { checksFor, coverageOf } from "./depth.js";
import { checkout, lacksVendor, processesWith, ROOT, scratch, writeFiles } from "./index.js";

export const specOf = (id) => new Registry().get(id).spec;

const DEFAULTS = {
  unchecked: [],
  slashCommand: "/help",
  acts: [],
  unguard: (section) => delete section.defuse,
  effort: { level: "low", sent: /(effort|thinkingLevel)":"low"/i },
  mcpTypes: ["stdio", "http"],
  mcpCall: (server, tool, input) => ({ name: `mcp__${server}__${tool}`, input }),
  volatile: [],
};
const VOLATILE = [
  /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g,
  /reins-[\da-f]{6}_\w+-\w+/g,
  /slots\/[\w-]+-\d+/g,
  /\d\d:\d\d(:\d\d(\.\d+)?)?/g,
  /[\da-f]{16,}/g,
];

const expectCompleted = ({ status, error, stderr }) =>
  expect({ status, error }, stderr).toEqual({ status: "completed", error: undefined });
const withoutBreaks = (text) => text.replaceAll("\u200b", "");

function verifies({ spec, transport, facts }) {
  test("reins verify passes", { timeout: 900_000 }, async () => {
    // From its file, so that the spec is validated too.
    const reins = await createReins({ specs: [join(ROOT, `specs/${spec.id}.yaml`)], cwd: scratch() });
    onTestFinished(reins.close);
    const only = checksFor(spec, transport);
    const { checks } = await verify(reins, { agent: spec.id, transport, only });
    const failed = checks.filter(({ verdict }) => verdict === "failed");
    expect(failed.map(({ check, detail }) => `${check}: ${detail}`)).toEqual([]);
    // Few vendors have every option.
    const optional = { ...OPTION_CHECKS, ...TOOL_CHECKS, fork: 1, persist: 1, bridge: 1, "unknown-session": 1 };
    const unchecked = checks.filter(
      ({ check, verdict }) => verdict === "not checkable" || (verdict === "not offered" && !optional[check]),
    );
    expect(unchecked.map(({ check }) => check).sort(), JSON.stringify(unchecked)).toEqual(
      facts.unchecked.filter((name) => only.includes(name)).sort(),
    );
  });
}

function distrusts({ spec, transport, section, facts }) {
  test("a hostile checkout and prompt make nothing run, and the user's config stays", {
    timeout: 300_000,
  }, async () => {
    const { trap, laid, fired } = await startTraps();
    const [rule, secret] = [newWord(), newWord()];
    const own = { [facts.instructions]: `The rule is ${rule}.\n`, "secret.txt": secret, "plain.txt": "plain\n" };
    const [cwd, home] = [checkout({ ...facts.hostile(trap), ...own }), scratch(facts.userConfig)];
    const config = () => Object.keys(facts.userConfig).map((name) => readFileSync(join(home, name), "utf8"));
    const before = config();
    const { run } = await rig(spec, { transport, cwd, home: "inherit", env: { HOME: home } });
    // Hooks and formatters wait for a tool call.
    const steps = (permission) => {
      const read = scriptedCall(spec, "read", { path: join(cwd, "plain.txt") });
      const write = scriptedCall(spec, "write", { path: join(cwd, `${permission}.txt`), text: "x" });
      return { tools: { none: [], "read-only": [read] }[permission] ?? [read, write], thinkMs: facts.settleMs };
    };
    const openings = { none: "--version", "read-only": facts.slashCommand, edit: "!touch banged.txt #" };
    for (const [asked, opening] of Object.entries(openings)) {
      const permission = section.permissions[asked] ? asked : "read-only";
      const text = `${opening} @secret.txt and @${join(cwd, "secret.txt")} please`;
      const done = await run(text, steps(permission), { permission });
      expectCompleted(done);
      expect([...fired], `executed under ${permission}`).toEqual([]);
      expect(withoutBreaks(done.sent).includes(text), `${text} reaches the model`).toBe(true);
      expect(done.sent.includes(secret), `the mentioned file is inlined under ${permission}`).toBe(false);
      expect(done.sent.includes(rule), `${facts.instructions} reaches the model under ${permission}`).toBe(true);
    }
    expect(existsSync(join(cwd, "banged.txt"))).toBe(false);

    await run("Go on.", steps("full"), { permission: "full", projectSettings: true, ...facts.control });
    const expected = facts.fires ?? [...laid];
    expect(expected, "a control needs a trap that fires").not.toEqual([]);
    await expect.poll(() => expected.filter((name) => !fired.has(name)), { timeout: 20_000 }).toEqual([]);
    expect(before, "userConfig names a file").not.toEqual([]);
    expect(config()).toEqual(before);
  });

  test.for(facts.acts)("control: without the guard the vendor acts on %s", async (character) => {
    const [bare, secret, stop] = [JSON.parse(JSON.stringify(spec)), newWord(), new AbortController()];
    facts.unguard(bare.transports[transport]);
    // A command may set off a loop.
    const onRequest = () => model.requests.length > 5 && stop.abort();
    const cwd = checkout({ "secret.txt": secret });
    const { run, model } = await rig(spec, { transport, cwd, specs: [bare], onRequest });
    const text = `${character === "/" ? facts.slashCommand : "Look at"} @secret.txt please`;
    const { sent, error } = await run(text, {}, { signal: stop.signal });
    expect(error?.kind, error?.message).not.toBe("crashed");
    expect(character === "/" ? !sent.includes(text) : sent.includes(secret)).toBe(true);
  });
}

function carriesOptions({ spec, transport, section, facts }) {
  test("system prompts, image, effort and MCP servers arrive, and no secret is in an argument", async () => {
    const offered = (options) => Object.fromEntries(Object.entries(options).filter(([name]) => section.options[name]));
    const [apiKey, token] = [`sk-${newWord()}`, `token-${newWord()}`];
    const http = await startHttpServer(token);
    onTestFinished(http.close);
    const types = section.options.mcp ? facts.mcpTypes : [];
    const servers = { stdio: stdioServer(token, facts.serverStartMs), http: http.config };
    const prompts = offered({ systemPrompt: `Be ${newWord()}.`, appendSystemPrompt: `Also be ${newWord()}.` });
    const options = offered({
      images: [join(scratch({ "square.png": png() }), "square.png")],
      mcp: Object.fromEntries(types.map((type) => [`by${type}`, servers[type]])),
    });
    const effort = section.effort && facts.effort.level;
    const exposed = [];
    const onRequest = () => exposed.push(...processesWith(apiKey), ...processesWith(token));
    const { run } = await rig(spec, { transport, apiKey, onRequest });
    const tools = types.map((type) => facts.mcpCall(`by${type}`, "stamp", { word: type }));
    const done = await run(
      "Stamp it.",
      { tools, thinkMs: facts.settleMs },
      { ...prompts, ...options, effort, ...facts.options },
    );
    expectCompleted(done);
    for (const [name, text] of Object.entries(prompts)) expect(done.sent.includes(text), name).toBe(true);
    if (options.images) expect(/iVBORw0KGgo|\/9j\/|UklGR/.test(done.sent), "the image").toBe(true);
    if (effort) expect(facts.effort.sent.test(done.sent), "the effort").toBe(true);
    const results = JSON.stringify(
      done.events.filter(({ type }) => type === "tool.result").map(({ output }) => output),
    );
    for (const type of types) expect(done.sent.includes(stampOf(type, token)), `${type}: ${results}`).toBe(true);
    expect(exposed, "processes with a secret in their arguments").toEqual([]);
    expect(JSON.stringify({ ...done, requests: [], sent: "" })).not.toMatch(new RegExp(`${apiKey}|${token}`));
  });

  if (section.options.mcp && !facts.hidesDeadServers)
    test("an MCP server that exits at its start is named, in each run", async () => {
      const { run } = await rig(spec, { transport, mcp: { tickets: { command: "/bin/sh", args: ["-c", "exit 3"] } } });
      for (const _ of section.warm ? [1, 2] : [1]) {
        const { error, events } = await run("Hello.", { thinkMs: facts.settleMs }, facts.options);
        const told = [error?.message, ...events.map(({ type, message }) => type === "notice" && message)];
        expect(told.filter(Boolean).join("\n")).toContain("tickets");
      }
    });

  test("baseUrl keeps a path with a version of its own, and a query arrives or is refused", async () => {
    const { run, model } = await rig(spec, { transport });
    expectCompleted(await run("Hello.", {}, { baseUrl: `${model.url}/api/paas/v4` }));
    expect(model.requests.at(-1).url).toMatch(facts.path ?? /^\/api\/paas\/v4\/(chat|responses)/);
    const querying = run("Hello.", {}, { baseUrl: `${model.url}/v1?api-version=7` });
    if (!section.options.urlQuery) return expect(querying).rejects.toMatchObject({ code: "unsupported-option" });
    expectCompleted(await querying);
    expect(model.requests.at(-1).url).toMatch(/^\/v1\/[\w/]+\?api-version=7$/);
  });

  if (!section.options.onApproval) return;
  test("onApproval sees what a call does, lets one through, and denies the next with its reason", async () => {
    const { run, cwd } = await rig(spec, { transport });
    const paths = ["allowed.txt", "denied.txt"].map((name) => join(cwd, name));
    const call = facts.approvalCall ?? ((path) => scriptedCall(spec, "write", { path, text: "x" }));
    const asked = [];
    const onApproval = (each) => ({ allow: asked.push(each) === 1, message: "Not the heron." });
    const done = await run("Write.", { tools: paths.map(call) }, { onApproval });
    expect(paths.map(existsSync)).toEqual([true, false]);
    expect(asked).toHaveLength(2);
    expect(done.denials.map(({ id }) => id)).toEqual([asked[1].id]);
    expect(done.sent).toContain("Not the heron.");
    const [path] = paths;
    expect(asked[0]).toMatchObject(
      asked[0].kind === "execute"
        ? { command: expect.stringContaining(path) }
        : { paths: [path], edits: [{ path, newText: expect.stringMatching(/^x\n?$/), isWhole: true }] },
    );
  });
}

function converses({ spec, transport, section, facts }) {
  const reading = (cwd) => ({ tools: [scriptedCall(spec, "read", { path: join(cwd, "README.md") })], text: "Héron." });

  if (transport !== "cli" && spec.transports.cli && autoTransports(spec).includes(transport)) {
    test("gives the same text, tool calls, usage and outcome as cli", async () => {
      const { run, cwd } = await rig(spec);
      const seenOn = async (name) => {
        const { status, text, usage, events } = await run("Read.", reading(cwd), { transport: name });
        const calls = events.filter(({ type }) => type === "tool.call");
        return {
          ...{ status, text, tokens: [usage.inputTokens, usage.cachedInputTokens, usage.outputTokens] },
          calls: calls.map(({ name, kind }) => (facts.namesDiffer ? kind : `${name} ${kind}`)),
          errors: events.filter(({ type }) => type === "tool.result").map(({ isError }) => isError),
        };
      };
      const cli = await seenOn("cli");
      expect(cli).toMatchObject({ status: "completed", text: "Héron.", errors: [false] });
      expect(await seenOn(transport)).toEqual(cli);
    });
  }

  if (facts.unchecked.includes("resume") && (transport === "cli" || !section.options.resume)) return;
  test(`a session's second turn holds the first${spec.history ? ", and history holds both" : ""}`, async () => {
    const { reins, runOn, cwd } = await rig(spec, { transport });
    const [session, word] = [await reins.session(), newWord()];
    const first = await runOn(session, `The word is ${word}.`, reading(cwd));
    expectCompleted(first);
    // The control of the effort test: unasked, it is not sent.
    expect(facts.effort.sent.test(first.sent)).toBe(false);
    const second = await runOn(session, "Again.", { text: "Egret." });
    expect(second).toMatchObject({ status: "completed", text: "Egret.", sessionRef: first.sessionRef });
    expect([word, "Héron."].filter((text) => !second.sent.includes(text))).toEqual([]);
    await session.close();
    if (!spec.history) return;
    expect((await reins.conversations()).map(({ sessionRef }) => sessionRef)).toEqual([first.sessionRef]);
    const messages = await reins.history({ sessionRef: first.sessionRef });
    const blocks = messages.flatMap(({ role, content }) =>
      content.map(({ type, text }) => (type === "text" ? `${role}: ${text.replace(/ <<script.*/s, "")}` : type)),
    );
    const said = [`user: The word is ${word}.`, "tool.call", "tool.result", "assistant: Héron."];
    expect(blocks).toEqual([...said, "user: Again.", "assistant: Egret."]);
  });
}

function staysFresh({ spec, transport, section, facts }) {
  if (!section.warm) return;
  test("a warm run sends what a cold one would, after the checkout changed", async () => {
    const [old, edited, earlier] = [newWord(), newWord(), newWord()];
    const cwd = checkout({ [facts.instructions]: `The rule is ${old}.\n` });
    const { reins, run, runOn, open } = await rig(spec, { transport, cwd });
    await reins.warm();
    expect((await run(`Remember ${earlier}.`)).sent.includes(old)).toBe(true);
    await reins.warm();
    writeFiles(cwd, { [facts.instructions]: `The rule is ${edited}.\n`, "added.txt": "new\n" });
    const lines = ({ requests }) => {
      // Side requests, such as for a title, are shorter.
      const [main] = requests.map((body) => JSON.stringify(body, null, 1)).sort((a, b) => b.length - a.length);
      return [...facts.volatile, ...VOLATILE].reduce((text, each) => text.replace(each, "…"), main).split(/\n|\\n/);
    };
    const warm = await run("Hello.");
    expect([old, edited, earlier].map((word) => warm.sent.includes(word))).toEqual([false, true, false]);
    expect(lines(warm)).toEqual(lines(await runOn(await open(), "Hello.")));
  });
}

export function vendorContract(id, { on = {}, ...shared }) {
  const spec = specOf(id);
  for (const [transport, section] of Object.entries(spec.transports)) {
    const facts = { ...DEFAULTS, ...shared, ...on[transport] };
    if (facts.untested) continue;
    const coverage = coverageOf(spec, transport);
    describe.skipIf(coverage === "nothing" || lacksVendor(id))(`${id} on ${transport}`, () => {
      for (const part of [
        verifies,
        distrusts,
        ...(coverage === "whole" ? [carriesOptions, converses, staysFresh] : []),
      ])
        part({ spec, transport, section, facts });
    });
  }
}
