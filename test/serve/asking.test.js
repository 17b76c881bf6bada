import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { script } from "../../src/testing/script.ts";
import { CLI, checkout, lacksProgram, lacksVendor, ROOT, scratch } from "../support/index.js";
import { startServer } from "./host.js";
import { mirrors } from "./mirror.js";

test("approvals need the operator's leave, and a reply needs a question", async () => {
  const server = startServer(["--agent", "mirror"], mirrors());
  expect((await server.call("run", { prompt: "Hi", approvals: true })).code).toBe("policy_denied");
  server.write('{"type":"reply","key":1,"value":true}\n');
  expect((await server.frame(({ code }) => code === "bad_frame")).error).toContain("key 1");
  expect(server.frames[0].protocol).toBe(1);
});

test("a session switches its agent, and takes a fallback", async () => {
  const server = startServer(["--agent", "mirror"], mirrors());
  server.send(1, "sessions", { action: "open", session: "chat", fallback: [{ agent: "mirror" }] });
  server.send(2, "sessions", { action: "switch_to", session: "chat", agent: "spare" });
  expect((await server.call("run", { session: "chat", prompt: "Hi" })).output).toMatchObject({
    agent: "spare",
    status: "completed",
  });
});

describe.skipIf(lacksVendor("claude"))("on real Claude Code", () => {
  test("a reply's error is the tool's, and a cancel withdraws what was asked", async () => {
    const server = startServer(["--agent", "claude", "--scripted"]);
    const functions = { first: { description: "One." }, second: { description: "Two." } };
    server.send(1, "sessions", { action: "open", session: "chat", functions });
    server.send(2, "run", { session: "chat", prompt: script({ steps: [{ call: "first" }, { call: "second" }] }) });
    const first = await server.frame(({ name }) => name === "first");
    expect(first).toMatchObject({ type: "function", id: 2, input: {} });
    server.write(`${JSON.stringify({ type: "reply", key: first.key, error: "No stock." })}\n`);
    const { key } = await server.frame(({ name }) => name === "second");
    await server.call("cancel", { id: 2 });
    expect((await server.outcome(2)).output.status).toBe("cancelled");
    expect(server.frames).toContainEqual({ type: "withdrawn", id: 2, key });
    expect(server.frames.find(({ event }) => event?.type === "tool.result").event).toMatchObject({
      isError: true,
      output: "No stock.",
    });
  });

  test.skipIf(lacksProgram("python3"))(
    "the Python host in the docs serves a function, a question and approvals",
    async () => {
      const [, host] = /```python\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/serve.md"), "utf8"));
      const cwd = checkout({ "host.py": host });
      const bin = scratch({ reins: `#!/bin/sh\nexec node "${CLI}" "$@" | tee ${cwd}/frames\n` });
      const steps = [
        { call: "ticket", input: { id: 7 } },
        { call: "ask_question", input: { question: "Which?" } },
        { run: "touch yes" },
        { run: "touch no" },
      ];
      const args = ["host.py", "claude", script({ steps, text: "Ça va" }), "--scripted", "--allow", "approve"];
      const { stdout } = await execa("python3", args, {
        cwd,
        env: { PATH: `${bin}:${process.env.PATH}` },
        input: "heron\ny\nn\n",
      });
      expect(stdout).toBe("Which? Allow touch yes? Allow touch no? Ça va\ncompleted");
      const events = readFileSync(join(cwd, "frames"), "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).event);
      expect(events.filter((event) => event?.type === "tool.result")).toMatchObject([
        { output: '{"id":7,"title":"Totals are off by a cent"}' },
        { output: "heron" },
        { isError: false },
        { denied: true },
      ]);
    },
  );
});
