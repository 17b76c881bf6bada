import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Reins } from "../../api.ts";
import { didYouMean, ReinsError } from "../../errors.ts";
import type { AgentOptions, Changes, Image, Permission } from "../../types.ts";
import { isInside, realPath } from "../../util/paths.ts";
import { MiB } from "../../util/text.ts";
import { checkOf } from "../cli/open.ts";
import { CallError } from "./errors.ts";
import type { RemoteRunOptions } from "./options.ts";

export const CATEGORIES = ["run", "edit", "full", "approve", "catalog", "history", "schedule"] as const;
export type Category = (typeof CATEGORIES)[number];

const ALLOWED_BY_DEFAULT: Category[] = ["run", "catalog", "history", "schedule"];

/** Allowing a category allows those that it includes, and denying one of those denies it. */
const INCLUDES: Partial<Record<Category, Category[]>> = {
  edit: ["run"],
  approve: ["run"],
  full: ["run", "edit", "approve"],
};

/** The names are those of the flags, so a command can pass its flags as they are. */
export interface PolicyOptions {
  /** The root folder. Default: the current one. */
  cwd?: string;
  /** Categories; an item may hold several, separated by commas. */
  allow?: string[];
  deny?: string[];
  /** The instance's own defaults, which decide the posture of a call that names none. */
  agent?: string;
  permission?: Permission;
  check?: string;
  checkAttempts?: number;
}

const MOST_REMEMBERED_BYTES = 256 * MiB;

function parseCategories(items: string[] = []): Category[] {
  const words = items.flatMap((item) => item.toLowerCase().split(/[\s,]+/)).filter(Boolean);
  return words.map((word) => {
    const category = CATEGORIES.find((known) => known === word);
    if (category) return category;
    const hint = `${didYouMean(word, CATEGORIES)} The categories are ${CATEGORIES.join(", ")}.`;
    throw new ReinsError("invalid-option", `"${word}" is not a category.${hint}`);
  });
}

function allowedCategories({ allow, deny }: PolicyOptions): Category[] {
  const withIncluded = (category: Category): Category[] => [category, ...(INCLUDES[category] ?? [])];
  const named = parseCategories(allow);
  // To name what is allowed anyway can only be meant as the whole list.
  const isWholeList = named.some((category) => ALLOWED_BY_DEFAULT.includes(category));
  const allowed = [...(isWholeList ? [] : ALLOWED_BY_DEFAULT), ...named.flatMap(withIncluded)];
  const denied = parseCategories(deny);
  // An approved call can change files, so `approve` does not outlive a denial of `edit`.
  if (denied.includes("edit")) denied.push("approve");
  return CATEGORIES.filter(
    (category) => allowed.includes(category) && !withIncluded(category).some((part) => denied.includes(part)),
  );
}

/** What the operator of a server or a worker lets its callers do. Each check throws a `CallError`. */
export class Policy {
  /** A real path. */
  readonly root: string;
  readonly allowed: Category[];
  readonly #reins: Reins;
  readonly #defaults: PolicyOptions;
  readonly #started = new Set<string>();
  /** Oldest first. */
  readonly #changes = new Map<string, Changes>();
  #changesBytes = 0;

  constructor(reins: Reins, options: PolicyOptions = {}) {
    const root = resolve(options.cwd ?? ".");
    if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
      throw new ReinsError("invalid-option", `The root folder ${root} does not exist, or is not a folder.`);
    }
    this.root = realpathSync.native(root);
    this.allowed = allowedCategories(options);
    this.#reins = reins;
    this.#defaults = options;
  }

  toJSON(): { root: string; allow: Category[]; deny: Category[] } {
    return { root: this.root, allow: this.allowed, deny: CATEGORIES.filter((category) => !this.allows(category)) };
  }

  allows(category: Category): boolean {
    return this.allowed.includes(category);
  }

  require(category: Category): void {
    if (this.allows(category)) return;
    const remedy = ALLOWED_BY_DEFAULT.includes(category)
      ? "has not allowed it"
      : `can allow it with --allow ${category}`;
    throw new CallError("policy_denied", `"${category}" is not allowed here. The operator ${remedy}.`);
  }

  /** The real path of a file or folder under the root. */
  resolve(path = "."): string {
    const written = resolve(this.root, path);
    const real = realPath(written);
    // Outside the root, a missing path gets the same answer as one that exists.
    if (real === undefined && isInside(this.root, written)) {
      throw new CallError("invalid_params", `"${path}" does not exist under ${this.root}.`);
    }
    if (real !== undefined && isInside(this.root, real)) return real;
    throw new CallError("policy_denied", `"${path}" is outside the root folder ${this.root}.`);
  }

  agentOr(agent?: string): string | undefined {
    return agent ?? this.#defaults.agent ?? this.#reins.config.defaults?.agent;
  }

  /** Lets callers resume a conversation that began here, also where the vendor's history cannot be listed. */
  remember(agent: string, sessionRef: string): void {
    this.#started.add(`${agent} ${sessionRef}`);
  }

  /** Lets callers apply or revert what a run here has changed. They can bring no patch of their own. */
  rememberChanges(changes: Changes): void {
    const sizeOf = ({ patch, bases = [] }: Changes): number => patch.length + bases.join("").length + 1000;
    this.#changes.set(changes.id, changes);
    this.#changesBytes += sizeOf(changes);
    for (const oldest of this.#changes.values()) {
      if (this.#changesBytes <= MOST_REMEMBERED_BYTES) return;
      this.#changes.delete(oldest.id);
      this.#changesBytes -= sizeOf(oldest);
    }
  }

  changesWith(id: string): Changes {
    const changes = this.#changes.get(id);
    if (changes) return changes;
    throw new CallError("invalid_params", `"${id}" is not the id of the changes of a recent run of this server.`);
  }

  /** Some vendors find a conversation by its id alone, whichever folder it was held in. */
  async requireConversation(options: { agent?: string; cwd: string }, sessionRef: string): Promise<void> {
    if (this.#started.has(`${options.agent} ${sessionRef}`)) return;
    const stored = await this.#reins.conversations(options).catch((error) => {
      if (ReinsError.isInstance(error) && error.code === "unsupported-option") return [];
      throw error;
    });
    if (stored.some((conversation) => conversation.sessionRef === sessionRef)) return;
    throw new CallError("policy_denied", `"${sessionRef}" is not known as a conversation of ${options.cwd}.`);
  }

  images(images: RemoteRunOptions["images"]): Image[] | undefined {
    return images?.map((image) =>
      typeof image === "string" ? this.resolve(image) : { ...image, data: Buffer.from(image.data, "base64") },
    );
  }

  /** Turns parsed remote options into the library's. The posture is always spelled out, so no default can widen it. */
  async admit<Remote extends Partial<RemoteRunOptions>>(
    remote: Remote,
  ): Promise<Omit<Remote, "images" | "check"> & AgentOptions & { cwd: string; permission: Permission }> {
    const agent = this.agentOr(remote.agent);
    const permission = remote.permission ?? this.#defaultPermission(agent);
    this.require("run");
    if (permission === "edit" || permission === "full") this.require(permission);
    const cwd = this.resolve(remote.cwd);
    if (remote.resume) await this.requireConversation({ agent, cwd }, remote.resume);
    const { images, check, ...plain } = remote;
    const named = check === undefined ? {} : { check: this.#namedCheck(check, agent) };
    return { ...plain, ...(images && { images: this.images(images) }), ...named, cwd, permission };
  }

  /** A check is a shell command, so a caller can only pick the operator's. */
  #namedCheck(command: string, agent = ""): AgentOptions["check"] {
    const { agents, defaults } = this.#reins.config;
    const named = [checkOf(this.#defaults), agents?.[agent]?.defaults?.check, defaults?.check];
    const check = named.find((each) => each && (typeof each === "string" ? each : each.command) === command);
    if (check) return check;
    throw new CallError(
      "policy_denied",
      "A caller can run only a check that the operator has named, with --check or in config.",
    );
  }

  #defaultPermission(agent = ""): Permission {
    const { agents, defaults } = this.#reins.config;
    return this.#defaults.permission ?? agents?.[agent]?.defaults?.permission ?? defaults?.permission ?? "read-only";
  }
}
