import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { script } from "../../src/testing/script.ts";
import { acmeProject } from "../support/acme.js";
import { fakeBinary } from "../support/fake-vendor.js";
import { reinsCommand } from "../support/index.js";
import { ownUi, startUi } from "./support.js";

const { cwd, env } = acmeProject();
const chat = (settings, more) => ({ body: { prompt: "hi", settings: { agent: "acme", ...settings }, ...more } });

describe("a server with no --allow", () => {
  let ui;
  beforeAll(async () => {
    ui = await startUi([], { cwd, env: { ...env, HOST: "", PORT: "" } });
  });
  afterAll(() => ui.stop());

  test("prints a link to loopback, and a second server takes the next port and a token of its own", async () => {
    expect(ui.link).toMatch(/^http:\/\/127\.0\.0\.1:417\d\/\?token=[\da-f]{48}$/);
    const second = await ownUi([], { cwd, env: { ...env, PORT: ui.url.port, HOST: "localhost" } });
    expect(second.url.hostname).toBe("localhost");
    const third = await ownUi(["--port", ui.url.port, "--host", "127.0.0.1"], { cwd, env: { ...env, PORT: "5000" } });
    expect(third.url.port - ui.url.port).toBeOneOf([1, 2]);
    expect((await third.send("/api/agents", { headers: { authorization: ui.authorization } })).status).toBe(401);
  });

  test("every /api/ request needs the token", async () => {
    for (const path of [
      "/api/agents",
      "/api/setup",
      "/api/threads",
      "/api/nothing",
      "/%61pi/agents",
      "/api/agents?token=",
    ])
      expect((await ui.send(path, { headers: {} })).status, path).toBe(401);
    expect((await ui.send("/api/chat", { ...chat(), headers: { authorization: "Bearer 0" } })).status).toBe(401);
    expect((await ui.send(`/api/agents${ui.url.search}`, { headers: {} })).status).toBe(200);
    expect((await ui.send("/api/agents")).body).toContainEqual(
      expect.objectContaining({ id: "acme", installed: true }),
    );
  });

  test("a foreign Host or Origin is refused, token or not", async () => {
    const statusWith = async (headers, path = "/api/setup") =>
      (await ui.send(path, { headers: { authorization: ui.authorization, ...headers } })).status;
    for (const host of ["other.invalid", `localhost.other.invalid:${ui.url.port}`])
      expect([await statusWith({ host }), await statusWith({ host }, "/")]).toEqual([403, 403]);
    for (const origin of ["http://other.invalid", "null", "http://127.0.0.1:1"])
      expect(await statusWith({ origin }), origin).toBe(403);
    expect(await statusWith({ origin: ui.url.origin })).toBe(200);
    expect(await statusWith({ host: "localhost:9000", origin: "http://localhost:9000" })).toBe(200);
  });

  test("serves the page and no other file, and forbids framing and outside loads", async () => {
    const { status, headers } = await ui.send("/", { headers: {} });
    expect(status).toBe(200);
    expect(headers["content-security-policy"]).toMatch(/default-src 'none'.*img-src data:;.*frame-ancestors 'none'/);
    expect((await ui.send("/..%2fcli.js")).status).toBe(404);
  });

  test("a posture above read-only and the operator's options are refused before anything starts", async () => {
    const before = (await ui.send("/api/threads")).body;
    for (const settings of [{ permission: "edit" }, { permission: "full" }, { command: "/bin/true" }, { env: {} }])
      expect(await ui.send("/api/chat", chat(settings))).toMatchObject({ body: { error: { code: "policy_denied" } } });
    const editing = { prompt: "hi", lanes: [{ agent: "acme" }], permission: "edit" };
    expect((await ui.send("/api/compare", { body: editing })).status).toBe(403);
    expect((await ui.send("/api/chat", chat({ cwd: ".." }))).status).toBe(400);
    expect((await ui.send("/api/threads")).body).toEqual(before);
  });

  test("a bad request is told its cause", async () => {
    const causeOf = async (path, request) => (await ui.send(path, request)).body.error.message;
    const lanes = Array(5).fill({ agent: "acme" });
    expect(await causeOf("/api/chat", { body: "{" })).toContain("not JSON");
    expect(await causeOf("/api/chat", chat({}, { prompt: "" }))).toContain("prompt");
    expect(await causeOf("/api/chat", chat({}, { example: "read" }))).toContain("--scripted");
    expect(await causeOf("/api/compare", { body: { prompt: "hi", lanes } })).toContain("4");
    expect(await causeOf("/api/threads/gone")).toContain("no longer open");
    const headers = { authorization: ui.authorization, "content-length": 33 * 2 ** 20 };
    expect(await causeOf("/api/chat", { body: "{", headers })).toContain("32 MiB");
  });

  test("a chat takes one turn at a time, and goes on after a stop", async () => {
    const { id } = (await ui.send("/api/chat", chat({}, { prompt: script({ hang: true }) }))).body;
    expect((await ui.send("/api/chat", chat({}, { thread: id }))).body.error.message).toContain("still running");
    await ui.send(`/api/threads/${id}/stop`, { body: {} });
    expect((await ui.logUntil(id, "end")).at(-1).status).toBe("cancelled");
    await ui.send("/api/chat", chat({}, { thread: id }));
    const log = await ui.logUntil(id, "end", 1);
    expect(log.at(-1).status).toBe("completed");
    expect(log.filter((entry) => "raw" in entry)).toEqual([]);
  });

  test("a chat that has given up its process goes on with its conversation", async () => {
    const ids = [];
    while (ids.length < 6) {
      ids.push((await ui.send("/api/chat", chat())).body.id);
      await ui.logUntil(ids.at(-1), "end");
    }
    const [sessionRef] = (await ui.send("/api/threads")).body.find(({ id }) => id === ids[0]).sessionRefs;
    await ui.send("/api/chat", chat({}, { thread: ids[0], prompt: script({ echo: true }) }));
    expect((await ui.logUntil(ids[0], "end", 1)).at(-2).text).toContain(`"--session","${sessionRef}"`);
  });
});

test("--allow opens a posture to a chat, and a comparison gets edit at most, on a copy", async () => {
  const ui = await ownUi(["--port", "0", "--allow", "full", "--permission", "full"], { cwd, env });
  const { id } = (await ui.send("/api/chat", chat({ permission: "full" }))).body;
  expect((await ui.logUntil(id, "end")).at(-1).status).toBe("completed");
  const compare = (lane) => ui.send("/api/compare", { body: { prompt: "hi", lanes: [{ agent: "acme", ...lane }] } });
  expect((await compare({ permission: "full" })).status).toBe(400);
  expect((await compare()).body.settings).toEqual([{ agent: "acme", permission: "read-only" }]);
  const under = (permission) =>
    ui.send("/api/compare", { body: { prompt: "hi", lanes: [{ agent: "acme" }], permission } });
  expect((await under("full")).status).toBe(400);
  expect((await under("edit")).body.settings).toEqual([{ agent: "acme", permission: "edit", workspace: "copy" }]);
});

test.each([
  [["--port", "http"], "from 0 to 65535"],
  [["--allow", "edti"], '"edit"'],
  [["--permission", "edit"], "--allow edit"],
  [["--agent", "acmee"], '"acme"'],
])("reins ui %j is refused with the cause", async (args, cause) => {
  const { exitCode, stdout, stderr } = await reinsCommand(["ui", ...args], { cwd, env, timeout: 60_000 });
  expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: "" });
  expect(stderr).toContain(cause);
});

test("deltas that come at once are logged as few entries, whole and in order", async () => {
  const command = fakeBinary(`const words = Array.from({ length: 5000 }, (_, at) => text(at + " "));
    await say(...words.slice(0, 9), { type: "calls", list: [{ id: "c", tool: "cat" }] }, ...words.slice(9), END);`);
  const ui = await ownUi(["--no-probe"], { cwd, env: { ...env, ACME_BIN: command } });
  const log = await ui.logUntil((await ui.send("/api/chat", chat())).body.id, "end");
  const told = log.flatMap(({ type, text }) => (type === "tool.call" ? "| " : type === "message" ? text : []));
  const words = Array.from({ length: 5000 }, (_, at) => `${at} `);
  expect(told.join("")).toBe(words.toSpliced(9, 0, "| ").join(""));
  expect(log.length).toBeLessThan(500);
});
