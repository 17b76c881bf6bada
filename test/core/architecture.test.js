import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/index.js";

/** A file may import from its own folder and from the lines above its own. */
const LAYERS = [
  "errors.ts",
  "types.ts",
  "transport.ts util",
  "api.ts rules",
  "spec",
  "answer plugin.ts events",
  "builtin-plugins.ts process",
  "vendor",
  "config launch",
  "sandbox",
  "connection workspace bridge",
  "conversation",
  "run",
  "reins.ts",
  "index.ts about.ts admin.ts admin-changes.ts",
  "testing",
  "verify docs",
  "frontends",
].map((line) => line.split(" "));

const sources = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => /\.tsx?$/.test(name) && !name.includes(".gen."))
    .map((name) => ({ path: join(folder, name), text: readFileSync(join(ROOT, folder, name), "utf8") }));

const allImportsOf = ({ path, text }) =>
  [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, name]) =>
    relative(ROOT, join(ROOT, dirname(path), name)),
  );

/** Generated files are data, and import nothing, so they belong to no layer. */
const importsOf = (file) => allImportsOf(file).filter((name) => !name.includes(".gen."));

function goesUp(from, to) {
  const [own, other] = [from, to].map((path) => path.split("/")[1]);
  const [ownLayer, otherLayer] = [own, other].map((part) => LAYERS.findIndex((layer) => layer.includes(part)));
  if (to.startsWith("plugins/")) return own !== "builtin-plugins.ts";
  return own !== other && (otherLayer < 0 || otherLayer >= ownLayer);
}

test("imports run one way", () => {
  expect(goesUp("src/launch/a.ts", "src/run/b.ts")).toBe(true);
  const upward = sources("src").flatMap((file) =>
    importsOf(file)
      .filter((to) => goesUp(file.path, to))
      .map((to) => `${file.path} → ${to}`),
  );
  expect(upward).toEqual([]);
});

test("a plugin imports only the plugin interface", () => {
  const outside = sources("plugins").flatMap((file) =>
    allImportsOf(file).filter((to) => !to.startsWith(`${file.path.split("/").slice(0, 2).join("/")}/`)),
  );
  expect([...new Set(outside)]).toEqual(["src/plugin.ts"]);
});

test("no vendor is named in src/, the list of plugins and help examples aside", () => {
  // "cursor" and "amp" are also ordinary words.
  const ids = readdirSync(join(ROOT, "specs"))
    .flatMap((file) => /(.*)\.yaml$/.exec(file)?.[1] ?? [])
    .filter((id) => id !== "cursor" && id !== "amp")
    // These begin ordinary words.
    .map((id) => (["pi", "kilo"].includes(id) ? `${id}(?![a-z])` : id));
  const vendor = new RegExp(`(?<![a-z])(${ids.join("|")})`, "i");
  expect(vendor.test("spec.id === 'codex'")).toBe(true);
  const naming = sources("src").flatMap(({ path, text }) =>
    text
      .split("\n")
      .filter((line) => vendor.test(line) && !/plugins\/|reins [a-z]+ /.test(line))
      .map((line) => `${path}: ${line}`),
  );
  expect(naming).toEqual([]);
});

test("a front end uses the public entry points, the command's own parts and plain utilities", () => {
  const isOpen = (path) =>
    /^src\/((index|about|api|types|errors|admin|admin-changes)\.ts|(frontends|util|testing)\/|(verify|docs)\/(index|doctor|report)\.ts)/.test(
      path,
    );
  expect(isOpen("src/config/load.ts")).toBe(false);
  const reaching = sources("src/frontends").flatMap((file) =>
    allImportsOf(file).flatMap((to) => (isOpen(to) ? [] : `${file.path} → ${to}`)),
  );
  expect(reaching).toEqual([]);
});

test("no two files import each other", () => {
  const imports = new Map([...sources("src"), ...sources("plugins")].map((file) => [file.path, importsOf(file)]));
  const pairs = [...imports].flatMap(([from, targets]) =>
    targets.flatMap((to) => (from < to && imports.get(to)?.includes(from) ? `${from} ↔ ${to}` : [])),
  );
  expect(pairs).toEqual([]);
});
