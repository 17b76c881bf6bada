// A user's program that makes one run and ends: `once.mjs CLIENT PROMPT`, with its options or launch in GIVEN.
const [client, prompt] = process.argv.slice(2);
const given = JSON.parse(process.env.GIVEN);

const CLIENTS = {
  async reins() {
    const { createReins } = await import("../../dist/index.js");
    const reins = await createReins();
    const { text } = await reins.run({ ...given, prompt });
    await reins.close();
    return text;
  },
  claude: async () => (await import("./claude-sdk.mjs")).claudeSdk(given).run(prompt),
  codex: async () => (await import("./codex-sdk.mjs")).codexSdk(given).run(prompt),
};

console.log(await CLIENTS[client]());
