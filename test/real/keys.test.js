// `apiKey` without `baseUrl`: the key goes to the provider that the user's own settings have for the model.
import { expect, test } from "vitest";
import { specOf } from "../support/contract.js";
import { rig } from "../support/contract-rig.js";
import { lacksVendor, scratch, writeFiles } from "../support/index.js";

const SETUPS = {
  qwen: (url) => ({
    model: "theirs",
    files: {
      ".qwen/settings.json": {
        modelProviders: { openai: [{ id: "theirs", baseUrl: url, envKey: "DASHSCOPE_KEY" }] },
        security: { auth: { selectedType: "openai" } },
      },
    },
  }),
  opencode: (baseURL) => ({
    model: "gateway/theirs",
    files: {
      ".config/opencode/opencode.json": {
        provider: {
          gateway: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL, apiKey: "their-own-key" },
            models: { theirs: {} },
          },
        },
      },
    },
  }),
};

test.for(Object.keys(SETUPS))("on %s, apiKey takes the place of the user's own key", async (id, { skip }) => {
  skip(lacksVendor(id));
  const HOME = scratch();
  const env = { HOME, DASHSCOPE_KEY: "their-own-key", OPENCODE_DISABLE_MODELS_FETCH: "1" };
  const { run, model } = await rig(specOf(id), { baseUrl: undefined, apiKey: undefined, home: "inherit", env });
  const { files, model: named } = SETUPS[id](`${model.url}/v1`);
  writeFiles(HOME, files);
  const keyOf = async (apiKey) => {
    const { error } = await run("Hello.", {}, { model: named, apiKey });
    return error?.message ?? model.requests.at(-1).headers.authorization;
  };
  expect([await keyOf("the-given-key"), await keyOf(undefined)]).toEqual([
    "Bearer the-given-key",
    "Bearer their-own-key",
  ]);
});
