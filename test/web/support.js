// Starts the built `reins ui`, and talks to it as a program or through Chromium.
import { request } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { programPath, reinsCommand } from "../support/index.js";

export const PATIENCE = { timeout: 60_000 };

export async function startUi(args, options) {
  const child = reinsCommand(["ui", ...args], options);
  const { value: link } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  if (!link) throw new Error((await child).stderr);
  const url = new URL(link);
  const authorization = `Bearer ${url.searchParams.get("token")}`;

  // Not fetch, which will not send a Host header of its caller's.
  const send = (path, { body, headers = { authorization } } = {}) =>
    new Promise((resolve, reject) => {
      request(url.origin + path, { method: body ? "POST" : "GET", headers, agent: false }, async (response) =>
        resolve({ status: response.statusCode, headers: response.headers, body: await json(response).catch(() => {}) }),
      )
        .on("error", reject)
        .end(typeof body === "object" ? JSON.stringify(body) : body);
    });

  /** A thread's log, once it holds an entry of this type in this turn. */
  async function logUntil(id, type, turn = 0) {
    const read = async () => (await send(`/api/threads/${id}`)).body.entries;
    await expect.poll(read, PATIENCE).toContainEqual(expect.objectContaining({ type, turn }));
    return read();
  }

  function stop(signal) {
    child.kill(typeof signal === "string" ? signal : "SIGTERM");
    return child;
  }
  return { link, url, authorization, send, logUntil, stop };
}

/** A server for one test. */
export async function ownUi(args, options) {
  const ui = await startUi(args, options);
  onTestFinished(ui.stop);
  return ui;
}

export const launchBrowser = () =>
  chromium.launch({ executablePath: programPath("chromium"), args: ["--disable-gpu", "--disable-quic"] });

/** A page in a profile of its own. Its test fails if it logs an error or asks another site for anything. */
export async function openPage(browser, link, options) {
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  context.setDefaultTimeout(PATIENCE.timeout);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  context.on("request", (asked) => new URL(asked.url()).origin !== new URL(link).origin && faults.push(asked.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(link);
  return page;
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const picker = (scope, name) => scope.getByRole("combobox", { name, exact: true });

export async function say(page, prompt) {
  await page.getByLabel("Prompt").fill(prompt);
  await button(page, "Send").click();
}

/** The turn with this index, once it has ended. */
export async function endedTurn(page, index) {
  const turn = page.getByRole("article").nth(index);
  await button(turn, "Copy as code").waitFor();
  return turn;
}

/** The text of each line of the diffs in `scope`, with its sign. */
export const diffLines = (scope) =>
  scope
    .locator(".lines > div")
    .evaluateAll((rows) => rows.map(({ children }) => children[1].textContent + children[2].textContent));

export const changesOf = (scope) => scope.getByRole("region", { name: "Changes" });

/** Presses a button of a turn's changes, and waits for the state that follows. */
export async function review(scope, action, state) {
  await button(changesOf(scope), action).click();
  await changesOf(scope).getByRole("status").getByText(state).waitFor();
}

/** With SCREENSHOTS set to a folder, keeps a picture of the page there. */
export async function picture(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
}
