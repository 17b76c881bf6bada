import { imagesIn, removeImages, writeImages } from "../launch/images.ts";
import type { Plan } from "../plan/plan.ts";
import { DEFAULT_KILL_GRACE_MS } from "../process/child.ts";
import { watchRepositories } from "../sandbox/repositories.ts";
import type { LinkListener } from "../seat/link.ts";
import { LINGER_MS, type Seat } from "../seat/seats.ts";
import type { Thread } from "../seat/thread.ts";
import { compileCondition } from "../stream/expressions.ts";
import { inWords } from "../stream/failure-message.ts";
import { sideFilesOf } from "../stream/rules.ts";
import { StderrReader } from "../stream/stderr.ts";
import { Transcript } from "../stream/transcript.ts";
import { addUsage } from "../stream/usage.ts";
import type { Conversation, Exit } from "../transport.ts";
import type { EventBody, StartSettings } from "../types.ts";
import { deferred, ignore, notify, onAbort, settlesWithin, unlessAborted } from "../util/timing.ts";
import type { Spending } from "./budget.ts";
import { failureOf } from "./outcome.ts";
import { SideFileReader } from "./side-file.ts";
import { turnPort } from "./turn-port.ts";
import { type Stop, Watch } from "./watch.ts";

/** What a turn shares with its run. */
export interface TurnControls {
  /** Aborts with a `Stop` as its reason. */
  signal: AbortSignal;
  hasFallback: boolean;
  emit(event: EventBody): void;
  pace?: StartSettings["pace"];
  /** Gives the conversation once the prompt is on its way. */
  underway(conversation: Conversation): void;
}

export interface TurnResult extends Stop, Exit {
  transcript: Transcript;
  text: string;
  stderr: string;
}

/** A process that is slow to interrupt a turn may only be busy with others, and ending it would fail them all. */
const SHARED_GRACE_MS = 30_000;

/** One prompt and its answer, on any transport. */
export class ActiveTurn implements LinkListener {
  readonly #plan: Plan;
  readonly #thread: Thread;
  readonly #controls: TurnControls;
  readonly #transcript: Transcript;
  readonly #stderr: StderrReader;
  readonly #sideFiles: SideFileReader[];
  readonly #watch: Watch;
  readonly #abort = new AbortController();
  /** Resolves when there is no need to wait for the transport any longer. */
  readonly #cutShort = deferred<void>();
  #seat: Seat | undefined;
  #conversation: Conversation | undefined;
  #stopped: Stop | undefined;
  /** Set when the vendor did not resume, which a side file may tell only after the end. */
  #lost: Stop | undefined;
  #hasLingered = false;
  #heldFor: Promise<unknown> | undefined;

  constructor(plan: Plan, thread: Thread, controls: TurnControls) {
    const { site, section, redactor, options } = plan;
    this.#plan = plan;
    this.#thread = thread;
    this.#controls = controls;
    this.#transcript = new Transcript(site.spec, plan.values.prompt, redactor, {
      event: (event) => this.#onEvent(event),
      trouble: (error) => this.#watch.retrying(error, controls.hasFallback),
      finish: () => this.#watch.replyFinished(),
      end: () => this.#onEnd(),
    });
    this.#watch = new Watch(options.idleTimeoutMs, this.#transcript, (stop) => this.#stop(this.#inWords(stop)));
    this.#sideFiles = sideFilesOf(section)
      .filter((file) => compileCondition(file)(plan.values.scope))
      .map((file) => new SideFileReader(file, plan, this.#transcript.take));
    this.#stderr = new StderrReader(site.spec, section, redactor, {
      sink: this.#transcript.take,
      text: (text) => notify(options.onStderr, text),
      asksForLogin: (error) => this.#watch.waitingForLogin(error),
    });
  }

  /** What it has used so far: what the vendor reported, and an estimate of the rest. */
  get spending(): Spending {
    const { counter, estimate, model } = this.#transcript;
    return {
      reported: counter.usage,
      unreported: this.#abort.signal.aborted ? estimate.usage : estimate.usageOfEarlierRequests,
      model,
    };
  }

  stderr(text: string): void {
    this.#watch.heardText();
    this.#stderr.write(text);
  }

  exit(): void {
    // The generic runner reads to the end by itself; a plugin gets a moment for the last records.
    if (!this.#conversation?.singleTurn) this.#watch.after(250, this.#cutShort.resolve);
  }

  async run(): Promise<TurnResult> {
    const { signal } = this.#controls;
    const transcript = this.#transcript;
    const stopListening = onAbort(signal, () => this.#stop(signal.reason));
    const { site, gitPaths } = this.#plan;
    const disarm = gitPaths && watchRepositories(site.cwd, gitPaths);
    const thrown = await this.#converse().catch((error) => error ?? new Error("The transport failed."));
    stopListening();
    const child = this.#seat?.link.child;
    // A broken pipe is noticed a moment before the exit that explains it.
    if (thrown && child && !this.#stopped) await settlesWithin(child.exited, 50);
    const [exit, stopped] = [this.#hasLingered ? undefined : child?.exit, this.#stopped];
    if (thrown || stopped) await this.#endLeftovers();
    this.#seat?.link.listeners.delete(this);
    this.#stderr.end();
    if (this.#seat) {
      const places = { dir: this.#seat.link.dir, sessionRef: transcript.sessionRef ?? this.#plan.options.resume };
      const mayGrow = (): boolean => !child?.exit && !stopped && Boolean(this.#conversation);
      for (const file of this.#readAfter) await file.readAfter(places, mayGrow).catch(ignore);
      removeImages(imagesIn(places.dir, this.#plan.values.images));
    }
    for (const path of (await disarm?.().catch(ignore)) ?? []) {
      const message = `A new .git would have made git run a command, so it was renamed to ${path}.`;
      this.#controls.emit({ type: "notice", message });
    }
    transcript.close();
    this.#watch.end();
    this.#abort.abort();
    this.#remember();
    const stderr = this.#stderr.tail;
    const error = failureOf(this.#plan, { transcript, exit, thrown, stderr });
    const verdict = this.#lost ?? stopped ?? this.#inWords({ status: error ? "failed" : "completed", error });
    const isWhole = verdict.status === "completed";
    if (isWhole && exit?.exitCode && transcript.overcome) {
      const message = `${this.#plan.site.spec.name} answered after an error, and exited with code ${exit.exitCode}: ${transcript.overcome.message}`;
      this.#controls.emit({ type: "notice", message });
    }
    // Joined deltas may hold a secret that no single one did.
    const told = this.#plan.redactor.redact({ ...verdict, text: transcript.answer[isWhole ? "text" : "partialText"] });
    return { ...told, transcript, stderr, exitCode: null, signal: null, ...child?.exit };
  }

  async #converse(): Promise<void> {
    const plan = this.#plan;
    const { options, values, draft } = plan;
    const { signal } = this.#abort;
    for (const message of draft.notices) this.#controls.emit({ type: "notice", message });
    if (options.resume && this.#sideFiles.length > 0) await this.#thread.seats.settled(options.resume);
    for (const file of this.#sideFiles) if (!file.isOfProcess) await file.readBefore({ sessionRef: options.resume });
    if (this.#stopped) return;
    const seat = await this.#thread.seatFor(plan);
    this.#seat = seat;
    seat.link.listeners.add(this);
    // A spare may have complained before anyone listened.
    if (seat.isWarm && !plan.transport.shared) this.#stderr.write(seat.link.child?.stderrTail ?? "");
    // A process for one turn has written nothing of another.
    for (const file of plan.transport.name === "cli" ? [] : this.#sideFiles)
      if (file.isOfProcess) await file.readBefore({ dir: seat.link.dir });
    this.#transcript.counter.earlier ??= seat.usageSoFar;
    const conversation = await unlessAborted(Promise.race([seat.conversation, this.#cutShort.promise]), signal);
    if (!conversation || this.#stopped) return seat.link.stopIfAlone();

    this.#conversation = conversation;
    const images = imagesIn(seat.link.dir, values.images);
    if (!conversation.singleTurn) writeImages(images);
    const turning = conversation.turn({
      prompt: values.prompt,
      images,
      stdin: draft.stdin,
      params: Object.keys(draft.turn).length > 0 ? plan.launchIn(seat.link.dir).turn : {},
      signal,
      ...turnPort(plan, this.#transcript.take, this.#watch, signal),
    });
    this.#controls.underway(conversation);
    const usesProxy = Object.keys(draft.env).some((name) => /^(https?|all)_proxy$/i.test(name));
    if (options.baseUrl && !usesProxy) this.#watch.checkEndpoint(options.baseUrl);
    await unlessAborted(Promise.race([turning, this.#cutShort.promise]), signal);
    if (!this.#stopped) return;
    const grace = Math.max(options.killGraceMs ?? DEFAULT_KILL_GRACE_MS, seat.link.servesOthers ? SHARED_GRACE_MS : 0);
    if (conversation.singleTurn || !(await settlesWithin(turning, grace))) await seat.link.stop();
    // What the vendor said as it ended still counts.
    if (conversation.singleTurn) await settlesWithin(turning, 500);
  }

  /** Nothing of an interrupted turn may go on running. */
  async #endLeftovers(): Promise<void> {
    const link = this.#seat?.link;
    if (!link) return;
    if (this.#conversation?.singleTurn || !link.isAlive) await link.stop();
    else if (this.#stopped && !this.#thread.isSession) await link.stopIfAlone();
    else if (this.#stopped && link.listeners.size === 1) await link.child?.killStrays();
  }

  #remember(): void {
    const { sessionRef, counter, progress } = this.#transcript;
    const [thread, seat] = [this.#thread, this.#seat];
    if (seat) {
      seat.isSpent = !this.#conversation || this.#conversation.singleTurn;
      seat.usageSoFar = counter.earlier && addUsage(counter.earlier, counter.usage);
    }
    if (this.#lost) return;
    thread.hasHistory ||= progress > 0;
    thread.isOwn ||= Boolean(sessionRef) && !thread.ref;
    if (sessionRef) [thread.ref, thread.forks] = [sessionRef, false];
  }

  #onEvent(event: EventBody): void {
    const { resume, fork } = this.#plan.options;
    if (event.type === "session.started" && resume && !fork && event.sessionRef && event.sessionRef !== resume) {
      const message = `It started another in place of ${resume}`;
      this.#lost = this.#inWords({ status: "failed", error: { kind: "session-not-found", message } });
      this.#stop(this.#lost);
    } else this.#controls.emit(event);
    const readerIsReady = this.#controls.pace?.();
    if (readerIsReady && readerIsReady !== this.#heldFor)
      this.#seat?.link.child?.hold(this.#watch.excusing(readerIsReady));
    this.#heldFor = readerIsReady;
  }

  #onEnd(): void {
    const [seat, transcript] = [this.#seat, this.#transcript];
    if (!seat || !this.#conversation?.singleTurn) return;
    // A warm run does not wait for the exit: the spec's `warm` vouches that its first result is its last.
    if (seat.isWarm && transcript.end === "completed" && this.#readAfter.length === 0) this.#cutShort.resolve();
    const { progress } = transcript;
    this.#watch.after(LINGER_MS, () => {
      if (transcript.progress === progress && transcript.isFinished) this.#stopLingering();
      else if (transcript.end) this.#onEnd();
    });
  }

  get #readAfter(): SideFileReader[] {
    return this.#sideFiles.filter((file) => file.isRead("after"));
  }

  #inWords({ status, error }: Stop): Stop {
    const { spec, home } = this.#plan.site;
    const servers = Object.keys(this.#plan.values.mcp);
    // A vendor that dies for an MCP server that it cannot start does not always say which.
    if (error?.kind === "crashed" && servers.length > 0 && this.#transcript.progress === 0)
      error = { ...error, message: `${error.message} (while starting the MCP servers ${servers.join(", ")})` };
    return { status, error: error && status === "failed" ? inWords(spec, error, home?.path) : error };
  }

  #stopLingering(): void {
    if (!this.#seat?.link.isAlive) return;
    this.#hasLingered = true;
    void this.#seat.link.stop();
  }

  #stop(stop: Stop): void {
    // A cancel or a timeout that finds the answer complete only hurries the process out.
    const isMoot =
      stop.status !== "failed" && !this.#stopped && this.#conversation?.singleTurn && this.#transcript.isFinished;
    if (isMoot) this.#stopLingering();
    if (isMoot || this.#hasLingered) return;
    this.#stopped ??= stop;
    this.#transcript.keepDraft();
    this.#abort.abort();
  }
}
