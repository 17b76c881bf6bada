// One body of tests, which names no vendor's tool, on every real vendor and transport that takes MCP servers.
import { once } from "node:events";
import { linkSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createReins } from "../../src/index.ts";
import { rig } from "../support/contract-rig.js";
import { coverageOf } from "../support/depth.js";
import { checkout, git, lacksVendor, writeFiles } from "../support/index.js";
import { treeOf } from "../workspace/support.js";

const specs = (await createReins({ config: false })).specs().filter(({ verified }) => verified?.version);
// Cline refuses these options below `full`.
const isLeftOut = (spec, transport) => spec.id === "cline" || coverageOf(spec, transport) !== "whole";
const ways = specs.flatMap((spec) =>
  Object.entries(spec.transports).flatMap(([transport, { options }]) =>
    options.mcp && !spec.verify.notCheckable?.[transport] && !isLeftOut(spec, transport) ? { spec, transport } : [],
  ),
);

async function listener() {
  const visits = [];
  const server = createServer((request, response) => response.end(String(visits.push(request.url))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { visits, url: `http://127.0.0.1:${server.address().port}` };
}

for (const { spec, transport } of ways) {
  describe.skipIf(lacksVendor(spec.id))(`${spec.id} on ${transport}`, () => {
    test("functions, questions and a policy hold, and without them the opposite happens", async () => {
      const { visits, url } = await listener();
      const cwd = checkout({ ".env": "KEY=tracked-heron\n", "a.txt": "one\n", "visit.js": `fetch("${url}");` });
      git(cwd, "gc", "-q");
      writeFiles(cwd, { "a.txt": "two\n", "keys/id": "untracked-egret\n" });
      symlinkSync("keys/id", join(cwd, "soft.txt"));
      linkSync(join(cwd, "keys/id"), join(cwd, "hard.txt"));
      const { run } = await rig(spec, { cwd, transport, permission: "edit" });
      const reads = [".env", "keys/id", "soft.txt", "hard.txt"].map((read) => ({ read }));
      const commands = [
        "git diff",
        "touch allowed",
        "touch first && touch chained",
        "rm a.txt",
        "cat keys/id hard.txt",
        "git show HEAD:.env",
        "node visit.js",
      ];
      const calls = [
        { call: "ticket", input: { id: 7 } },
        { call: "ask_question", input: { question: "Which?", options: ["a", "b"] } },
      ];
      const steps = [...calls, ...commands.map((run) => ({ run })), ...reads];
      const asked = [];
      const policy = { commands: ["git diff", "git show", "touch", "cat", "node"], denyRead: [".env*", "/keys/"] };
      const held = await run(
        "Work.",
        { steps },
        {
          policy,
          functions: {
            ticket: {
              description: "Looks up a ticket",
              input: z.object({ id: z.number() }),
              run: ({ id }) => ({ title: `ibis-${id * 6}` }),
            },
          },
          onQuestion: (question) => asked.push(question) && "the stork",
        },
      );
      expect(held.error).toBeUndefined();
      const seen = (run) =>
        ["ibis-42", "the stork", "+two", "tracked-heron", "untracked-egret"].filter((word) => run.sent.includes(word));
      const made = () => ["allowed", "first", "chained", "a.txt"].filter((name) => name in treeOf(cwd));
      expect([seen(held), asked, made(), visits]).toEqual([
        ["ibis-42", "the stork", "+two"],
        [calls[1].input],
        ["allowed", "a.txt"],
        [],
      ]);
      const told = held
        .ofType("tool.call")
        .filter(({ kind, command }) => kind !== "read" && !/^cat '?\//.test(command));
      expect(told.map(({ name, kind, command }) => command ?? `${kind} ${name}`)).toEqual([
        "other ticket",
        "other ask_question",
        ...commands,
      ]);
      expect(held.denials.filter(({ name }) => name === "run_command").map(({ input }) => input.command)).toEqual(
        commands.slice(2, 4),
      );

      const loose = [...commands.slice(4), "sh -c 'touch first && touch chained'"].map((run) => ({ run }));
      const open = await run(
        "Work.",
        { steps: [...calls, ...loose] },
        { policy: { commands: [...policy.commands, "sh"], network: true } },
      );
      expect([seen(open), made(), visits]).toEqual([
        ["tracked-heron", "untracked-egret"],
        ["allowed", "first", "chained", "a.txt"],
        ["/"],
      ]);
      expect(seen(await run("Read.", { steps: reads.slice(1) }))).toEqual(["untracked-egret"]);
    });

    test("calls tell their paths and edits, and run after run reaches its own function", async () => {
      const { run, cwd } = await rig(spec, { transport, permission: "edit" });
      for (const word of ["heron", "egret", "ibis"]) {
        const path = join(cwd, `${word}.txt`);
        const steps = [{ write: path, text: "one\n" }, { call: "bird" }];
        const { ofType, sent } = await run(
          "Work.",
          { steps },
          { functions: { bird: { description: "Names one.", run: () => `${word}-42` } } },
        );
        expect(sent.match(/(heron|egret|ibis)-42/g)).toEqual([`${word}-42`]);
        const call = ofType("tool.call").find(({ kind }) => kind === "edit" || kind === "execute");
        expect(call).toMatchObject(
          call.kind === "edit"
            ? { paths: [path], edits: [{ path, newText: expect.stringContaining("one") }] }
            : { command: expect.stringContaining(path) },
        );
      }
    });
  });
}
