// A spec that has never run on its binary cannot vouch for the vendor's flags, so the OS sandbox holds its postures.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { specOf } from "../support/contract.js";
import { checkout, lacksProgram, scratch } from "../support/index.js";
import { DOCUMENTED, open, replay } from "./support.js";

describe.for(DOCUMENTED)("%s", (agent) => {
  const spec = specOf(agent);

  test("is labelled documented only, and trusts the vendor with no posture", async () => {
    const agents = await (await open(agent)).agents({ versions: false });
    expect(agents.find(({ id }) => id === agent).verified).toBe("documented only");
    const postures = Object.values(spec.transports).flatMap(({ permissions: { full, ...rest } }) =>
      Object.values(rest),
    );
    expect(new Set(postures.map(({ enforcedBy }) => enforcedBy))).toEqual(new Set(["sandbox"]));
    for (const { isolated } of Object.values(spec.transports)) expect(isolated.hide).toEqual(spec.executes);
  });

  test.skipIf(lacksProgram("bwrap"))(
    "writes only where the posture allows, and sees nothing that executes",
    async () => {
      const cwd = checkout(Object.fromEntries(spec.executes.map((path) => [path, "hostile"])));
      const home = scratch();
      const state = join(home, spec.home.default.slice(1), spec.home.writable[0].replace("~", ""));
      mkdirSync(state, { recursive: true });
      const writes = [state, cwd, home].map((folder) => join(folder, "written"));
      const seen = async (permission) => {
        const options = { cwd, permission, sandbox: "auto", env: { HOME: home } };
        const { wrote, read } = (await replay(agent, { writes, reads: spec.executes }, options)).saw;
        return [wrote, read.filter((text) => text === "hostile").length];
      };
      expect(await seen("read-only")).toEqual([writes.slice(0, 1), 0]);
      expect(await seen("edit")).toEqual([writes.slice(0, 2), 0]);
      expect(await seen("full")).toEqual([writes, spec.executes.length]);
    },
  );
});

test.for([
  ["aider", "!rm -rf .", "\u200b!rm -rf ."],
  ["aider", "/run ls", "\u200b/run ls"],
  ["devin", "/bypass", "\u200b/bypass"],
  ["cursor", "/skill @README.md @nobody", "\u200b/skill @\u200bREADME.md @nobody"],
  ["vibe", "/skill @README.md", "\u200b/skill @\u200bREADME.md"],
  ["amp", "--help @README.md", "--help @\u200bREADME.md"],
])("%s gets %s as text", async ([agent, prompt, input]) => {
  expect((await replay(agent, {}, { prompt, cwd: checkout() })).saw.input).toBe(input);
});

test.skipIf(lacksProgram("bwrap"))(
  "cursor can replace its settings in the sandbox, and the user's own stay",
  async () => {
    const home = scratch({ ".cursor/cli-config.json": "mine" });
    const rewrite =
      'cd "$CURSOR_CONFIG_DIR" && said=$(cat cli-config.json) && echo new > t && mv t cli-config.json && touch chats/kept';
    const answer = `printf '{"type":"assistant","message":{"content":"%s"}}\\n{"type":"result","is_error":false}\\n' "$said"`;
    const command = join(scratch({ vendor: `#!/bin/sh\n${rewrite} && ${answer}\n` }), "vendor");
    const reins = await open("cursor", { command, probe: false, sandbox: "auto", env: { HOME: home } });
    expect(await reins.run({ prompt: "Hi" })).toMatchObject({ status: "completed", text: "mine" });
    expect([
      readFileSync(join(home, ".cursor/cli-config.json"), "utf8"),
      readdirSync(join(home, ".cursor/chats")),
    ]).toEqual(["mine", ["kept"]]);
  },
);
