import type { Transport } from "../../src/plugin.ts";

/** The Agent Client Protocol. docs/acp.md describes what a spec can set. */
const transport: Transport = {
  name: "acp",
  shared: true,
  reportsUsage: true,
  async connect(host) {
    // Started first, so that the agent boots while the SDK loads.
    const vendor = host.spawn();
    const { connect } = await import("./connection.ts");
    return connect(host, vendor);
  },
};

export default transport;
