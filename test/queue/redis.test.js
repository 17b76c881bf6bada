import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { Redis } from "ioredis";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { script } from "../../src/testing/index.ts";
import { checkout, git, lacksProgram, lacksVendor, ROOT, scratch } from "../support/index.js";
import { job, project, until } from "./support.js";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

describe.skipIf(lacksProgram("redis-server"))("with Redis", () => {
  const PASSWORD = "open-sesame";
  let server, redis, url;

  beforeAll(async () => {
    const port = await freePort();
    const settings = ["--bind", "127.0.0.1", "--port", `${port}`, "--requirepass", PASSWORD];
    server = execa("redis-server", [...settings, "--save", "", "--rdbcompression", "no"], {
      cwd: scratch(),
      reject: false,
    });
    url = `redis://:${PASSWORD}@127.0.0.1:${port}`;
    redis = new Redis(url, { maxRetriesPerRequest: null }).on("error", () => {});
    await redis.ping();
  });
  beforeEach(async () => {
    await redis.flushall();
  });
  afterAll(async () => {
    redis.disconnect();
    server.kill();
    await server;
  });

  const worker = (it, args = [], env = {}) =>
    it.start(["worker", "--redis", ...args], { REINS_REDIS_URL: url, ...env });
  const waiting = () => redis.llen("reins:default:wait");
  const locks = () => redis.keys("reins:default:*:lock");

  test("a worker's edit of a copy is applied to another clone, and a job cannot bring a check", async () => {
    const edit = { permission: "edit", workspace: "copy" };
    const it = project([job("a", "echo x > made.txt", edit), job("b", "", { ...edit, check: "touch owned" })]);
    const [theirs, ours] = [checkout(), checkout()];
    worker(it, ["--cwd", theirs, "--allow", "edit"]);
    await it.batch("--redis", url);
    expect(it.statuses()).toEqual(["a completed", "b refused"]);
    await it.start(["changes", "apply", "out.jsonl", "--cwd", ours]);
    expect([theirs, ours].map((cwd) => git(cwd, "status", "--short"))).toEqual(["", "?? made.txt\n"]);
  });

  test("a batch obeys SIGTERM while Redis is down", async () => {
    const port = await freePort();
    const own = execa("redis-server", ["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""], { reject: false });
    await until(async () => (await execa("redis-cli", ["-p", `${port}`, "ping"], { reject: false })).stdout).toBe(
      "PONG",
    );
    const batch = project([job("a")]).batch("--redis", `redis://127.0.0.1:${port}`);
    await until(batch.log).toMatch(/Waiting for the workers/);
    own.kill("SIGKILL");
    await until(batch.log).toContain("Lost the connection");
    batch.kill("SIGTERM");
    expect(await batch).toMatchObject({ exitCode: 130, stderr: expect.stringContaining("stay queued") });
  });

  /** Everything that Redis holds, as text. */
  async function dump() {
    await redis.save();
    return readFileSync(join((await redis.config("GET", "dir"))[1], "dump.rdb"), "latin1");
  }

  test("with one of two workers killed, no job is lost or recorded twice, and an edit is not repeated", async () => {
    const others = ["a", "b", "c", "d"];
    const it = project([
      job("reader", "hold"),
      job("writer", "hold", { permission: "edit" }),
      ...others.map((id) => job(id)),
    ]);
    const doomed = worker(it, ["--allow", "edit", "--concurrency", "2"]);
    const batch = it.batch("--redis", url);
    await until(it.marks).toEqual(["reader", "writer"]);
    const held = await locks();
    worker(it, ["--allow", "edit"]);
    await until(it.results).toHaveLength(others.length);
    doomed.kill("SIGKILL");
    await doomed;
    it.release();
    // Stands for the 15 s that the dead worker's locks have left.
    for (const key of held) expect(await redis.pexpire(key, 1)).toBe(1);

    expect((await batch).exitCode).toBe(1);
    expect(it.statuses()).toEqual([...others.map((id) => `${id} completed`), "reader completed", "writer interrupted"]);
    expect(it.marks()).toEqual([...others, "reader", "reader", "writer"]);
    expect((await it.batch("--redis", url, "--retry")).exitCode).toBe(0);
    expect(it.marks()).toEqual([...others, "reader", "reader", "writer", "writer"]);
  });

  test("a batch that is killed collects its results later, and keys never reach Redis", async () => {
    const prompt = 'hold; say "$SHELLY_MODEL $(expr "$SHELLY_KEY" : .\\*) [$REINS_REDIS_URL]"';
    const it = project([job("a", "hold"), { id: "b", prompt, permission: "full" }]);
    const flags = ["--redis", url, "--agent", "shelly", "--model", "small"];
    const first = it.batch(...flags);
    await until(first.log).toContain("Waiting for the workers");
    first.kill("SIGKILL");
    await first;
    expect((await it.batch("--agent", "shelly", "--model", "small")).stderr).toMatch(/line 1: .*queued in Redis/);
    const helper = worker(it, ["--allow", "full", "--api-key-env", "OWN"], { OWN: "worker-secret" });
    it.release();
    await until(() => redis.zcard("reins:default:completed")).toBe(2);
    const stored = await dump();
    expect(stored).toContain("small 13 []");
    expect(stored).not.toContain("worker-secret");

    const second = await it.batch(...flags);
    expect(it.statuses()).toEqual(["a completed", "b completed"]);
    expect(it.marks()).toEqual(["a"]);
    expect(await dump()).not.toContain("small");
    expect(second.stderr + helper.log()).not.toContain(PASSWORD);
    expect(readdirSync(it.cwd).sort()).toEqual(["jobs.jsonl", "out.jsonl"]);
  });

  test("a worker drains on SIGTERM, and a stopped batch takes back the jobs that wait", async () => {
    const it = project([job("a", "hold", { permission: "edit" }), job("b", "", { permission: "edit" })]);
    const leaving = worker(it, ["--allow", "edit", "--concurrency", "1"]);
    const first = it.batch("--redis", url);
    await until(it.marks).toEqual(["a"]);
    leaving.kill("SIGTERM");
    await until(leaving.log).toContain("Finishing");
    it.release();
    expect((await leaving).exitCode).toBe(0);
    await until(it.statuses).toEqual(["a completed"]);
    expect(await waiting()).toBe(1);
    first.kill("SIGINT");
    expect((await first).exitCode).toBe(130);
    expect(await waiting()).toBe(0);

    worker(it, ["--allow", "edit"]);
    expect((await it.batch("--redis", url)).exitCode).toBe(0);
    expect(it.marks()).toEqual(["a", "b"]);
  });

  test("a second signal hands back a reader and reports a writer, and a job that Redis loses is reported", async () => {
    const it = project([job("reader", "hold"), job("writer", "hold", { permission: "edit" })]);
    const leaving = worker(it, ["--allow", "edit"]);
    const batch = it.batch("--redis", url);
    await until(it.marks).toHaveLength(2);
    leaving.kill("SIGTERM");
    await until(leaving.log).toContain("Finishing");
    leaving.kill("SIGINT");
    await leaving;
    await until(it.statuses).toEqual(["writer interrupted"]);
    expect(await waiting()).toBe(1);

    await redis.flushall();
    await batch;
    expect(it.results()[1]).toMatchObject({
      id: "reader",
      error: { message: expect.stringContaining("Redis does not hold") },
    });
  });

  test("a worker backs off on a rate limit, and repeats the job unless it has changed something", async () => {
    const edit = { permission: "edit" };
    const it = project([job("a", "once a && fail 'slow down'", edit), job("b", "tool; fail 'slow down'", edit)]);
    const limited = worker(it, ["--allow", "edit", "--concurrency", "1"]);
    await it.batch("--redis", url);
    expect(limited.log()).toContain("taking no jobs for 2 s");
    const timeOf = (name) => statSync(join(it.tools, name)).mtimeMs;
    expect(timeOf("marks") - timeOf("marks.a")).toBeGreaterThan(1900);
    expect(it.statuses()).toEqual(["a completed", "b failed"]);
    expect(it.marks()).toEqual(["a", "a", "b"]);
    limited.kill("SIGTERM");
    expect((await limited).exitCode).toBe(0);
  });

  test("a worker whose budget is spent hands its job back and leaves", async () => {
    const it = project([job("a"), job("b", "", { permission: "edit" })]);
    const batch = it.batch("--redis", url);
    const spent = await worker(it, ["--allow", "edit", "--concurrency", "1", "--budget-tokens", "5"]);
    expect(spent).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("budget") });
    worker(it, ["--allow", "edit"]);
    expect((await batch).exitCode).toBe(0);
    expect(it.marks()).toEqual(["a", "b"]);
  });

  test("a worker holds its policy against whatever is in the queue", async () => {
    const jobs = [job("inside", "", { cwd: "sub" }), job("up", "", { cwd: ".." }), job("link", "", { cwd: "link" })];
    const it = project([...jobs, job("edit", "", { permission: "edit" }), job("altered")], { "root/sub/file": "" });
    symlinkSync(it.cwd, join(it.cwd, "root/link"));
    const batch = it.batch("--redis", url);
    await until(waiting).toBe(5);
    const newest = `reins:default:${await redis.lindex("reins:default:wait", 0)}`;
    await redis.hset(newest, "data", JSON.stringify({ agent: "shelly", prompt: "mark altered", env: { A: "b" } }));
    worker(it, ["--cwd", "root"]);
    await batch;
    expect(it.marks()).toEqual(["inside"]);
    const denied = it.results().filter(({ status, error }) => status === "refused" && error.code === "policy_denied");
    expect(denied.map(({ id }) => id).sort()).toEqual(["altered", "edit", "link", "up"]);
  });

  test("what belongs to a worker is refused before anything is sent", async () => {
    const it = project([job("a"), job("b", "", { apiKey: "secret" })]);
    expect(await it.batch("--redis", url)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/line 2: .*"apiKey"/),
    });
    expect((await it.batch("--redis", url, "--api-key-env", "HOME")).stderr).toContain(
      "give --api-key-env to reins worker",
    );
    expect(await waiting()).toBe(0);
  });

  test("a wrong password is named at once, and not shown", async () => {
    const { exitCode, stderr } = await project([]).start(["worker", "--redis", url.replace(PASSWORD, "mistaken")]);
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/Cannot use Redis at redis:\/\/127.*WRONGPASS/)]);
    expect(stderr).not.toContain("mistaken");
  });

  test.skipIf(lacksVendor("claude") || lacksVendor("codex"))("a worker runs real Claude Code and Codex", async () => {
    const it = project(["claude", "codex"].map((agent) => ({ id: agent, agent, prompt: script({ text: agent }) })));
    worker(it, ["--scripted", "--queue", "real"]);
    await it.batch("--redis", url, "--queue", "real");
    expect(
      it
        .results()
        .map(({ text }) => text)
        .sort(),
    ).toEqual(["claude", "codex"]);
  });
});

test("without the optional packages, --redis says what to install", async () => {
  const copy = scratch({ "package.json": readFileSync(join(ROOT, "package.json")) });
  cpSync(join(ROOT, "dist"), join(copy, "dist"), { recursive: true });
  mkdirSync(join(copy, "node_modules"));
  for (const name of readdirSync(join(ROOT, "node_modules")).filter((each) => !["bullmq", "ioredis"].includes(each))) {
    symlinkSync(join(ROOT, "node_modules", name), join(copy, "node_modules", name));
  }
  const args = [join(copy, "dist/cli.cjs"), "worker", "--redis", `redis://127.0.0.1:${await freePort()}`];
  const { exitCode, stderr } = await execa("node", args, { reject: false });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("npm install bullmq ioredis")]);
});
