// Amp cannot run on the scripted model. This is all that its binary shows without an account.
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { open } from "../documented/support.js";
import { lacksVendor } from "../support/index.js";

describe.skipIf(lacksVendor("amp"))("amp", () => {
  test("has the flags of its spec, and a missing login fails as auth", async () => {
    const reins = await open("amp", { sandbox: "auto", probe: true });
    const { error } = await reins.run({ prompt: "Hello", effort: "low", mcp: { a: { command: "/bin/true" } } });
    expect(error).toMatchObject({ kind: "auth", message: expect.stringContaining("`amp login`") });
  });

  test("a refused key fails as auth", async () => {
    const server = createServer((_, response) => response.writeHead(401).end("{}"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const env = { AMP_URL: `http://127.0.0.1:${server.address().port}` };
    const { error } = await (await open("amp")).run({ prompt: "Hello", apiKey: "sgamp_dummy", env });
    expect(error.kind).toBe("auth");
  });
});
