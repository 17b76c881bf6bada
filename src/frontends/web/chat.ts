import { isDeepStrictEqual } from "node:util";
import type { Reins } from "../../api.ts";
import { messageOf } from "../../errors.ts";
import type { AgentOptions, Session } from "../../types.ts";
import { CallError } from "../server/errors.ts";
import type { Policy } from "../server/policy.ts";
import { OpenChat, type TurnHooks } from "./open-chat.ts";
import type { Settings, ThreadInfo, TurnStart } from "./protocol.ts";

const LOCKED = "To approve calls, start the page with: reins ui --allow approve";

export interface Backend {
  reins: Reins;
  policy: Policy;
  scripted: boolean;
}

/** A thread whose turns are one conversation with one agent. */
export class Chat extends OpenChat {
  readonly #backend: Backend;
  readonly #agent: string;
  #sessionRef: string | undefined;
  #open: { session: Session; settings: Settings } | undefined;
  #closing: Promise<void> | undefined;
  #hasAnswered = false;

  constructor(backend: Backend, agent: string, sessionRef?: string) {
    super("chat");
    this.#backend = backend;
    this.#agent = agent;
    this.#sessionRef = sessionRef;
  }

  override info(): ThreadInfo {
    return { ...super.info(), sessionRef: this.#open?.session.sessionRef ?? this.#sessionRef };
  }

  /** Resolves once the turn has passed the policy and begun. */
  async send(start: TurnStart): Promise<void> {
    const { settings } = start;
    const options = await this.#backend.policy.admit(settings);
    if (settings.agent !== this.#agent) {
      throw new CallError(
        "invalid_params",
        `This conversation is with ${this.#agent}. Start a new one to change agent.`,
      );
    }
    if (this.isRunning) throw new CallError("invalid_params", "A turn is still running. Wait for it, or stop it.");
    this.runTurn({ ...start, resume: this.info().sessionRef }, async (hooks) => {
      const session = await this.#sessionFor(settings, options, hooks);
      const result = await session.run({ prompt: start.prompt + (start.script ?? ""), ...hooks });
      this.#hasAnswered ||= result.status === "completed";
      return result;
    });
  }

  /** Gives up the vendor's process. The next turn resumes the conversation. */
  release(): void {
    this.#sessionRef = this.info().sessionRef;
    this.#closing = this.#open?.session.close().catch(() => {}) ?? this.#closing;
    this.#open = undefined;
  }

  async #sessionFor(settings: Settings, options: AgentOptions, { onEvent }: TurnHooks): Promise<Session> {
    if (this.#open && isDeepStrictEqual(this.#open.settings, settings)) return this.#open.session;
    this.release();
    await this.#closing;
    const tell = (message: string): void => onEvent({ type: "notice", at: Date.now(), message });
    if (this.#hasAnswered && !this.#sessionRef) tell("This agent cannot resume, so it has forgotten the turns above.");
    const session = await this.#openSession({ ...options, resume: this.#sessionRef }, tell);
    this.#open = { session, settings };
    return session;
  }

  /** The demonstration asks even where it may not approve, so that a newcomer sees the question and the flag. */
  async #openSession(options: AgentOptions, tell: (message: string) => void): Promise<Session> {
    const { reins, policy, scripted } = this.#backend;
    const mayApprove = policy.allows("approve");
    const hasQuestions = options.permission === "read-only" || options.permission === "edit";
    if (!hasQuestions || !(mayApprove || scripted)) return reins.session(options);
    try {
      return await reins.session({ ...options, onApproval: (call) => this.ask(call, mayApprove ? undefined : LOCKED) });
    } catch (error) {
      // If this is refused too, approvals were not the obstacle, and the turn ends with the real one.
      const session = await reins.session(options);
      tell(`This agent cannot ask here, so a call past the posture is denied at once. ${messageOf(error)}`);
      return session;
    }
  }
}
