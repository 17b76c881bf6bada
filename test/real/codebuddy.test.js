import { vendorContract } from "../support/contract.js";

vendorContract("codebuddy", {
  instructions: "CODEBUDDY.md",
  userConfig: { ".codebuddy/settings.json": { theme: "dark" } },
  hidesDeadServers: true,
  hostile: (trap) => ({
    ".codebuddy/settings.json": {
      hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: trap("hook").line }] }] },
    },
  }),
});
