// No stream tells of a compaction's summary or a dead MCP server, nor ACP of requests and retries. This plugin does.
const isNews = ({ part, status, info, error }) =>
  /^step-/.test(part?.type) || status?.type === "retry" || info?.summary === true || error;
const tell = (said) => {
  const message = { jsonrpc: "2.0", method: "_reins/event", params: { sessionId: said.sessionID }, ...said };
  process.stdout.write(`${JSON.stringify(message)}\n`);
};
export default async ({ client }) => ({
  event: async ({ event }) => isNews(event.properties) && tell(event.properties),
  "chat.message": async ({ sessionID }) =>
    process.env.REINS_TELL_MCP && tell({ sessionID, servers: (await client.mcp.status()).data }),
});
