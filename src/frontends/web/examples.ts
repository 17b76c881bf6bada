// Ready-made scripts, so that `--scripted` shows what an agent does to someone who has never seen a script.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentSpec } from "../../index.ts";
import { fillCall, type Script, type ScriptedToolCall, script } from "../../testing/script.ts";
import { CallError } from "../server/errors.ts";
import type { Example } from "./protocol.ts";

// Never any file that happens to be there: it could hold secrets, and its name could end up in a command.
const PUBLIC_FILES = ["README.md", "readme.md", "README", "package.json", "LICENSE"];

const TOUR = `The call above was real: the agent ran its own tool. Only my words are scripted.

| Posture | The agent may |
|---|---|
| \`read-only\` | read, and change nothing |
| \`edit\` | also change files in this folder |

Choose **Copy as code** to run the same turn from a shell or a program.`;

const afterwards = (wish: string): string =>
  `I tried to ${wish}: see the call above. Nothing goes **past the posture** unless you approve it.`;

function stepsOf(example: Example, spec: AgentSpec, root: string): Script {
  function callOf(kind: "read" | "write" | "shell", values: Record<string, string>): ScriptedToolCall {
    const call = spec.verify?.[kind];
    if (!call)
      throw new CallError("invalid_params", `The spec of ${spec.name} has no verify.${kind} for this example.`);
    // File tools want the whole path. Inside a command the name alone is used, since the folder's would need quoting.
    const isOwnField = JSON.stringify(call.input).includes('"{path}"');
    const path = isOwnField ? join(root, values.path ?? "") : values.path;
    return fillCall(call, { ...values, path });
  }

  switch (example) {
    case "read":
      return {
        tool: callOf("read", { path: PUBLIC_FILES.find((name) => existsSync(join(root, name))) ?? "README.md" }),
        reasoning: "The file is in. A short answer will do, with a table to show that Markdown streams.",
        text: TOUR,
      };
    case "write": {
      const path = `reins-note-${randomBytes(3).toString("hex")}.txt`;
      return {
        tool: callOf("write", { path, text: "Hello from Reins. You can delete this file." }),
        text: afterwards("write a note"),
      };
    }
    case "shell":
      return { tool: callOf("shell", { command: "echo Hello from a shell" }), text: afterwards("run a command") };
    case "stream":
      return { text: "Sheep # jumps over fence #. ", repeat: 400, delayMs: 40 };
  }
}

/** What to add to a prompt. `next` keeps the model from giving this answer to every later prompt. */
export const exampleScript = (example: Example, spec: AgentSpec, root: string): string =>
  `\n${script({ delayMs: 12, ...stepsOf(example, spec, root), next: {} })}`;
