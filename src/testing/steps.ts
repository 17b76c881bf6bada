import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { BRIDGE, BRIDGE_TOOLS } from "../events/bridge-calls.ts";
import { Registry } from "../spec/registry.ts";
import type { Verify } from "../spec/schema.gen.ts";
import { isPlainFile } from "../util/files.ts";
import { type Fields, isRecord } from "../util/objects.ts";
import { quoted } from "../util/shell-words.ts";
import { fillCall, type ScriptedToolCall, type ScriptStep, strings } from "./script.ts";

export interface OfferedTool {
  name: string;
  namespace?: string;
  schema: { properties?: Fields; required?: string[] };
}

/** The tools of a request, in any of the APIs. */
export function offeredIn(tools: unknown, namespace?: string): OfferedTool[] {
  return (Array.isArray(tools) ? tools : []).flatMap((tool): OfferedTool[] => {
    if (tool.functionDeclarations || tool.tools) return offeredIn(tool.functionDeclarations ?? tool.tools, tool.name);
    const { name, input_schema, parameters, parametersJsonSchema } = tool.function ?? tool;
    return name ? [{ name, namespace, schema: input_schema ?? parameters ?? parametersJsonSchema ?? {} }] : [];
  });
}

/** Vendors share tools' names and differ in their arguments. */
function fits({ name, input }: ScriptedToolCall, { name: offered, schema }: OfferedTool): boolean {
  const keys = isRecord(input) ? Object.keys(input) : [];
  return (
    name === offered &&
    (schema.required ?? []).every((key) => keys.includes(key)) &&
    keys.every((key) => key in (schema.properties ?? { [key]: 1 }))
  );
}

let builtIn: Verify[] | undefined;

function builtInCalls(): Verify[] {
  const registry = new Registry();
  return registry.ids.flatMap((id) => registry.get(id).spec.verify ?? []);
}

/** What one request lets the model do, by what the specs say of their vendors' tools. */
export class Toolset {
  /** Equal for the requests of runs that would make the same calls. */
  readonly key: string;
  readonly #offered: OfferedTool[];
  readonly #vendors: Verify[];
  readonly #folder: string | undefined;
  readonly #hasCommands: boolean;
  readonly #mcp: ScriptedToolCall | undefined;

  constructor(body: Fields, own: Verify[]) {
    builtIn ??= builtInCalls();
    const text = strings({ ...body, tools: [] }).join("\n");
    const folderBy = ({ folder }: Verify): string | undefined =>
      folder && [...text.matchAll(new RegExp(folder, "g"))].at(-1)?.[1];
    const vendor = [...own, ...builtIn].find(folderBy);
    this.#offered = offeredIn(body.tools);
    this.#vendors = [vendor ?? [], own, builtIn].flat();
    this.#folder = vendor && folderBy(vendor);
    this.#mcp = vendor?.mcp;
    const isOffered = this.#offered.some(
      ({ name }) => name.endsWith(BRIDGE_TOOLS.command) && name !== BRIDGE_TOOLS.command,
    );
    this.#hasCommands =
      isOffered ||
      this.#offered.some(({ name, namespace }) => namespace && name === BRIDGE_TOOLS.command) ||
      Boolean(this.#mcp && JSON.stringify(body).includes(BRIDGE));
    this.key = JSON.stringify([this.#folder, this.#offered.length > 1]);
  }

  /** The calls that make the step. None where no tool for it is offered. */
  callsFor(step: ScriptStep): ScriptedToolCall[] {
    if ("read" in step) return this.#call("read", { path: this.#pathOf(step.read) });
    if ("write" in step) return this.#write(this.#pathOf(step.write), step.text);
    if ("run" in step)
      return this.#hasCommands
        ? this.#callByName(BRIDGE_TOOLS.command, { command: step.run })
        : this.#call("shell", { command: step.run });
    return this.#callByName(step.call, step.input ?? {}, step.server);
  }

  #pathOf(path: string): string {
    return this.#folder ? resolve(this.#folder, path) : path;
  }

  #call(job: "read" | "write" | "overwrite" | "shell", values: Record<string, string>): ScriptedToolCall[] {
    const call = this.#vendors
      .map((vendor) => vendor[job])
      .find((each) => each && this.#offered.some((tool) => fits(each, tool)));
    if (!call) return [];
    // Where the tool is a shell, the path is one of its words.
    const isShell = job === "read" && call.name === this.#call("shell", {})[0]?.name;
    return [fillCall(call, isShell ? { path: quoted(values.path as string) } : values)];
  }

  #write(path: string, text: string): ScriptedToolCall[] {
    const writing = this.#call("write", { path, text });
    const inShell = this.#call("shell", {
      command: `mkdir -p ${quoted(dirname(path))} && printf %s ${quoted(text)} > ${quoted(path)}`,
    });
    if (writing[0]?.name === inShell[0]?.name) return inShell;
    if (writing.length === 0 || !this.#folder || !isPlainFile(path)) return writing;
    const vendor = this.#vendors[0];
    const replacing = vendor?.overwrite
      ? this.#call("overwrite", { path, text, old: readFileSync(path, "utf8") })
      : writing;
    // Most vendors refuse to replace a file that the model has not read.
    return [...this.#call("read", { path }), ...replacing];
  }

  /** Vendors put the server's name ahead of an MCP tool's, each in its own way. */
  #callByName(wanted: string, input: unknown, server: string = BRIDGE): ScriptedToolCall[] {
    const named = this.#offered.filter(
      ({ name }) => name.endsWith(wanted) && !/[A-Za-z\d]$/.test(name.slice(0, -wanted.length)),
    );
    const tool = named.find(({ name, namespace }) => `${namespace}${name}`.includes("reins")) ?? named[0];
    if (tool) return [{ name: tool.name, namespace: tool.namespace, input }];
    return this.#mcp && this.#offered.length > 1 ? [fillCall(this.#mcp, { server, tool: wanted, input })] : [];
  }
}
