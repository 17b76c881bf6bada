import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../errors.ts";
import type { AgentOptions, Result, Session } from "../../types.ts";
import { CallError } from "../server/errors.ts";
import { showCall } from "./calls.ts";
import { hasSpoken, promptAfter } from "./earlier-turns.ts";
import type { Settings, TurnStart } from "./protocol.ts";
import { pendingAmong } from "./review.ts";
import { Thread, type TurnHooks } from "./thread.ts";
import type { Turn } from "./turns.ts";

const LOCKED = "To approve calls, start the page with: reins ui --allow approve";
const DENIAL = "The user denied this call.";

interface HeldSession {
  session: Session;
  /** All that a turn must agree with to use it: the settings, and the pending changes that its copy holds. */
  settings: Settings;
  pending: string[];
  /** How many of the chat's turns its conversation holds. */
  known: number;
}

/** A thread whose turns are one conversation, with whichever agents. */
export class Chat extends Thread {
  #held: HeldSession | undefined;
  #closing: Promise<void> | undefined;

  /** Resolves once the turn has passed the policy and begun. */
  async send(start: TurnStart): Promise<void> {
    const options = {
      workspace: "in-place" as const,
      ...(await this.backend.policy.admit(start.settings)),
    };
    if (this.isRunning) throw new CallError("invalid_params", "A turn is still running. Wait for it, or stop it.");
    const earlier = this.log.turns;
    void this.runTurn(
      earlier.length,
      start,
      async (hooks) => {
        const result = await this.#take(start, earlier, options, hooks, true);
        if (result.error?.kind !== "session-not-found") return result;
        this.release();
        return this.#take(start, earlier, options, hooks, false);
      },
      ({ changes }) => {
        if (!this.#held) return;
        if (hasSpoken(this.log.turns.at(-1) as Turn)) this.#held.known = earlier.length + 1;
        if (changes && options.workspace === "copy") this.#held.pending.push(changes);
      },
    );
  }

  override release(): void {
    this.#closing = this.#held?.session.close().catch(() => {}) ?? this.#closing;
    this.#held = undefined;
  }

  /** An agent goes on with its own conversation where it can, and is told the turns that this lacks. */
  async #take(
    start: TurnStart,
    earlier: Turn[],
    options: AgentOptions,
    hooks: TurnHooks,
    mayResume: boolean,
  ): Promise<Result> {
    const { settings } = start;
    const baseChanges = options.workspace === "copy" ? pendingAmong(this.log.summary.changes) : [];
    const pending = baseChanges.map(({ id }) => id);
    // With nothing pending, a fresh copy loses nothing, and has what the user has changed since.
    const isCurrent = options.workspace !== "copy" || pending.length > 0;
    if (
      !this.#held ||
      !isCurrent ||
      !isDeepStrictEqual([this.#held.settings, this.#held.pending], [settings, pending])
    ) {
      this.release();
      await this.#closing;
      const isOwn = (turn: Turn): boolean =>
        turn.settings.agent === settings.agent && turn.settings.workspace === settings.workspace && hasSpoken(turn);
      const last = mayResume ? earlier.findLastIndex(isOwn) : -1;
      const tell = (message: string): void => hooks.onEvent({ type: "notice", at: Date.now(), message });
      const [session, resume] = await this.#open({ ...options, baseChanges }, earlier[last]?.ready?.sessionRef, tell);
      this.#held = { session, settings, pending, known: resume ? last + 1 : 0 };
    }
    return this.#held.session.run({ prompt: promptAfter(earlier.slice(this.#held.known), start), ...hooks });
  }

  /** Opens a session with as much as the agent can take of approvals, questions with a plan, and its earlier conversation. */
  async #open(
    options: AgentOptions,
    sessionRef: string | undefined,
    tell: (message: string) => void,
  ): Promise<[Session, resume: string | undefined]> {
    const approving = this.#approver(options);
    const asking: AgentOptions["onQuestion"] = async (question) =>
      (await this.ask({ type: "question", ...question })).text ?? "";
    let refusal: unknown;
    for (const onApproval of new Set([approving, undefined])) {
      const whyNoApprovals = refusal;
      for (const resume of new Set([sessionRef, undefined]))
        for (const onQuestion of options.permission === "none" ? [undefined] : [asking, undefined]) {
          try {
            const session = await this.backend.reins.session({
              ...options,
              onApproval,
              onQuestion,
              plan: Boolean(onQuestion),
              resume,
            });
            if (onApproval !== approving)
              tell(
                `This agent cannot ask here, so a call past the posture is denied at once. ${messageOf(whyNoApprovals)}`,
              );
            return [session, resume];
          } catch (error) {
            refusal = error;
          }
        }
    }
    throw refusal;
  }

  /** The demonstration asks even where it may not approve, so that a newcomer sees the question and the flag. */
  #approver({ permission }: AgentOptions): AgentOptions["onApproval"] {
    const { policy, scripted } = this.backend;
    const locked = policy.allows("approve") ? undefined : LOCKED;
    if ((permission !== "read-only" && permission !== "edit") || (locked && !scripted)) return undefined;
    return async (call) => {
      const { approved = false } = await this.ask({
        type: "approval",
        call: showCall(call, policy.root, true),
        locked,
      });
      return { allow: approved, message: DENIAL };
    };
  }
}
