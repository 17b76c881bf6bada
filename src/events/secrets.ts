import { mapTexts } from "../util/objects.ts";
import { escapeRegex } from "../util/text.ts";

export const MASK = "[redacted]";
/** Anything shorter is a placeholder or a switch, and masking it would mangle ordinary text. */
const SHORTEST_SECRET = 8;

export function isSecretName(name: string): boolean {
  return /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|AUTHORIZATION|COOKIE|_PAT|AUTH_CONTENT|_HEADERS|TOKEN_BEDROCK)$/i.test(
    name,
  );
}

/** Names that end like a secret's and hold none. */
const ORDINARY_NAME =
  /(?:^|[_.-])(?:SORT|CACHE|PARTITION|PRIMARY|FOREIGN|RANGE|ROUTING|IDEMPOTENCY|OBJECT|PUBLIC|ISSUE|PROJECT|PAGE|NEXT|MAX|STOP|[BE]OS)_?(?:KEY|TOKEN)$/i;
/** Names that hold a secret, whatever it looks like. */
const SECRET_NAME =
  /((API|ACCESS|SECRET|PRIVATE|AUTH|LICENSE|SIGNING|ENCRYPTION|MASTER|ENDPOINT)[_-]?KEY|TOKEN|SECRET|PASS\w+|AUTHORIZATION|_PAT|_BEDROCK)$/i;

/** Words and short numbers, as in `created_at`, `userId` or `reports/2027/q1.csv`. */
function readsAsWords(value: string): boolean {
  const isWord = (part: string): boolean =>
    part.length <= 24 && /^([A-Z]?[a-z]{0,15}([A-Z][a-z]{1,15})*\d{0,3}|[A-Z]{1,12}|\d{1,8})$/.test(part);
  return !/^sk-|secret|passw|token|key/i.test(value) && value.split(/[\s_.,:/-]+/).every(isWord);
}

/** The values, at any depth, that are secret by their names, and the passwords in URLs. */
export function secretsIn(value: unknown, name = ""): string[] {
  if (typeof value === "object" && value) return Object.entries(value).flatMap(([key, inner]) => secretsIn(inner, key));
  if (typeof value !== "string") return [];
  const password = /^\w+:\/\/[^/:@]*:([^/@]+)@/.exec(value)?.[1];
  // A plain word, such as a local database's password, is masked only in its setting: elsewhere it is just a word.
  const isWord = (text: string): boolean => /^[a-z]{1,15}$/i.test(text);
  if (password) return [isWord(password) ? `:${password}@` : password];
  if (!isSecretName(name) || ORDINARY_NAME.test(name)) return [];
  // Settings such as `env_key` hold the name of a variable, and `SSH_KEY` the path of a file.
  if (
    /^[A-Z]+(_[A-Z\d]+)+$/.test(value) ||
    (/^(~|\.{0,2})(\/[\w.-]{1,24}){2,}$/.test(value) && !/[A-Z].*[A-Z].*[A-Z]/.test(value))
  )
    return [];
  if (!SECRET_NAME.test(name) && readsAsWords(value)) return [];
  return [isWord(value) ? `${name}=${value}` : value.replace(/^(Bearer|Basic) /i, "")];
}

export class Redactor {
  readonly secrets: string[];
  readonly #isEscapable: boolean;
  readonly #pattern: RegExp | undefined;

  constructor(secrets: string[]) {
    const spellings = secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
    this.secrets = [...new Set(spellings)]
      .filter(({ length }) => length >= SHORTEST_SECRET)
      .sort((a, b) => b.length - a.length);
    this.#isEscapable = this.secrets.some((secret) => /[^\w.-]/.test(secret));
    if (this.secrets.length > 0) this.#pattern = new RegExp(this.secrets.map(escapeRegex).join("|"), "g");
  }

  /** Whether a line of JSON may hold a secret. An encoder may escape any character but a letter, digit or dash. */
  mayHoldSecret(line: string): boolean {
    return (
      this.#pattern !== undefined && (line.search(this.#pattern) >= 0 || (this.#isEscapable && /\\[u/]/.test(line)))
    );
  }

  redact<T>(value: T): T {
    const pattern = this.#pattern;
    return pattern ? mapTexts(value, (text) => text.replace(pattern, MASK)) : value;
  }

  /** For text that arrives in pieces: holds back an ending that may be the start of a secret. No piece flushes it. */
  stream(): (piece?: string) => string {
    let held = "";
    return (piece) => {
      if (!this.#pattern) return piece ?? "";
      const text = this.redact(held + (piece ?? ""));
      let cut = text.length;
      for (const secret of piece === undefined ? [] : this.secrets) {
        let at = text.indexOf(secret[0] as string, text.length - secret.length + 1);
        while (at >= 0 && at < cut && !secret.startsWith(text.slice(at)))
          at = text.indexOf(secret[0] as string, at + 1);
        if (at >= 0 && at < cut) cut = at;
      }
      held = text.slice(cut);
      return text.slice(0, cut);
    };
  }
}
