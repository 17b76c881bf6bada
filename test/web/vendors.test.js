// Chromium, the built command and the real vendor binaries, on the scripted model.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { script, startModel } from "../../src/testing/index.ts";
import { CLI, checkout, lacksProgram, lacksVendor, reinsCommand, scratch } from "../support/index.js";
import { button, endedTurn, launchBrowser, openPage, ownUi, PATIENCE, picker, review, say } from "./support.js";

const notesIn = (cwd) => readdirSync(cwd).filter((name) => name.startsWith("reins-note"));

describe.skipIf(lacksProgram("chromium") || lacksVendor("claude") || lacksVendor("codex"))("reins ui", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  async function demonstration(...args) {
    const cwd = join(checkout({ "my work/README.md": "The code word is heron.\n" }), "my work");
    const ui = await ownUi(["--port", "0", "--scripted", ...args], { cwd });
    return { cwd, ui, page: await openPage(browser, ui.link) };
  }

  test.each(["claude", "codex"])("chats with %s: a tool call, approvals, a reload and a stop", async (agent) => {
    const { cwd, page } = await demonstration("--agent", agent, "--allow", "approve");

    await button(page, "A tool call").click();
    const reading = await endedTurn(page, 0);
    expect(await reading.innerText()).toMatch(/Done.*Reasoning.*\d m?s · 240 tokens in \(40 cached\) · 14 out/s);
    expect(await reading.innerText()).not.toMatch(/heron|short answer|<<script/);
    expect(await reading.getByRole("columnheader").first().innerText()).toBe("Posture");
    for (const summary of await reading.locator("summary").all()) await summary.click();
    await reading.getByText("The code word is heron.").waitFor();
    await reading.getByText("A short answer will do").waitFor();

    await button(page, "An approval").click();
    await button(page, "Deny").click();
    const denied = await endedTurn(page, 1);
    await denied.locator("summary").click();
    await denied.getByText("Hello from Reins").waitFor();
    expect(await denied.locator("summary .badge").allInnerTexts()).toEqual(["Denied"]);
    expect(await denied.innerText()).not.toMatch(/onApproval|<<script/);
    await button(page, "An approval").click();
    await button(page, "Approve").waitFor();
    await page.reload();
    expect(await page.getByRole("region", { name: "Approval" }).innerText()).toContain("Hello from Reins");
    expect(notesIn(cwd)).toEqual([]);
    await button(page, "Approve").click();
    expect(await (await endedTurn(page, 2)).locator("summary .badge").allInnerTexts()).toEqual(["Approved"]);
    expect(readFileSync(join(cwd, notesIn(cwd)[0]), "utf8")).toContain("Hello from Reins");

    await button(page, "A long answer to stop").click();
    await page.getByText("Sheep 3 ").waitFor();
    await page.reload();
    const counted = (await page.getByText("Sheep 3 ").innerText()).match(/Sheep/g).length;
    await page.getByText(`Sheep ${counted + 2} `).waitFor();
    await button(page, "Stop").click();
    const stopped = await (await endedTurn(page, 3)).innerText();
    const numbers = [...stopped.matchAll(/Sheep (\d+) /g)].map((match) => Number(match[1]));
    expect(stopped).toContain("Stopped");
    expect(numbers).toEqual(numbers.map((_, index) => index + numbers[0]));
    expect(numbers[0]).toBeLessThan(2);

    await say(page, script({ text: "Still here." }));
    expect(await (await endedTurn(page, 4)).locator(".markdown").innerText()).toBe("Still here.");
  });

  test("without --allow, neither the button nor a request can approve, and a stop denies", async () => {
    const { cwd, ui, page } = await demonstration("--agent", "claude");
    await say(page, script({ tool: { name: "Bash", input: { command: "touch reins-note-\u202etxt.sh" } } }));
    expect(await button(page, "Approve").isDisabled()).toBe(true);
    expect(await page.getByRole("region", { name: "Approval" }).innerText()).toContain("reins-note-\\u{202e}txt.sh");
    const [{ id }] = (await ui.send("/api/threads")).body;
    const { key } = (await ui.logUntil(id, "approval")).find(({ type }) => type === "approval");
    expect((await ui.send(`/api/threads/${id}/answer`, { body: { key, approved: true } })).status).toBe(403);
    await button(page, "Stop").click();
    expect(await (await endedTurn(page, 0)).innerText()).toMatch(/Denied.*--allow approve.*Stopped/s);
    expect(notesIn(cwd)).toEqual([]);
  });

  test("compares read-only whatever is allowed or approved, and its copied command runs", async () => {
    const { cwd, page } = await demonstration("--allow", "full", "--agent", "claude", "--approve", "Write");
    await page.getByText("which may change files").waitFor();
    await button(page, "An approval").click();
    await endedTurn(page, 0);
    expect(notesIn(cwd), "the control").toHaveLength(1);
    await review(page, "Undo", "Undone");
    await button(page, "Compare").click();
    await picker(page, "Agent").nth(0).selectOption("claude");
    await picker(page, "Agent").nth(1).selectOption("codex");
    await button(page, "An approval").click();
    for (const [index, name] of ["Claude Code", "Codex"].entries()) {
      const lane = await endedTurn(page, index);
      expect(await lane.innerText()).toMatch(new RegExp(`${name}.*I tried to write a note`, "s"));
      const [time, tokens] = await lane.getByRole("meter").evaluateAll((meters) => meters.map(({ value }) => value));
      expect(time).toBeGreaterThan(0);
      // Claude Code is not offered a tool that writes, so it makes one request.
      expect(tokens).toBe([127, 254][index]);
    }
    expect(notesIn(cwd)).toEqual([]);

    await button(await endedTurn(page, 1), "Copy as code").click();
    await button(page, "Copy Command line").click();
    await button(page, "Copied").waitFor();
    const line = await page.evaluate(() => navigator.clipboard.readText());
    const { stdout } = await execa("sh", ["-c", `reins() { node "$0" "$@"; }\n${line}`, CLI], { stdin: "ignore" });
    expect(stdout).toContain("I tried to write a note");
    await page.keyboard.press("Escape");

    await button(page, "Add agent").click();
    await button(page, "Add agent").click();
    await expect.poll(() => picker(page, "Agent").count(), PATIENCE).toBe(4);
    expect(await button(page, "Add agent").count()).toBe(0);
  });

  test("opens a conversation from a vendor's history and goes on with it, also under another posture", async () => {
    const model = await startModel();
    onTestFinished(model.close);
    const args = ["--home", scratch(), "--base-url", model.url, "--api-key-env", "DUMMY_KEY"];
    const options = { cwd: checkout(), env: { DUMMY_KEY: "dummy" } };
    await reinsCommand(["run", "claude", ...args, "Remember the heron"], options);

    const page = await openPage(browser, (await ownUi(["--port", "0", "--agent", "claude", ...args], options)).link);
    await page.getByRole("navigation", { name: "History" }).getByText("Remember the heron").click();
    expect(await (await endedTurn(page, 0)).innerText()).toMatch(/Remember the heron.*pong/s);
    await say(page, "And the stork");
    await endedTurn(page, 1);
    expect(model.requests.at(-1).body.tools).not.toHaveLength(0);
    await picker(page, "Posture").selectOption("none");
    await picker(page, "Model").selectOption({ label: "Another…" });
    await page.getByPlaceholder("model id").fill("my-model");
    await page.keyboard.press("Enter");
    await say(page, "Which birds?");
    await endedTurn(page, 2);
    const { messages, tools = [], model: asked } = model.requests.at(-1).body;
    expect(JSON.stringify(messages)).toMatch(/heron.*stork.*Which birds/);
    expect({ tools, asked }).toEqual({ tools: [], asked: "my-model" });
  });
});
