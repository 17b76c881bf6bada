// What the `reins` command needs beyond the library: trust, users' files and its own place among processes.
// Load it with `import()`, since it brings the YAML parser.

export { readLevel, untrustedIn } from "./config/load.ts";
export { projectFiles } from "./config/locations.ts";
export { recordTrust, trustedContent, trustRecord } from "./config/trust.ts";
export { variableOfAncestors } from "./process/tree.ts";
export type { Document } from "./spec/document.ts";
export { readDocument } from "./spec/yaml.ts";
export { modelListPath } from "./vendor/models.ts";
