// What the caller gives, and what the model answers, arrive unaltered.
import { join } from "node:path";
import { expect, test } from "vitest";
import { secretsIn } from "../../src/events/secrets.ts";
import { shimTarget } from "../../src/util/programs.ts";
import { png } from "../support/contract-rig.js";
import { acmeReins, runFake } from "../support/fake-vendor.js";
import { scratch } from "../support/index.js";

test("only what is a secret is masked", () => {
  const ordinary = {
    ...{
      SORT_KEY: "created_at",
      ISSUE_KEY: "PROJ-12345",
      S3_KEY: "reports/2027/q1.csv",
      CACHE_KEY: "9f8e7d6c5b4a3210",
    },
    ...{
      SSH_KEY: "/home/ci/.ssh/id_ed25519",
      EXPOSE_HEADERS: "content-type",
      PAGE_TOKEN: "second_page",
      GROUP_KEY: "userId_v2",
    },
  };
  expect(secretsIn(ordinary)).toEqual([]);
  const secret = {
    STRIPE_KEY: "rk_live_4eC39HqLyjWD",
    MY_KEY: "sk-one-two-three",
    DB_PASSWORD: "correct_horse",
    API_KEY: "dummy-value",
  };
  expect(secretsIn(secret)).toEqual(Object.values(secret));
});

const takesImages = {
  transports: {
    cli: { options: { images: { also: [{ each: "images", args: ["{item.mediaType}", "{item.path}"] }] } } },
  },
};

test("an image's type comes from its bytes, and the vendor gets a file that is named for it", async () => {
  const body = `const [type, path] = process.argv.slice(-2); await say(text([type, path.split(".").at(-1), fs.statSync(path).size].join()), END)`;
  for (const image of [join(scratch({ "shot.jpg": png() }), "shot.jpg"), { data: png(), mediaType: "image/gif" }])
    expect((await runFake(body, { override: takesImages, images: [image] })).text).toBe(
      `image/png,png,${png().length}`,
    );
});

test.for([
  [() => join(scratch({ "shot.png": "<html>" }), "shot.png"), /is not a PNG, JPEG, GIF or WebP/],
  [() => ({ data: new Uint8Array(33 << 20), mediaType: "image/png" }), /limit of 32 MiB/],
])("what is no image, or too large, is refused (%#)", ([image, message]) =>
  expect(runFake(";", { override: takesImages, images: [image()] })).rejects.toThrow(message),
);

test.for([
  ["http://host", "http://host/v1"],
  ["http://host/api/v1/", "http://host/api/v1"],
  ["http://host/api/paas/v4", "http://host/api/paas/v4"],
  ["http://host/v1beta/openai/", "http://host/v1beta/openai"],
  ["http://v2.host/proxy", "http://v2.host/proxy/v1"],
])("the API under %s is at %s", async ([baseUrl, expected]) => {
  const reins = await acmeReins({
    override: { transports: { cli: { options: { baseUrl: { env: { URL: "{apiUrl}" } } } } } },
  });
  expect((await reins.dryRun({ baseUrl })).env.URL).toBe(expected);
});

test("an npm shim for Windows leads to its program", () => {
  const shim =
    '@ECHO off\r\nIF EXIST "%dp0%\\node.exe" (SET "_prog=%dp0%\\node.exe")\r\n"%_prog%"  "%dp0%\\node_modules\\acme\\bin\\acme.js" %*\r\n';
  const folder = scratch({ "acme.cmd": shim, "own.cmd": "@acme.exe %*", "node_modules/acme/bin/acme.js": "" });
  expect(["acme.cmd", "own.cmd"].map((name) => shimTarget(join(folder, name)))).toEqual([
    join(folder, "node_modules/acme/bin/acme.js"),
    undefined,
  ]);
});
