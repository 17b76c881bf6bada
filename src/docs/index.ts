import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import type { Reins } from "../api.ts";
import { messageOf, ReinsError } from "../errors.ts";
import { checkoutRoot, configDir, isInside, packageFile } from "../util/paths.ts";
import { referencePage } from "./reference.ts";
import { comparisonPage, type Origin, vendorPage } from "./vendors.ts";

const MARK = "<!-- Written by `reins docs` from the specs and schemas. Change those, not this page. -->";

function reference(title: string, file: string): string {
  return referencePage(title, file, JSON.parse(readFileSync(packageFile(file), "utf8")));
}

/** A file's name as it reads on any machine. */
function portable(source: string): string {
  if (!isAbsolute(source)) return source;
  if (isInside(configDir(), source)) return `~/.config/reins/${relative(configDir(), source)}`;
  const top = checkoutRoot(process.cwd());
  return isInside(top, source) ? relative(top, source) : basename(source);
}

/** The text of each generated page, by its path. */
export async function generatePages(reins: Reins): Promise<Record<string, string>> {
  const [specs, agents] = [reins.specs(), await reins.agents({ versions: false })];
  const originOf = (id: string): Origin => ({
    sources: (agents.find((agent) => agent.id === id)?.sources ?? []).map(portable),
    extraArgs: reins.config.agents?.[id]?.extraArgs,
  });
  const pages = [
    // No id starts with an upper-case letter, so no vendor's page takes this name.
    ["vendors/README.md", comparisonPage(specs)],
    ...specs.map((spec) => [`vendors/${spec.id}.md`, vendorPage(spec, originOf(spec.id))]),
    ["reference/spec.md", reference("Spec reference", "schema/agent.schema.json")],
    ["reference/config.md", reference("Config reference", "schema/config.schema.json")],
  ];
  return Object.fromEntries(pages.map(([path, text]) => [path, `${MARK}\n\n${text}\n`]));
}

/** The generated pages under `folder` that no spec has any more. */
function leftOver(pages: Record<string, string>, folder: string): string[] {
  const names = existsSync(join(folder, "vendors")) ? readdirSync(join(folder, "vendors")) : [];
  const others = names.filter((name) => name.endsWith(".md") && !pages[`vendors/${name}`]);
  return others
    .map((name) => join(folder, "vendors", name))
    .filter((path) => readFileSync(path, "utf8").startsWith(MARK));
}

/** The paths under `folder` that `writePages` would change. */
export function stalePages(pages: Record<string, string>, folder: string): string[] {
  const differs = (path: string, text: string): boolean =>
    !existsSync(path) || readFileSync(path, "utf8").replaceAll("\r\n", "\n") !== text;
  const stale = Object.entries(pages).flatMap(([name, text]) =>
    differs(join(folder, name), text) ? join(folder, name) : [],
  );
  return [...stale, ...leftOver(pages, folder)];
}

/** Writes the pages under `folder`, and returns their paths. Only a page that was generated is ever replaced. */
export function writePages(pages: Record<string, string>, folder: string): string[] {
  const files = Object.entries(pages).map(([name, text]) => ({ path: join(folder, name), text }));
  try {
    const foreign = files.find(({ path }) => existsSync(path) && !readFileSync(path, "utf8").includes(MARK));
    if (foreign) throw new Error(`${foreign.path} is not a generated page, and would be lost`);
    for (const { path, text } of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
    for (const path of leftOver(pages, folder)) rmSync(path);
  } catch (error) {
    throw new ReinsError("invalid-option", `${messageOf(error)}. Name another folder with --out.`);
  }
  return files.map(({ path }) => path);
}
