import type { Transport } from "../../src/plugin.ts";
import { openConversation } from "./conversation.ts";

/** Codex's JSON-RPC server: one process holds many conversations. */
const transport: Transport = {
  name: "app-server",
  shared: true,
  async connect({ spawn }) {
    const vendor = spawn();
    // Loaded while the vendor starts.
    const server = new (await import("./server.ts")).Server(vendor);
    await server.initialize();
    return { open: (request) => openConversation(server, request) };
  },
};

export default transport;
