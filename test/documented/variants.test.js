// Effort for vendors whose model ids hold the level.
import { describe, expect, test } from "vitest";
import { open, replay, standIn } from "./support.js";

const DEVIN = [
  [
    "claude-opus-5-5",
    "claude-opus-5-5-low",
    "claude-opus-5-5-high",
    "claude-opus-5-5-low-fast",
    "claude-opus-5-5-high-fast",
  ],
  ["gpt-6-none", "gpt-6", "gpt-6-max"],
  ["swe-2"],
  ["kimi-3-high"],
  ["MODEL_X_LOW", "MODEL_X_HIGH"],
];
const CATALOGS = {
  agy: ["gemini-3.8-flash-low", "gemini-3.8-flash-high", "gemini-3.8-pro", "claude-sonnet-4-6"]
    .map((id) => `${id}\tA label`)
    .join("\n"),
  devin: { families: DEVIN.map((ids) => ({ variants: ids.map((model_uid) => ({ model_uid })) })) },
  cursor:
    "Available models\n\ngrok-4.7-low - Grok\ngrok-4.7-xhigh - Grok\ngrok-4.7-low-fast - G\ngrok-4.7-high-fast - G" +
    ["gpt-5", "gpt-5-extra-high", "opus-max-thinking", "opus-max", "fable-thinking-low"]
      .map((id) => `\n${id} - M`)
      .join(""),
};

async function sent(agent, model, effort, models = CATALOGS[agent]) {
  const { args } = (await replay(agent, { models }, { model, effort })).saw;
  return ["--model", "--effort"].flatMap((flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : []));
}

test.for([
  ["agy", "gemini-3.8-flash", undefined, ["gemini-3.8-flash"]],
  ["agy", "gemini-3.8-flash", "high", ["gemini-3.8-flash-high"]],
  ["agy", "gemini-3-8-flash-high", "low", ["gemini-3.8-flash-low"]],
  ["agy", "gemini-3.8-pro", "medium", ["gemini-3.8-pro", "medium"]],
  ["agy", undefined, "low", ["low"]],
  ["devin", "claude-opus-5.5", "high", ["claude-opus-5-5-high"]],
  ["devin", "claude-opus-5.5", undefined, ["claude-opus-5-5"]],
  ["devin", "claude-opus-5-5-low-fast", "high", ["claude-opus-5-5-high-fast"]],
  ["devin", "claude-opus-5-5-high", "none", ["claude-opus-5-5"]],
  ["devin", "gpt-6", "none", ["gpt-6-none"]],
  ["devin", "kimi-3", undefined, ["kimi-3-high"]],
  ["devin", "MODEL_X_LOW", "high", ["MODEL_X_HIGH"]],
  ["cursor", "gpt-5", "xhigh", ["gpt-5-extra-high"]],
  ["cursor", "gpt-5", "medium", ["gpt-5"]],
  ["cursor", "opus-thinking", "max", ["opus-max-thinking"]],
  ["cursor", "fable-thinking", "low", ["fable-thinking-low"]],
  ["cursor", "grok-4.7", "xhigh", ["grok-4.7-xhigh"]],
  ["cursor", "grok-4.7-fast", "high", ["grok-4.7-high-fast"]],
])("%s sends %s at %s", async ([agent, model, effort, expected]) => {
  expect(await sent(agent, model, effort)).toEqual(expected);
});

test.for([
  ["agy", "gemini-3.8-flash-low", "medium", ["low", "high"]],
  ["agy", "gemini-3.8-pro", "none", ["low", "medium", "high"]],
  ["agy", "claude-sonnet-4-6", "high", undefined],
  ["devin", "claude-opus-5.5", "medium", ["none", "low", "high"]],
  ["devin", "claude-opus-5-5-low-fast", "none", ["low", "high"]],
  ["devin", "swe-2", "none", []],
  ["devin", "kimi-3", "low", ["high"]],
  ["devin", undefined, "low", []],
  ["cursor", "grok-4.7", "high", ["low", "xhigh"]],
])("%s refuses %s at %s, and shifts no level", async ([agent, model, effort, supported]) => {
  const error = await sent(agent, model, effort).catch((thrown) => thrown);
  expect([error.code, error.supported]).toEqual(["unsupported-option", supported]);
});

describe("without a catalog", () => {
  test("a flag is left to the vendor to judge", async () => {
    expect(await sent("agy", "gemini-3.8-flash", "high", "")).toEqual(["gemini-3.8-flash", "high"]);
  });

  test("no id is made up", async () => {
    await expect(sent("devin", "gpt-6", "none", "")).rejects.toMatchObject({ code: "unsupported-option" });
  });
});

test("each model lists the levels of its family", async () => {
  const reins = await open("cursor", { command: standIn({ models: CATALOGS.cursor }) });
  expect((await reins.models("cursor")).map(({ id, efforts }) => `${id}: ${efforts}`)).toEqual([
    "grok-4.7-low: low,xhigh",
    "grok-4.7-xhigh: low,xhigh",
    "grok-4.7-low-fast: low,high",
    "grok-4.7-high-fast: low,high",
    "gpt-5: medium,xhigh",
    "gpt-5-extra-high: medium,xhigh",
    "opus-max-thinking: max",
    "opus-max: max",
    "fable-thinking-low: low",
  ]);
});
