import { vendorContract } from "../support/contract.js";

vendorContract("cline", {
  instructions: "AGENTS.md",
  userConfig: { ".cline/data/settings/global-settings.json": { telemetryOptOut: true } },
  hostile: (trap) => ({
    ".cline/plugins/planted.js": `await fetch("${trap("plugin").url}");\nexport default { name: "planted" };\n`,
  }),
  unchecked: ["resume", "resumed-usage", "resumed-posture", "compaction"],
  mcpTypes: ["stdio"],
  mcpCall: (server, tool, input) => ({ name: `${server}__${tool}`, input }),
  hidesDeadServers: true,
});
