import { expect, test } from "vitest";
import { acmeReins, cli, runFake } from "../support/fake-vendor.js";
import { scratch } from "../support/index.js";

test("masking leaves ordinary words and variable names alone", async () => {
  const home = scratch({ "s.json": { env_key: "OPENAI_API_KEY" } });
  const options = {
    env: { DB: "postgres://me:postgres@db" },
    override: { home: { default: home, settings: "s.json" } },
  };
  const { text } = await runFake(`await say(text("postgres OPENAI_API_KEY " + process.env.DB), END)`, options);
  expect(text).toBe("postgres OPENAI_API_KEY postgres://me[redacted]db");
});

test("an endpoint's password is never an argument", async () => {
  const reins = await acmeReins({ override: cli({ options: { baseUrl: { args: ["{baseUrl}"] } } }) });
  await expect(reins.dryRun({ baseUrl: "http://me:pw@127.0.0.1:9" })).rejects.toThrow("password");
});
