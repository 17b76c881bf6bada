// Sign-in failures, used-up plans and gauges: real vendor binaries, with made-up logins for a mock on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { checkout, lacksProgram, lacksVendor, scratch } from "../support/index.js";
import { button, endedTurn, launchBrowser, openPage, ownUi, picker, picture, say } from "./support.js";

const HOUR = 3600;
const inHours = (hours) => Math.round(Date.now() / 1000) + hours * HOUR;
const token = (claims) =>
  ["{}", JSON.stringify(claims), "made-up"].map((part) => Buffer.from(part).toString("base64url")).join(".");

const VENDORS = {
  claude: {
    name: "Claude Code",
    login: "claude auth login",
    home: (url) => ({
      ".claude/.credentials.json": {
        claudeAiOauth: {
          accessToken: "made-up",
          expiresAt: Date.now() + 1e9,
          scopes: ["user:inference"],
          subscriptionType: "max",
        },
      },
      ".claude/settings.json": { env: { ANTHROPIC_BASE_URL: url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" } },
    }),
    usedUp: () => [
      {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": inHours(3),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
      },
      { type: "error", error: { type: "rate_limit_error", message: "Rate limited" } },
    ],
  },
  codex: {
    name: "Codex",
    login: "codex login",
    home(url) {
      const id = token({
        exp: inHours(99),
        "https://api.openai.com/auth": { chatgpt_plan_type: "pro", chatgpt_account_id: "a" },
      });
      return {
        ".config/reins/config.json": { defaults: { env: { CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${url}/oauth/token` } } },
        ".codex/auth.json": {
          tokens: { id_token: id, access_token: id, refresh_token: "made-up", account_id: "a" },
          last_refresh: new Date().toISOString(),
        },
        ".codex/config.toml": `model_provider = "mock"\nchatgpt_base_url = "${url}"\n[model_providers.mock]\nname = "Mock"\nbase_url = "${url}/v1"\nrequires_openai_auth = true\n`,
      };
    },
    usedUp: () => [
      {
        "x-codex-primary-used-percent": 100,
        "x-codex-primary-window-minutes": 300,
        "x-codex-primary-reset-at": inHours(3),
      },
      { error: { type: "usage_limit_reached", plan_type: "pro", resets_at: inHours(3) } },
    ],
  },
};

const planUsage = () => ({
  plan_type: "pro",
  rate_limit: {
    allowed: true,
    limit_reached: false,
    primary_window: {
      used_percent: 99,
      limit_window_seconds: 168 * HOUR,
      reset_after_seconds: 35 * HOUR,
      reset_at: inHours(35),
    },
  },
});

describe.skipIf(lacksProgram("chromium") || lacksVendor("claude") || lacksVendor("codex"))("on a made-up login", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  async function signedIn(agent) {
    const provider = { status: 429 };
    const server = createServer(({ url, method }, response) => {
      const refusal =
        provider.status === 429
          ? VENDORS[agent].usedUp()
          : [{}, { error: { type: "authentication_error", message: "Invalid token" } }];
      const isRefused = method === "POST" && /messages|responses|oauth/.test(url);
      const [status, headers, body] = isRefused
        ? [provider.status, ...refusal]
        : url.endsWith("/usage")
          ? [200, {}, planUsage()]
          : [404, {}, {}];
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const HOME = scratch(VENDORS[agent].home(`http://127.0.0.1:${server.address().port}`));
    const ui = await ownUi(["--port", "0", "--agent", agent], { cwd: checkout(), env: { HOME } });
    return { provider, page: await openPage(browser, ui.link) };
  }

  test.for(Object.keys(VENDORS))("%s tells when a used-up plan starts anew, and how to sign in", async (agent) => {
    const { provider, page } = await signedIn(agent);
    await say(page, "Hello");
    const limited = await (await endedTurn(page, 0)).innerText();
    expect(limited).toMatch(/reached a usage limit.*Try again later.*It takes requests again in 3 hours/s);
    expect(limited).not.toMatch(/[{}]|retrying|trying again/i);
    provider.status = 401;
    await button(page, "Send again").click();
    expect(await (await endedTurn(page, 1)).getByRole("alert").innerText()).toContain(VENDORS[agent].login);
    await picture(page, `login-${agent}`);
  });

  test("gauges name their agent, and follow the agents on show", async () => {
    const { page } = await signedIn("codex");
    const gauges = page.getByRole("region", { name: "Plan limits of Codex" });
    expect(await gauges.innerText()).toMatch(/pro.*7 days\s+99% used\s+Resets in 35 hours/s);
    await button(page, "Compare").click();
    for (const index of [0, 1]) await picker(page, "Agent").nth(index).selectOption("claude");
    await gauges.waitFor({ state: "detached" });
    await picker(page, "Agent").nth(1).selectOption("codex");
    await gauges.waitFor();
  });
});
