// A user's program on the library or the AI SDK. It reads its task from standard input.
import { json } from "node:stream/consumers";
import { answerOf, perform } from "./task.mjs";

const { through, task, options } = await json(process.stdin);

const clients = {
  async library() {
    const reins = await (await import("../../dist/index.js")).createReins(options);
    async function run(prompt) {
      const started = await (task.inSessions ? await reins.session() : reins).start({ prompt });
      if (task.events) await Array.fromAsync(started.events, () => {});
      return answerOf(await started.done());
    }
    const history = (sessionRef) => Array.fromAsync(reins.messages({ sessionRef }), () => {});
    return { ...reins, run, history };
  },
  async "ai-sdk"() {
    const [{ agentModel }, { generateText }] = await Promise.all([import("../../dist/ai-sdk.js"), import("ai")]);
    const model = agentModel(options);
    return { run: async (prompt) => (await generateText({ model, prompt })).text, close: () => model.close() };
  },
};

const client = await clients[through]();
console.log(JSON.stringify(await perform(client, task)));
await client.close();
