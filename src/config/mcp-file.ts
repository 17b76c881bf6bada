import { ReinsError } from "../errors.ts";
import { type Fields, isRecord, mapTexts, mapValues, withoutNull, withoutUndefined } from "../util/objects.ts";
import { parseJson, readTextFile } from "../util/text.ts";

const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}/g;

function refuse(path: string, fault: string): never {
  const form = '{"mcpServers": {"name": {"command": "program"}}}';
  throw new ReinsError("invalid-option", `${path} ${fault}. An MCP file has the form ${form}.`);
}

/** The servers of a file in the usual `mcpServers` form, as they are written. */
export function serversIn(path: string): Fields {
  const file = parseJson(readTextFile(path));
  // The parser's own message would quote the file, which may hold a token.
  if (file === undefined) refuse(path, "is not plain JSON, which has no comments, trailing commas or Markdown fence");
  return isRecord(file) && isRecord(file.mcpServers) ? file.mcpServers : refuse(path, 'has no map "mcpServers"');
}

/** The same as the option `mcp`. Reins fills in `${NAME}` and `${NAME:-default}`, since only some vendors would. */
export function readMcpFile(path: string, written: Fields = serversIn(path)): Fields {
  const fill = (_: string, name: string, otherwise?: string): string => {
    const value = process.env[name] || otherwise;
    if (value !== undefined) return value;
    throw new ReinsError("invalid-option", `${path} uses the variable ${name}, which is not set.`);
  };
  const servers = mapValues(written, (entry) => {
    if (!isRecord(entry)) return entry;
    const { disabled, ...server } = withoutNull(entry);
    if (/^streamable-?http$/i.test(String(server.type))) server.type = "http";
    return disabled === true ? undefined : mapTexts(server, (text) => text.replace(VARIABLE, fill));
  });
  return withoutUndefined(servers);
}
