import type { AgentSpec } from "../spec/schema.gen.ts";
import type { ErrorKind, RunError } from "../types.ts";
import { memoize } from "../util/objects.ts";
import { isoTime } from "../util/timing.ts";

/** An HTTP error status, but not a line number, a port, a count or part of an id. */
const STATUS_IN_TEXT =
  /(?:^|[\s("']|(?:status|code)\w*\W{1,3})(40[0-48]|413|42[29]|50[0234]|529)(?![\w-]|[.:/,]\w| ?(?:ms|tokens|bytes|characters))/i;

/** What each HTTP status means, then the narrower kinds for which providers send it too. */
const BY_STATUS: Record<number, ErrorKind[]> = {
  400: ["invalid-request", "billing", "context-length", "content-filter", "auth", "invalid-model", "session-not-found"],
  401: ["auth", "billing"],
  402: ["billing"],
  403: ["permission-denied", "billing", "rate-limit", "content-filter"],
  404: ["invalid-model", "session-not-found"],
  408: ["network"],
  413: ["context-length", "rate-limit"],
  429: ["rate-limit", "billing"],
  500: ["overloaded", "context-length"],
};

/** What the model APIs, the network and the system say, through any vendor. */
const PROSE: [ErrorKind, string][] = [
  [
    "unwritable",
    "ENOSPC|EDQUOT|EROFS|dis[kc] quota|no space left|disk is full|read-?only (file system|database)|E(ACCES|PERM)\\b.{0,40}open|\\bE[A-Z]{4,}: .{0,40}, mkd(ir|temp)|denied \\(os error 13",
  ],
  [
    "billing",
    "insufficient.(quota|balance|credits?|funds)|credit balance|out of (usage )?credits|credits? .{0,25}(depleted|exhausted)|payment required|billing.(error|hard.limit|not.active)|spend(ing)?.(limit|cap)|(subscription|plan) (has )?(expired|lapsed)" +
      // One provider words a rate limit so, and then points to its page on rate limits.
      "|check your plan and billing(?![^]*(rate.?limit|resource.exhausted))",
  ],
  ["content-filter", "content.?(filter|moderation|management policy)|safety (policy|settings|system)|usage polic"],
  ["context-length", "context.(length|window)|prompt is too long|maximum context|too many tokens|input token count"],
  ["output-limit", "max_output_tokens|truncated by max_tokens|output token maximum"],
  [
    "auth",
    "unauthori[sz]ed|authentication.(error|failed|required)|invalid.(x-)?api.key|incorrect api key|api key (is )?(not valid|invalid)|not logged in",
  ],
  ["rate-limit", "rate.?limit|too many requests|usage limit|quota|resource.exhausted"],
  ["overloaded", "overloaded|service unavailable|server.error"],
  [
    "session-not-found",
    "(unknown|no such) (session|conversation)|(session|conversation) (\\S+ )?(was )?(not found|does not exist)",
  ],
  ["invalid-model", "model.not.found|(unknown|invalid|unsupported) model|model .{0,80}(not found|does not exist)"],
  ["incomplete", "(without a|missing) finish.reason|stream ended|empty.(provider )?response|no response was returned"],
  [
    "network",
    "ECONN(REFUSED|RESET)|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)UNREACH|connection.?(refused|reset|error)|fetch failed|unable to connect|error sending request|socket (hang up|closed)",
  ],
  ["invalid-request", "invalid.request.error|bad request"],
];

type Pattern = readonly [ErrorKind, RegExp];
const compile = ([kind, match]: [ErrorKind, string]): Pattern => [kind, new RegExp(match, "im")];
let common: Pattern[] | undefined;
const ownPatterns = memoize(({ errors = [] }: Pick<AgentSpec, "errors">) =>
  errors.map(({ kind, match }) => compile([kind, match])),
);

function firstMatch(patterns: Pattern[], message: string, kinds?: ErrorKind[]): RunError | undefined {
  for (const [kind, pattern] of patterns) {
    const found = (!kinds || kinds.includes(kind)) && pattern.exec(message.slice(0, 16_384));
    if (!found) continue;
    const retryAt = isoTime(found.groups?.retryAt);
    return { kind, message, ...(retryAt && { retryAt }) };
  }
  return undefined;
}

/**
 * The error that a message tells of, if anything knows it. Prose differs by transport and release, so an HTTP `status`
 * decides, and prose only narrows it. A status that merely stands in the message comes after the spec's own patterns.
 */
export function classify(spec: Pick<AgentSpec, "errors">, message: string, status?: number): RunError | undefined {
  common ??= PROSE.map(compile);
  const own = ownPatterns(spec);
  const isTyped = status !== undefined && status >= 400 && status < 600;
  const said = isTyped ? undefined : firstMatch(own, message);
  if (said) return said;
  const code = isTyped ? status : Number(STATUS_IN_TEXT.exec(message.slice(0, 16_384))?.[1]);
  if (!code) return firstMatch(common, message);
  const kinds = (BY_STATUS[code] ?? BY_STATUS[code < 500 ? 400 : 500]) as ErrorKind[];
  return firstMatch([...own, ...common], message, kinds) ?? { kind: kinds[0] as ErrorKind, message };
}

/** An `auth` error in text that is no error record. Only the spec's own patterns count: an MCP server's 401 is not the vendor's. */
export function loginError(spec: AgentSpec, message: string): RunError | undefined {
  return firstMatch(ownPatterns(spec), message, ["auth"]);
}

/** In a log, a number is an HTTP status only on a line that speaks of one. */
export function classifyLogLine(spec: AgentSpec, line: string): RunError | undefined {
  const error = classify(
    spec,
    /^\d|err|fail|status|http|code/i.test(line) ? line : line.replace(/\b\d{3}\b(?=[ ,.]+[a-z])/g, ""),
  );
  return error && { ...error, message: line };
}
