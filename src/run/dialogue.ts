import { Conversation } from "../conversation/conversation.ts";
import { type Exchange, exchangesIn } from "../conversation/hand-over.ts";
import { addToJournal, readJournal } from "../conversation/journal.ts";
import { messageOf } from "../errors.ts";
import type { ResolvedOptions } from "../types.ts";
import { orNothing } from "../util/timing.ts";
import type { RunContext } from "./context.ts";
import { openHistory } from "./history.ts";
import { conversationFor } from "./prepare.ts";

/** All that was said in a session or a run, to whichever agents, and how much of it each one's conversation holds. */
export class Dialogue {
  readonly #context: RunContext;
  readonly #beganAt = new Date().toISOString();
  readonly #exchanges: Exchange[] = [];
  /** By agent. */
  readonly #conversations = new Map<string, Conversation>();
  /** How many of the exchanges each holds. One that is not here lacks the past too. */
  readonly #known = new WeakMap<Conversation, number>();
  /** The stored conversation that it goes on from, and that one's exchanges once they are needed. */
  #origin: { options: ResolvedOptions; sessionRef: string; past?: Promise<Exchange[]> } | undefined;

  constructor(context: RunContext) {
    this.#context = context;
  }

  /** The conversation in which this agent takes its next turn. */
  async conversationFor(
    options: ResolvedOptions,
    kind: { isSession?: boolean; hasHistory?: boolean } = {},
  ): Promise<Conversation> {
    const { agent } = options;
    const held = this.#conversations.get(agent);
    if (held?.isSession && (!kind.isSession || held.isOpen)) return held;
    const { transports } = this.#context.registry.get(agent).spec;
    const canResume = options.persist !== false && Object.values(transports).some((section) => section.options?.resume);
    if (held?.sessionRef && this.#known.has(held) && canResume) {
      const resumed = new Conversation(this.#context.pool, { ...kind, resume: held.sessionRef, hasHistory: true });
      this.#known.set(resumed, this.#known.get(held) as number);
      return resumed;
    }
    const conversation = await conversationFor(this.#context, options, kind);
    const sessionRef = conversation.resumes;
    if (sessionRef && this.#exchanges.length === 0) this.#origin ??= { options, sessionRef };
    if (sessionRef && sessionRef === this.#origin?.sessionRef) this.#known.set(conversation, 0);
    return conversation;
  }

  /** Makes it the one in which this agent goes on. */
  hold(agent: string, conversation: Conversation): void {
    this.#conversations.set(agent, conversation);
  }

  /** No longer a session's own, so an attempt opens it anew. */
  async putAside(agent: string): Promise<void> {
    const held = this.#conversations.get(agent);
    await held?.close();
    const aside = new Conversation(this.#context.pool, { resume: held?.sessionRef });
    this.hold(agent, aside);
    if (held && this.#known.has(held)) this.#known.set(aside, this.#known.get(held) as number);
  }

  async missedBy(conversation: Conversation, tell: (message: string) => void): Promise<Exchange[]> {
    const known = this.#known.get(conversation);
    const origin = this.#origin;
    if (known !== undefined || !origin) return this.#exchanges.slice(known);
    origin.past ??= this.#readPast(origin.options, origin.sessionRef).catch((error) => {
      tell(`The earlier conversation with ${origin.options.agent} cannot be handed over: ${messageOf(error)}`);
      return [];
    });
    return [...(await origin.past), ...this.#exchanges];
  }

  /** Adds what was said in a conversation, which was handed `missed` along with the prompt. */
  add(
    { agent, persist, env }: ResolvedOptions,
    conversation: Conversation,
    missed: Exchange[],
    exchange: Exchange,
  ): void {
    this.#known.set(conversation, this.#exchanges.push(exchange));
    if (!this.#conversations.get(agent)?.isSession) this.hold(agent, conversation);
    const { sessionRef } = conversation;
    if (sessionRef && persist !== false && !this.#context.registry.get(agent).spec.history)
      orNothing(() => addToJournal({ agent, env }, sessionRef, [...missed, exchange]));
  }

  async #readPast(options: ResolvedOptions, sessionRef: string): Promise<Exchange[]> {
    const past = this.#context.registry.get(options.agent).spec.history
      ? exchangesIn(await (await openHistory(this.#context, options, sessionRef)).read(sessionRef))
      : readJournal(options, sessionRef);
    // By now it also holds the turns that are known here, and the one that has just failed.
    return past.filter(({ at = "" }) => at < this.#beganAt);
  }
}
