/**
 * For testing code that uses Reins: real vendor CLIs on a scripted model, or a fake agent with no binary at all.
 * @module testing
 */
export { type FakeAgent, type FakeAgentOptions, type FakeCall, type FakeReply, fakeAgent } from "./fake-agent.ts";
export { type Script, type ScriptedToolCall, type ScriptStep, script } from "./script.ts";
export { type Scripted, scripted } from "./scripted.ts";
export { type ModelRequest, type ScriptedModel, type ScriptedModelOptions, startModel } from "./scripted-model.ts";
