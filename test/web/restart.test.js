// What the page does when its server or its user does something else, on a fake vendor.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MAX_OPEN } from "../../src/frontends/web/protocol.ts";
import { script } from "../../src/testing/script.ts";
import { acmeProject } from "../support/acme.js";
import { lacksProgram } from "../support/index.js";
import { button, endedTurn, launchBrowser, openPage, ownUi, PATIENCE, picker, say } from "./support.js";

describe.skipIf(lacksProgram("chromium"))("the page", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  async function serve(...args) {
    const project = acmeProject();
    const start = (port = "0") => ownUi(["--port", port, "--agent", "acme", ...args], project);
    const ui = await start();
    return { ui, start, page: await openPage(browser, ui.link) };
  }
  const list = (page, name) => page.getByRole("navigation", { name });

  test("tells of a server that ends in mid-turn, and finds its way to the next", async () => {
    const { ui, start, page } = await serve();
    await say(page, `Wait. ${script({ hang: true })}`);
    await list(page, "Open conversations").getByText("Wait.").waitFor();
    await ui.stop("SIGKILL");
    await page.getByText("The connection to Reins was lost").waitFor();
    expect(await page.locator("body").innerText()).toMatch(/^(?!.*Working).*Open\s+Wait.*Cannot reach Reins/s);

    const next = await start(ui.url.port);
    await page.getByText("Open the link that reins ui printed").waitFor();
    const other = await page.context().newPage();
    await other.goto(next.link);
    await page.getByText("The server ended during this turn").waitFor();

    await button(page, "Send again").click();
    await button(page, "Stop").waitFor();
    await other.goto(ui.link);
    await list(other, "Open conversations").waitFor();
    await button(page, "Stop").click();
    await (await endedTurn(page, 1)).getByText("Stopped").waitFor();
  });

  test("a second click on Send stops nothing, and the hint is true of the turn that runs", async () => {
    const { page } = await serve("--allow", "full", "--permission", "full");
    await page.getByLabel("Prompt").fill(script({ hang: true }));
    const { x, y, width, height } = await button(page, "Send").boundingBox();
    const click = () => page.mouse.click(x + width / 2, y + height / 2);
    await click();
    await button(page, "Stop").waitFor();
    await click();
    await picker(page, "Posture").selectOption("read-only");
    expect(await page.locator(".hint").innerText()).toMatch(/^In this turn, \w+.* can do anything that you can/);
    await picker(page, "Agent").press("ArrowDown");
    await page.reload();
    await button(page, "Stop").waitFor();
  });

  test("a draft and a refusal stay with their chat", async () => {
    const { ui, page } = await serve();
    await say(page, "First chat");
    await endedTurn(page, 0);
    await page.route("**/api/chat", (route) => route.continue({ postData: "{" }), { times: 1 });
    await say(page, "A draft");
    await page.getByRole("alert").waitFor();
    await button(page, "New conversation").click();
    await page.getByRole("heading", { name: /to work/ }).waitFor();
    expect([await page.getByLabel("Prompt").inputValue(), await page.getByRole("alert").count()]).toEqual(["", 0]);
    await list(page, "Open conversations").getByText("First chat").click();
    await expect.poll(() => page.getByLabel("Prompt").inputValue(), PATIENCE).toBe("A draft");

    for (let count = 1; count < MAX_OPEN; count++)
      await ui.send("/api/chat", { body: { prompt: "filler", settings: { agent: "no-such-agent" } } });
    await button(page, "New conversation").click();
    await say(page, "One too many");
    await list(page, "History").getByText("First chat").click();
    await page.getByRole("log").getByText("First chat").waitFor();
  });

  test("works without the catalog, and tells a queued column from a slow one", async () => {
    const { page } = await serve("--deny", "catalog", "--concurrency", "1");
    await button(page, "Compare").click();
    for (const index of [0, 1]) await picker(page, "Agent").nth(index).selectOption("acme");
    await say(page, script({ hang: true }));
    const [first, second] = ["A", "B"].map((column) => page.getByRole("article", { name: `${column}: ` }));
    await first.getByRole("meter", { name: "Time" }).waitFor();
    await second.getByText("waiting to start").waitFor();
    expect([await second.getByRole("meter").count(), await page.getByRole("alert").count()]).toEqual([0, 0]);
  });
});
