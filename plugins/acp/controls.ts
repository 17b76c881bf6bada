import { RequestError, type SessionConfigOption } from "@agentclientprotocol/sdk";
import { chooseVariant, type ErrorKind, type Host, TurnError } from "../../src/plugin.ts";
import type { Choice, TurnSettings } from "./settings.ts";
import { describe } from "./wire.ts";

type Value = string | boolean;

/** What an agent says of a session's settings, when it opens and whenever they change. */
export interface SessionState {
  configOptions?: SessionConfigOption[] | null;
  modes?: { currentModeId?: string; availableModes?: { id: string }[] } | null;
  /** Agents that predate config options list their models here. */
  models?: { currentModelId?: string; availableModels?: { modelId: string }[] } | null;
  currentModeId?: string;
}

/** What controls need of the connection that holds them. */
interface Peer {
  host: Host;
  agent: { request<Response>(method: string, params: object): Promise<Response> };
}

/** One setting, whichever method changes it. */
interface Control {
  current: Value | undefined;
  offered: Value[];
  set(value: Value): Promise<void>;
}

/** The categories and ids under which agents offer the settings that the spec names by meaning. */
const ALIASES: Record<string, string[]> = {
  effort: ["thought_level", "effort", "reasoning_effort", "thinking"],
};

function valuesOf(option: SessionConfigOption): Value[] {
  if (option.type === "boolean") return [true, false];
  return option.options.flatMap((each) => ("options" in each ? each.options : [each])).map(({ value }) => value);
}

/** A session's mode, model, effort and other config options. */
export class Controls {
  readonly sessionId: string;
  readonly #peer: Peer;
  readonly #state: SessionState;
  /** What each setting was before Reins first changed it. */
  readonly #original = new Map<string, Value | undefined>();
  /** Settings whose reported value may be stale, and which are therefore sent even if they look right. */
  readonly #doubted = new Set<string>();

  constructor(peer: Peer, sessionId: string, state: SessionState, isResumed: boolean) {
    this.#peer = peer;
    this.sessionId = sessionId;
    this.#state = state;
    if (isResumed) this.#doubted.add("mode");
  }

  get model(): string | undefined {
    return this.#control("model")?.current as string | undefined;
  }

  learn({ configOptions, currentModeId }: SessionState): void {
    if (Array.isArray(configOptions)) this.#state.configOptions = configOptions;
    if (!currentModeId) return;
    const option = this.#option("mode");
    if (option) option.currentValue = currentModeId;
    if (this.#state.modes) this.#state.modes.currentModeId = currentModeId;
  }

  /** Makes the session match. A setting that an earlier turn changed and this one leaves out goes back. */
  async apply({ config, mode, ...asked }: TurnSettings): Promise<void> {
    const { variants } = this.#peer.host.spec;
    const offered = (this.#control("model")?.offered ?? []).map(String);
    const { model, effort } =
      variants && typeof asked.model === "string"
        ? chooseVariant(asked.model, asked.effort as string | undefined, offered, variants)
        : asked;
    const dropped = Object.fromEntries([...this.#original.keys()].map((name) => [name, undefined]));
    // The model comes first, since it decides which efforts there are.
    const wanted = Object.assign({ model, effort }, dropped, { model, effort, mode }, config);
    for (const [name, choice] of Object.entries(wanted)) {
      if (choice !== undefined) await this.#set(name, choice);
      else await this.#restore(name);
    }
  }

  async #restore(name: string): Promise<void> {
    const original = this.#original.get(name);
    if (original === undefined) return;
    if (name === "model" || this.#control(name)?.offered.includes(original)) await this.#set(name, original, true);
    this.#original.delete(name);
  }

  async #set(name: string, choice: Choice, isKnownGood = false): Promise<void> {
    const { host } = this.#peer;
    const kind: ErrorKind = name === "model" || name === "effort" ? "invalid-model" : "permission-denied";
    const choices = [choice].flat();
    const fail = (what: string): never => {
      throw new TurnError(kind, `${host.spec.name} ${what}`);
    };
    // Nothing needs to be set to get the default of what cannot be chosen.
    if (choice === "default" && name === "effort" && !this.#control(name)?.offered.includes(choice)) return;
    const control = this.#control(name) ?? fail(`offers no ${name} to set, so "${choices[0]}" cannot be honoured.`);
    const { current, offered } = control;
    const isFree = isKnownGood || (name === "model" && offered.length === 0);
    const value =
      choices.find((each) => each === current || offered.includes(each)) ??
      (isFree ? choices[0] : undefined) ??
      fail(`does not offer the ${name} "${choices[0]}". It offers: ${offered.slice(0, 50).join(", ")}.`);
    if (!this.#doubted.delete(name) && value === current) return;
    if (!this.#original.has(name)) this.#original.set(name, current);
    if (name === "model") this.#doubted.add("effort");
    await control.set(value).catch((error: unknown) => {
      if (error instanceof RequestError) fail(`refused the ${name} "${value}": ${describe(error)}`);
      throw error;
    });
    const now = this.#control(name)?.current;
    // An agent may fold a model's alias into its full id, but any other change means that it ignored the request.
    if (now !== value && (name !== "model" || now === current))
      fail(`accepted the ${name} "${value}", but stays at "${now}".`);
  }

  #option(name: string): SessionConfigOption | undefined {
    const options = this.#state.configOptions ?? [];
    const names = ALIASES[name] ?? [name];
    return (
      options.find(({ id }) => names.includes(id)) ?? options.find(({ category }) => names.includes(`${category}`))
    );
  }

  #control(name: string): Control | undefined {
    const { sessionId } = this;
    const send = (method: string, params: object): Promise<SessionState | null> =>
      this.#peer.agent.request(method, { sessionId, ...params });
    const option = this.#option(name);
    const { modes, models } = this.#state;
    if (option) {
      const set = async (value: Value): Promise<void> => {
        const type = option.type === "boolean" ? { type: option.type } : {};
        const answer = await send("session/set_config_option", { configId: option.id, ...type, value });
        option.currentValue = value;
        this.learn(answer ?? {});
      };
      return { current: option.currentValue, offered: valuesOf(option), set };
    }
    if (name === "mode" && modes) {
      const set = async (modeId: Value): Promise<void> => {
        // The answer is empty, so the mode counts as set unless an update says otherwise meanwhile.
        modes.currentModeId = undefined;
        await send("session/set_mode", { modeId });
        modes.currentModeId ??= String(modeId);
      };
      return { current: modes.currentModeId, offered: (modes.availableModes ?? []).map(({ id }) => id), set };
    }
    if (name !== "model") return undefined;
    const set = async (modelId: Value): Promise<void> => {
      await send("session/set_model", { modelId });
      this.#state.models = { ...models, currentModelId: String(modelId) };
    };
    const offered = (models?.availableModels ?? []).map(({ modelId }) => modelId);
    return { current: models?.currentModelId, offered, set };
  }
}
