// Changes, copies, approvals, plans, questions and hand-over, in Chromium and on the real vendor binaries.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { script, startModel } from "../../src/testing/index.ts";
import {
  CLI,
  checkout,
  lacksProgram,
  lacksVendor,
  processesWith,
  ROOT,
  scratch,
  writeFiles,
} from "../support/index.js";
import {
  button,
  changesOf,
  diffLines,
  endedTurn,
  launchBrowser,
  openPage,
  ownUi,
  PATIENCE,
  picker,
  picture,
  review,
  say,
} from "./support.js";

const AGENTS = { claude: "Claude Code", codex: "Codex", gemini: "Gemini CLI" };
const LINES = Array.from({ length: 40 }, (_, at) => `line ${at + 1}\n`).join("");
const writing = (files, more) =>
  script({ steps: Object.entries(files).map(([write, text]) => ({ write, text })), text: "Done.", ...more });
const patching = (patch) => ({
  name: "exec_command",
  input: { cmd: `apply_patch <<'END'\n*** Begin Patch\n${patch}\n*** End Patch\nEND` },
});

/** A step would have Codex write through its shell. */
const overwriting = (agent) =>
  agent === "codex" ? script({ tool: patching("*** Add File: b.txt\n+new") }) : writing({ "b.txt": "new\n" });

describe.skipIf(lacksProgram("chromium") || Object.keys(AGENTS).some(lacksVendor))("edits in reins ui", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  /** A checkout, and servers on it whose agents keep their homes from one to the next. */
  async function workshop(files = { "a.txt": LINES, "b.txt": "old\n" }, scripts = {}) {
    const [cwd, requests, agents] = [checkout(files), [], {}];
    for (const id of Object.keys(AGENTS)) {
      const model = await startModel({
        script: scripts[id],
        onRequest: (request) => request.body.tools && requests.push(request),
      });
      onTestFinished(model.close);
      agents[id] = { defaults: { baseUrl: model.url, home: scratch(), model: "scripted" } };
    }
    const config = join(scratch({ "config.json": { agents } }), "config.json");
    async function start(args, window) {
      const ui = await ownUi(["--port", "0", "--config", config, ...args], { cwd });
      return { ui, page: await openPage(browser, ui.link, window) };
    }
    const read = (name) => (existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), "utf8") : undefined);
    return { cwd, requests, start, read, sent: () => JSON.stringify(requests.at(-1).body) };
  }

  test.for(Object.keys(AGENTS))(
    "on %s: a diff, Undo, a copy, a restart, a conflict, Apply and Discard",
    async (agent) => {
      const { cwd, start, read, sent } = await workshop();
      const args = ["--agent", agent, "--allow", "edit", "--permission", "edit"];
      let { ui, page } = await start(args);
      await say(page, `Mend b. ${overwriting(agent)}`);
      const inPlace = await endedTurn(page, 0);
      await expect.poll(() => diffLines(changesOf(inPlace)), PATIENCE).toEqual(["-old", "+new"]);
      await inPlace.locator("summary").last().click();
      await expect.poll(() => diffLines(inPlace.locator("details")), PATIENCE).toContain("+new");
      await review(inPlace, "Undo", "Undone");
      expect(read("b.txt")).toBe("old\n");

      await picker(page, "Workspace").selectOption("copy");
      await say(page, writing({ "b.txt": "from the copy\n" }));
      await changesOf(await endedTurn(page, 1))
        .getByText("Not applied")
        .waitFor();
      expect([read("b.txt"), sent()]).toEqual(["old\n", expect.stringContaining("Mend b.")]);
      await picture(page, `copy-${agent}`);

      await ui.stop("SIGKILL");
      ({ page } = await start(args));
      await page.getByRole("navigation", { name: "Pending changes" }).getByRole("button").first().waitFor();
      await page.getByRole("navigation", { name: "Open conversations" }).getByText("Mend b.").click();
      await endedTurn(page, 1);
      await say(page, script({ steps: [{ read: "b.txt" }, { write: "c.txt", text: "c\n" }] }));
      const second = await endedTurn(page, 2);
      await second.locator("summary").first().click();
      await second.getByText("from the copy").waitFor();
      await expect.poll(() => diffLines(changesOf(second)), PATIENCE).toEqual(["+c"]);

      writeFiles(cwd, { "b.txt": "mine\n" });
      await button(second, "Apply").click();
      expect(await second.getByRole("alert").innerText()).toMatch(/conflict with what is now in b.txt.*stay saved/s);
      expect([read("b.txt"), read("c.txt")]).toEqual(["mine\n", undefined]);
      await picture(page, `conflict-${agent}`);
      writeFiles(cwd, { "b.txt": "old\n" });
      await review(second, "Discard", "Discarded");
      await review(second, "Apply", "In your folder");
      expect([read("b.txt"), read("c.txt")]).toEqual(["from the copy\n", "c\n"]);
      await page.getByRole("navigation", { name: "Pending changes" }).waitFor({ state: "detached" });
    },
  );

  const todos = [
    { content: "Read", activeForm: "Reading", status: "completed" },
    { content: "Fix", activeForm: "Fixing", status: "in_progress" },
  ];
  const PLANS = {
    claude: { name: "TodoWrite", input: { todos } },
    codex: { name: "update_plan", input: { plan: todos.map(({ content, status }) => ({ step: content, status })) } },
    gemini: {
      name: "mcp_reins-bridge_update_plan",
      input: { steps: todos.map(({ content, status }) => ({ text: content, status: status.replace("_", "-") })) },
    },
  };
  const lineEdit = (file_path) => ({ file_path, old_string: "line 20", new_string: "twenty" });
  const LINE_EDITS = {
    claude: (path) => [
      { name: "Read", input: { file_path: path } },
      { name: "Edit", input: lineEdit(path) },
    ],
    codex: (path) => [patching(`*** Update File: ${path}\n@@\n-line 20\n+twenty`)],
    gemini: (path) => [{ name: "replace", input: { ...lineEdit(path), instruction: "Spell it out." } }],
  };

  test.for(Object.keys(AGENTS))(
    "on %s: approvals with diffs, a plan, a question, and the truth after a restart",
    async (agent) => {
      const { cwd, start, sent } = await workshop();
      const args = ["--agent", agent, "--allow", "approve"];
      let { ui, page } = await start(args, { colorScheme: "dark", viewport: { width: 390, height: 800 } });
      const approval = page.getByRole("region", { name: "Approval" });
      await say(page, `Edit. ${script({ tools: LINE_EDITS[agent](join(cwd, "a.txt")) })}`);
      await approval.waitFor();
      const lines = await diffLines(approval);
      expect(lines).toEqual([
        " line 17",
        " line 18",
        " line 19",
        "-line 20",
        "+twenty",
        " line 21",
        " line 22",
        " line 23",
      ]);
      expect(await approval.innerText()).not.toContain("line 40");
      await picture(page, `approval-${agent}`);
      await button(page, "Deny").click();
      await endedTurn(page, 0);

      await say(page, overwriting(agent));
      await approval.getByText("Replaces the file").waitFor();
      expect(await diffLines(approval)).toEqual(["-old", "+new"]);
      await button(page, "Deny").click();
      await endedTurn(page, 1);

      const question = { call: "ask_question", input: { question: "Which bird?", options: ["Heron", "Stork"] } };
      await say(page, script({ steps: [question], tool: PLANS[agent] }));
      await button(page, "Stork").waitFor();
      await picture(page, `question-${agent}`);
      await button(page, "Stork").click();
      const planned = await endedTurn(page, 2);
      expect(sent().match(/Stork/g).length).toBeGreaterThan(sent().match(/Heron/g).length);
      const plan = planned.getByRole("list", { name: "Plan" });
      expect([await plan.getByLabel("Read").isChecked(), await plan.getByLabel("Fix").isChecked()]).toEqual([
        true,
        false,
      ]);
      expect(await planned.innerText()).not.toMatch(/Denied|Failed/);
      await picture(page, `plan-${agent}`);

      await say(page, script({ status: 400 }));
      await endedTurn(page, 3);
      const never = `never-on-${agent}`;
      await say(page, script({ steps: [{ run: `tail -f /dev/null; touch ${never}` }] }));
      // A call shows as running before its approval arrives, so only its process tells that it has started.
      const hasStarted = async () => {
        if (await approval.isVisible()) await button(page, "Approve").click({ timeout: 1000 });
        return processesWith(never).length > 0;
      };
      await expect.poll(hasStarted, PATIENCE).toBe(true);
      await page.getByText("Running").waitFor();
      await button(page, "Stop").click();
      await endedTurn(page, 4);

      await ui.stop();
      ({ page } = await start(args));
      await page.getByRole("navigation", { name: "Open conversations" }).getByText("Edit.").click();
      const lastBadge = async (index) => (await endedTurn(page, index)).locator("summary .badge").last().innerText();
      expect([await lastBadge(0), await lastBadge(4)]).toEqual(["Denied", "Stopped"]);
      expect(await (await endedTurn(page, 3)).getByRole("alert").innerText()).toContain("its provider refused");
      expect(await page.locator("body").innerText()).not.toContain("<<script");
    },
  );

  test("a patch of three files names each, and its deletion", async () => {
    const { start } = await workshop();
    const { page } = await start(["--agent", "codex", "--allow", "edit", "--permission", "edit"]);
    const patch = "*** Update File: a.txt\n@@\n-line 2\n+two\n*** Delete File: b.txt\n*** Add File: c.txt\n+c";
    await say(page, script({ tool: patching(patch) }));
    const call = (await endedTurn(page, 0)).locator("details");
    expect(await call.innerText()).toContain("a.txt, b.txt, c.txt");
    await call.locator("summary").click();
    await expect.poll(() => call.innerText(), PATIENCE).toMatch(/a.txt.*two.*b.txt\s+Deleted.*c.txt/s);
    await picture(page, "patch");
  });

  test("another agent goes on with the conversation, and copied code repeats a turn beside it", async () => {
    const { requests, start, sent } = await workshop();
    const { page } = await start(["--agent", "claude", "--timeout", "300"]);
    for (const [index, agent] of ["claude", "codex", "gemini", "claude"].entries()) {
      await picker(page, "Agent").selectOption(agent);
      await say(page, `Bird ${index}.`);
      expect(await (await endedTurn(page, index)).innerText()).toMatch(
        new RegExp(`${AGENTS[agent]}.*scripted.*pong`, "s"),
      );
      expect(sent().match(/Bird \d/g)).toEqual(Array.from({ length: index + 1 }, (_, at) => `Bird ${at}`));
    }

    async function codeOf(index) {
      await button(await endedTurn(page, index), "Copy as code").click();
      await page.locator("dialog pre").nth(1).waitFor();
      const code = await page.locator("dialog pre").allTextContents();
      await page.keyboard.press("Escape");
      return code;
    }
    const [line] = await codeOf(3);
    expect(line).toContain("--timeout 300");
    await execa("sh", ["-c", `reins() { node "$0" "$@"; }\n${line}`, CLI], { stdin: "ignore", cwd: scratch() });
    const repeated = ["Bird 0", "Bird 1", "Bird 2", "Bird 3"];
    expect([requests.at(-1).body.model, sent().match(/Bird \d/g)]).toEqual(["scripted", repeated]);
    await say(page, script({ status: 400 }));
    const [, program] = await codeOf(4);
    expect(sent().match(/Bird \d/g), "the chat's own conversation").toEqual(repeated);
    const { exitCode, stderr } = await execa("node", ["--input-type=module"], {
      input: program,
      cwd: ROOT,
      reject: false,
    });
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("its provider refused")]);
  });

  test("a comparison edits copies, checks them, and applies the best with one click", async () => {
    const sum = (body) => `export function sum(numbers) {\n${body}\n}\n`;
    const loop = (from) =>
      sum(
        `  let total = 0;\n  for (let i = ${from}; i < numbers.length; i++)\n    total += numbers[i];\n  return total;`,
      );
    const test = 'import { sum } from "./sum.mjs";\nif (sum([1, 2]) !== 3) throw new Error("sum([1, 2]) is not 3");\n';
    const fix = (text, said) => ({ steps: [{ write: "sum.mjs", text }], text: said });
    const { start, read, requests } = await workshop(
      { "sum.mjs": loop(1), "test.mjs": test },
      {
        claude: fix(loop(0), "The loop skipped the first number."),
        codex: {
          tool: patching(
            `*** Add File: sum.mjs\n${sum("  return numbers.reduce((a, b) => a + b, 0);").trimEnd().replace(/^/gm, "+")}`,
          ),
          text: "It now adds with `reduce`.",
        },
        gemini: fix(loop(2), "I moved the start of the loop."),
      },
    );
    const flags = ["--allow", "edit", "--check", "node test.mjs", "--check-attempts", "1"];
    const { page } = await start(flags, { viewport: { width: 1560, height: 1130 } });
    await button(page, "Compare").click();
    await button(page, "Add agent").click();
    for (const [index, agent] of Object.keys(AGENTS).entries())
      await picker(page, "Agent").nth(index).selectOption(agent);
    await picker(page, "Posture").selectOption("edit");
    await say(page, "sum([1, 2]) gives 2. Fix it.");
    const [best, longer, wrong] = await Promise.all([0, 1, 2].map((index) => endedTurn(page, index)));
    await best.getByText("Best").waitFor();
    for (const lane of [best, longer, wrong]) await changesOf(lane).waitFor();
    const verdicts = await page.locator("summary", { hasText: "Check" }).locator(".badge").allInnerTexts();
    expect([verdicts, read("sum.mjs")]).toEqual([["Passed", "Passed", "Failed"], loop(1)]);
    expect(await page.getByRole("meter", { name: "Time" }).count()).toBe(2);
    await picture(page, "compare");

    await review(best, "Apply", "In your folder");
    await changesOf(longer).getByText("Discarded").waitFor();
    await button(longer, "Apply").click();
    await longer.getByText("Undo them first").waitFor();
    expect(read("sum.mjs")).toBe(loop(0));
    const asked = requests.length;
    await button(page, "Run again").click();
    await expect.poll(() => requests.length, PATIENCE).toBeGreaterThan(asked);
  });
});
