// Ready-made scripts, so that `--scripted` shows what an agent does to someone who has never seen a script.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentSpec } from "../../index.ts";
import { fillCall, type Script, script } from "../../testing/script.ts";
import type { Example } from "./protocol.ts";

// Never any file that happens to be there: it could hold secrets.
const PUBLIC_FILES = ["README.md", "readme.md", "README", "package.json", "LICENSE"];

const TOUR = `The call above was real: the agent ran its own tool. Only my words are scripted.

| Posture | The agent may |
|---|---|
| \`read-only\` | read, and change nothing |
| \`edit\` | also change files in this folder |

Choose **Copy as code** to run the same turn from a shell or a program.`;

const afterwards = (wish: string): string =>
  `I tried to ${wish}. Nothing goes **past the posture** unless you approve it.`;

function stepsOf(example: Example, root: string, spec?: AgentSpec): Script {
  switch (example) {
    case "read":
      return {
        steps: [{ read: PUBLIC_FILES.find((name) => existsSync(join(root, name))) ?? "README.md" }],
        reasoning: "The file is in. A short answer will do, with a table to show that Markdown streams.",
        text: TOUR,
      };
    case "write": {
      const note = {
        path: `reins-note-${randomBytes(3).toString("hex")}.txt`,
        text: "Hello from Reins. You can delete this file.",
      };
      const call = spec?.verify?.write;
      // A step would go through the shell of a vendor that patches files there, and make no edit to approve.
      const isInShell = call && call.name === spec?.verify?.shell?.name;
      const writing = isInShell ? { tool: fillCall(call, note) } : { steps: [{ write: note.path, text: note.text }] };
      return { ...writing, text: afterwards("write a note") };
    }
    case "shell":
      return { steps: [{ run: "echo Hello from a shell" }], text: afterwards("run a command") };
    case "question":
      return {
        steps: [{ call: "ask_question", input: { question: "How shall I indent?", options: ["Tabs", "Spaces"] } }],
        text: "Thank you. A real model would go by your answer.",
      };
    case "stream":
      return { text: "Sheep # jumps over fence #. ", repeat: 400, delayMs: 40 };
  }
}

/** What to add to a prompt. `next` keeps the model from giving this answer to every later prompt. */
export const exampleScript = (example: Example, root: string, spec?: AgentSpec): string =>
  `\n${script({ delayMs: 12, ...stepsOf(example, root, spec), next: {} })}`;
