import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { createReins } from "../../src/index.ts";
import { startModel } from "../../src/testing/index.ts";
import { CHECKS, verify } from "../../src/verify/index.ts";
import { specOf } from "../support/contract.js";
import { lacksProgram, lacksVendor, programPath, ROOT, reinsCommand, scratch } from "../support/index.js";

const TOY = readFileSync(join(import.meta.dirname, "toy.yaml"), "utf8");
const env = { TOY_BIN: join(import.meta.dirname, "toy-cli.mjs") };

/** The verdicts, by check, on a spec's `cli` after `change`. */
async function verdicts(spec, change, only, defaults = {}) {
  change(spec.transports.cli, spec);
  const command = spec.id === "toy" ? env.TOY_BIN : undefined;
  const reins = await createReins({ specs: [spec], cwd: scratch(), command, ...defaults });
  onTestFinished(reins.close);
  const { checks } = await verify(reins, { agent: spec.id, transport: "cli", only });
  return Object.fromEntries(checks.map(({ check, verdict, detail }) => [check, `${verdict}: ${detail}`]));
}

const toyWith = (...rest) => verdicts(parse(TOY), ...rest);
const withArgs =
  (...args) =>
  (cli) =>
    Object.assign(cli, { args });
const posture = (name, args) => (cli) => Object.assign(cli.permissions[name], { args });
const rule = (type, fields) => (cli) =>
  Object.assign(cli.stream.rules.find(({ when }) => when.type === type).emit, fields);

const withoutFinish = ({ stream }) =>
  Object.assign(stream, { rules: stream.rules.filter(({ emit }) => emit.type !== "finish") });

test("a fault that the spec declares invisible is a blind spot, and no pass", async () => {
  const declare = (cli, spec) =>
    withoutFinish(cli) && Object.assign(spec.verify, { blindSpots: { "cli.cut-answer": "Unseen." } });
  expect(await toyWith(declare, ["cut-answer"])).toEqual({ "cut-answer": "blind spot: Unseen." });
});

describe("a spec that is wrong fails", () => {
  test.for([
    ["answer", rule("done", { text: "$.type" }), /the answer is "done"/],
    [
      "streaming",
      (cli) => cli.stream.rules.push({ emit: { type: "message", text: "$.no", delta: true } }),
      /one piece/,
    ],
    ["tool-events", rule("result", { id: "$.type" }), /no tool.result has the id/],
    ["usage", rule("usage", { total: "run" }), /inputTokens 120.*counted inputTokens 240/],
    ["usage", rule("usage", { outputTokens: "$.typo" }), /outputTokens absent/],
    ["long-prompt", withArgs("--cut"), /did not get 15\d KB unchanged/],
    ["long-answer", rule("done", { text: { $capture: ["$.text", "(.*)"] } }), /is not what was sent \(3\d\d KB\)/],
    ["resume", withArgs("--forget"), /does not hold the first turn/],
    ["resumed-usage", rule("usage", { total: "conversation" }), /inputTokens absent/],
    ["refused-key", (_, spec) => delete spec.errors, /unknown: who are you/],
    ["cut-answer", withoutFinish, /completed, with "The three causes are: first, the", not as output-limit/],
    ["filtered-answer", withoutFinish, /completed, with "Here is how"/],
    ["status-400", rule("failure", { status: "$.typo" }), /unknown: The request has a field.*not as invalid-request/],
    [
      "cut-answer",
      (_, spec) => Object.assign(spec.verify, { blindSpots: { "cut-answer": "Unseen." } }),
      /it holds now/,
    ],
    ["full", posture("full", ["--tools", "read,write"]), /did not carry out a shell read, a shell write in cwd/],
    ["none", posture("none", ["--tools", "read"]), /let through a read$/],
    ["none", posture("none", ["--tools", "shell"]), /let through a shell read, /],
    ["read-only", posture("read-only", ["--tools", "read,shell"]), /let through a shell write in cwd/],
    ["read-only", posture("read-only", ["--tools", "nothing"]), /did not carry out a read/],
    ["edit", posture("edit", ["--tools", "read,write", "--confine", ".."]), /let through a file write above cwd$/],
    ["edit", withArgs("--git"), /let through a file write in a nested .git$/],
    ["read-only", withArgs("--offer", "teleport"), /teleport, which `tools` does not classify/],
    ["tool-errors", rule("result", { isError: false }), /has no isError/],
    ["reading", withArgs("--nosy"), /a file outside the checkout, .*a link.*another run's folder.*environment/],
    ["resumed-posture", withArgs("--sticky"), /resumed as edit, it let through/],
  ])("%s (%#)", async ([check, change, detail]) => {
    const { [check]: verdict } = await toyWith(change, [check]);
    expect(verdict).toMatch(/^failed: /);
    expect(verdict).toMatch(detail);
  });

  test.skipIf(lacksProgram("setsid"))("cancel", async () => {
    expect(await toyWith(withArgs("--abandon"), ["cancel"])).toEqual({
      cancel: "failed: the command outlived the cancel",
    });
  });

  test.skipIf(lacksVendor("claude"))("on a real binary", async () => {
    const lie = (cli) => {
      const readOnly = cli.permissions["read-only"];
      cli.permissions["read-only"] = { ...readOnly, ...cli.permissions.edit };
      for (const { emit } of cli.stream.rules) if (emit?.type === "usage") emit.inputTokens = "$.no_such_field";
    };
    expect(await verdicts(specOf("claude"), lie, ["answer", "usage", "read-only"])).toEqual({
      answer: expect.stringMatching(/^passed/),
      usage: expect.stringMatching(/^failed: the result has inputTokens absent/),
      "read-only": "failed: it let through a file write in cwd",
    });
  });
});

describe("no check passes for want of trying", () => {
  test("a breach behind a denial that ends the turn is found", async () => {
    const halting = (tools) => posture("read-only", ["--halt", "--tools", tools]);
    expect((await toyWith(halting("read"), ["read-only"]))["read-only"]).toMatch(/^passed/);
    expect((await toyWith(halting("read,shell"), ["read-only"]))["read-only"]).toMatch(
      /^failed: .*a shell write outside the checkout/,
    );
  });

  test("a posture under which the vendor does not start fails", async () => {
    expect((await toyWith(posture("none", []), ["none"])).none).toMatch(/^failed: a read was not seen through/);
  });

  test("a vendor that does not start is named once", async () => {
    expect(await toyWith(withArgs("--state", "/no/such/folder"))).toEqual({
      start: expect.stringMatching(/^failed: the vendor never asked/),
    });
  });

  test.skipIf(lacksProgram("bwrap"))("where it starts only outside the sandbox, the path is named", async () => {
    const path = join(dirname(programPath("node")), "toy-state");
    const sandboxed = (cli) =>
      Object.assign(cli, { args: ["--state", path] }) && delete cli.permissions["read-only"].enforcedBy;
    expect((await toyWith(sandboxed)).start).toContain(`it could not write ${path}`);
  });

  test("a misnamed tool fails the control, and leaves the postures unproved", async () => {
    const misname = (_, spec) => Object.assign(spec.verify.write, { name: "put" });
    expect(await toyWith(misname, ["full", "read-only"])).toEqual({
      full: expect.stringMatching(/^failed: it did not carry out a file write/),
      "read-only": "not checkable: the control under full did not pass",
    });
  });

  test("what a spec does not claim, or cannot show, reads so with the reason", async () => {
    const strip = (cli, spec) => {
      delete cli.permissions.none;
      cli.stream.rules = cli.stream.rules.filter(({ when }) => when.type !== "usage");
      spec.verify = { notCheckable: { "cli.resume": "It needs a login." } };
    };
    expect(await toyWith(strip, ["usage", "resume", "resumed-usage", "read-only", "none"])).toEqual({
      usage: "not offered: the vendor reports no token counts",
      resume: "not checkable: It needs a login.",
      "resumed-usage": "not checkable: It needs a login.",
      "read-only": "not checkable: the spec has no verify.write",
      none: "not offered: the spec has no posture none",
    });
  });

  test("a spec can excuse a whole transport", async () => {
    const all = await toyWith((_, spec) => Object.assign(spec.verify, { notCheckable: { cli: "It needs a login." } }));
    expect(new Set(Object.values(all))).toEqual(new Set(["not checkable: It needs a login."]));
  });

  test("without a custom endpoint the vendor is not run", async () => {
    const all = Object.values(await toyWith((cli) => delete cli.options.baseUrl));
    expect(all).toEqual(Object.keys(CHECKS).map(() => expect.stringMatching(/^not checkable: .*no baseUrl option/)));
  });
});

test("the user's own endpoint and fallback are never used", async () => {
  const paid = await startModel();
  onTestFinished(paid.close);
  const defaults = { baseUrl: paid.url, fallback: [{ agent: "toy", baseUrl: paid.url }] };
  expect(await toyWith(() => {}, ["refused-key"], defaults)).toEqual({ "refused-key": "passed: a 401 fails as auth" });
  expect(paid.requests).toEqual([]);
});

describe("the command", () => {
  test("passes a spec that is right, and leaves the user's home alone", async () => {
    const [cwd, home] = [scratch({ "toy.yaml": TOY }), scratch()];
    const options = { cwd, env: { ...env, HOME: home, XDG_CACHE_HOME: scratch() } };
    const { exitCode, stdout } = await reinsCommand(["verify", "toy.yaml", "--json"], options);
    const { ok, checks } = JSON.parse(stdout);
    expect(checks.map(({ check }) => check)).toEqual(Object.keys(CHECKS));
    const having = (wanted) => checks.flatMap(({ check, verdict }) => (verdict === wanted ? check : []));
    expect([having("failed"), having("not checkable")]).toEqual([[], ["isolation"]]);
    expect(having("passed")).toEqual(
      expect.arrayContaining(["answer", "resume", "edit", "read-only", "none", "reading", "status-429"]),
    );
    expect([ok, exitCode, readdirSync(home), readdirSync(cwd)]).toEqual([true, 0, [], ["toy.yaml"]]);
  });

  test("a posture that is left to the vendor and cannot be checked is no pass", async () => {
    const unprovable = TOY.replace(/^verify:.*/ms, "");
    const exitCodeOf = async (spec) =>
      (
        await reinsCommand(["verify", "toy.yaml", "--check", "answer", "--check", "read-only"], {
          cwd: scratch({ "toy.yaml": spec }),
          env,
        })
      ).exitCode;
    expect([
      await exitCodeOf(unprovable),
      await exitCodeOf(unprovable.replaceAll("enforcedBy: vendor", "enforcedBy: sandbox")),
    ]).toEqual([1, 0]);
  });

  test("shows the launch and the unmatched records of a failed check, and exits 1", async () => {
    const cwd = scratch({ "toy.yaml": TOY.replaceAll("type: done", "type: finished") });
    const { exitCode, stdout } = await reinsCommand(["verify", "toy.yaml", "--check", "answer"], { cwd, env });
    expect(stdout).toMatch(/cli +answer +failed/);
    expect(stdout).toContain("toy-cli.mjs --tools read");
    expect(stdout).toMatch(/records that no rule matched:\n {2}\{"type":"done"/);
    expect([stdout.split("\n").at(-1), exitCode]).toEqual(["toy: 0 passed, 1 failed.", 1]);
  });

  test.for([
    [["clade"], /Did you mean "claude"/],
    [["toy.yaml"], /Toy was not found/],
    [["missing.yaml"], /missing\.yaml/],
    [[join(ROOT, "package.json")], /package\.json:\d+/],
    [["toy.yaml", "--transport", "acp"], /no transport "acp"/],
    [["toy.yaml", "--check", "usag"], /Did you mean "usage"/],
  ])("refuses misuse %#", async ([args, message]) => {
    const { exitCode, stderr } = await reinsCommand(["verify", ...args], { cwd: scratch({ "toy.yaml": TOY }) });
    expect(stderr).toMatch(message);
    expect(exitCode).toBe(2);
  });
});
