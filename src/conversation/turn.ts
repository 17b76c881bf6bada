import type { Channel } from "../connection/channel.ts";
import type { ConnectionPool } from "../connection/pool.ts";
import { ReinsError } from "../errors.ts";
import { isBridgeCall } from "../events/bridge-calls.ts";
import type { Spending } from "../events/estimate.ts";
import { inWords } from "../events/failure-message.ts";
import { StderrReader } from "../events/stderr.ts";
import { Transcript } from "../events/transcript.ts";
import { defuse } from "../launch/defuse.ts";
import { imagesIn, removeImages, writeImages } from "../launch/images.ts";
import { commandLineIn } from "../launch/launch.ts";
import { DEFAULT_KILL_GRACE_MS } from "../process/child.ts";
import type { ContainedLaunch } from "../sandbox/containment.ts";
import { watchRepositories } from "../sandbox/repositories.ts";
import type * as plugin from "../transport.ts";
import type { EventBody, Result, RunError, StartSettings, ToolCall } from "../types.ts";
import { deferred, ignore, notify, onAbort, settlesWithin, unlessAborted } from "../util/timing.ts";
import { Deadlines, type Verdict } from "./deadlines.ts";
import { isDebugging, logLaunch } from "./debug.ts";
import { lateOutputs } from "./late-outputs.ts";
import { Linger } from "./linger.ts";
import { failureOf, mayHaveChanged } from "./outcome.ts";
import { reporter } from "./reporter.ts";
import { type SideFileReader, sideFileReaders } from "./side-file.ts";

export interface TurnControls extends Pick<StartSettings, "pace"> {
  /** Aborts with a `Verdict` as its reason. */
  signal: AbortSignal;
  hasFallback: boolean;
  emit(event: EventBody): void;
  /** Asked as the turn's usage grows. Returns the error that ends it, once it may use no more. */
  overBudget(spending: Spending): RunError | undefined;
}

export interface TurnResult
  extends Verdict,
    Pick<Result, "text" | "output" | "sessionRef" | "denials" | "stderr">,
    plugin.Exit {
  spending: Spending;
  calls: ToolCall[];
  /** Whether the model said or did anything. */
  hasSpoken: boolean;
  mayHaveChanged: boolean;
}

/** A process that is slow to interrupt a turn may only be busy with others, and ending it would fail them all. */
const SHARED_GRACE_MS = 30_000;
/** How long a transport gets for the last records of a process that has ended. */
const LAST_RECORDS_MS = 250;

/** One prompt and its answer, on any transport. */
export class Turn {
  readonly #launch: ContainedLaunch;
  readonly #pool: ConnectionPool;
  readonly #controls: TurnControls;
  readonly #transcript: Transcript;
  readonly #stderr: StderrReader;
  readonly #sideFiles: SideFileReader[];
  readonly #lateOutputs: ReturnType<typeof lateOutputs> | undefined;
  readonly #deadlines: Deadlines;
  readonly #abort = new AbortController();
  /** Resolves when there is no need to wait for the transport any longer. */
  readonly #cutShort = deferred<void>();
  /** Resolves once the prompt is on its way, or with nothing if it never is. */
  readonly #sent = deferred<plugin.Conversation | undefined>();
  #channel: Channel | undefined;
  #stopListening: () => void = ignore;
  #leaveBridge: (() => Promise<void>) | undefined;
  #linger: Linger | undefined;
  #stopped: Verdict | undefined;
  /** Set when the vendor did not resume, which a side file may tell only after the end. */
  #lost: Verdict | undefined;
  #heldFor: Promise<unknown> | undefined;

  constructor(launch: ContainedLaunch, pool: ConnectionPool, controls: TurnControls) {
    const { installation, section, redactor, options, prompt } = launch;
    const { spec, cwd } = installation;
    this.#launch = launch;
    this.#pool = pool;
    this.#controls = controls;
    this.#transcript = new Transcript(
      { spec, cwd, prompt, redactor, isRelayed: launch.bridge && ((call) => isBridgeCall(spec, options, call)) },
      {
        event: (event) => this.#onEvent(event),
        trouble: (error) => this.#deadlines.retrying(error, controls.hasFallback),
        finish: () => this.#deadlines.replyFinished(),
        end: () => this.#onEnd(),
      },
    );
    this.#deadlines = new Deadlines(options.idleTimeoutMs, this.#transcript, (end) => this.#stop(this.#inWords(end)));
    this.#sideFiles = sideFileReaders(launch, this.#transcript.take);
    if (section.stream?.outputsInHistory) this.#lateOutputs = lateOutputs(launch, this.#transcript);
    this.#stderr = new StderrReader(spec, section, redactor, {
      sink: this.#transcript.take,
      text: (text) => notify(options.onStderr, text),
      asksForLogin: (error) => this.#deadlines.waitingForLogin(error),
    });
  }

  /** Never rejects. */
  async run(openChannel: () => Promise<Channel>): Promise<TurnResult> {
    const { signal, emit } = this.#controls;
    const { installation, gitPaths, draft } = this.#launch;
    const stopListening = onAbort(signal, () => this.#stop(signal.reason));
    const disarm = gitPaths && watchRepositories(installation.cwd, gitPaths);
    if (isDebugging()) await logLaunch(this.#launch);
    for (const message of draft.notices) emit({ type: "notice", message });
    const thrown = await this.#converse(openChannel).catch((error) => error ?? new Error("The transport failed."));
    this.#sent.resolve(undefined);
    stopListening();
    const child = this.#channel?.connection.child;
    // A broken pipe is noticed a moment before the exit that explains it.
    if (thrown && child && !this.#stopped) await settlesWithin(child.exited, 50);
    const exit = this.#linger?.hasEndedIt ? undefined : child?.exit;
    const stopped = this.#stopped;
    if (this.#channel) await this.#leave(this.#channel, Boolean(thrown), Boolean(stopped));
    for (const message of (await disarm?.().catch(ignore)) ?? []) emit({ type: "notice", message });
    this.#transcript.close();
    this.#deadlines.end();
    // A process for one turn may still be writing its history, and would take this for a cancel.
    if (!this.#linger) this.#abort.abort();
    return this.#judge({ stopped, exit, thrown });
  }

  /** Resolves with whether the turn was still under way. */
  async steer(text: string): Promise<boolean> {
    const { installation, transport, section } = this.#launch;
    const conversation = await this.#sent.promise;
    if (conversation && !conversation.steer)
      throw new ReinsError(
        "unsupported-option",
        `${installation.spec.id} (transport ${transport.name}) cannot be steered.`,
      );
    await conversation?.steer?.(defuse(text, section.defuse, installation.cwd));
    return Boolean(conversation);
  }

  async #converse(openChannel: () => Promise<Channel>): Promise<void> {
    const launch = this.#launch;
    const { options, draft, transport } = launch;
    const { signal } = this.#abort;
    if (options.resume && this.#sideFiles.length > 0) await this.#pool.settled(options.resume);
    for (const file of this.#sideFiles) await file.readBefore({ sessionRef: options.resume });
    if (this.#stopped) return;
    const channel = await openChannel();
    const { connection } = channel;
    this.#join(channel);
    // A process for one turn has written nothing of another.
    for (const file of transport.singleTurn ? [] : this.#sideFiles) await file.readBefore({ dir: connection.dir });
    const conversation = await unlessAborted(Promise.race([channel.ready, this.#cutShort.promise]), signal);
    if (!conversation || this.#stopped) return this.#retire(channel);

    if (conversation.singleTurn) this.#linger = new Linger(channel, this.#transcript, this.#deadlines);
    const images = imagesIn(connection.dir, launch.images);
    writeImages(images);
    const turning = conversation.turn({
      prompt: launch.prompt,
      images,
      stdin: draft.stdin,
      params: Object.keys(draft.turn).length > 0 ? commandLineIn(launch, connection.dir).turn : {},
      signal,
      ...reporter(launch, (this.#lateOutputs ?? this.#transcript).take, this.#deadlines, signal),
    });
    this.#sent.resolve(conversation);
    const usesProxy = Object.keys(draft.env).some((name) => /^(https?|all)_proxy$/i.test(name));
    if (options.baseUrl && !usesProxy) this.#deadlines.checkEndpoint(options.baseUrl);
    await unlessAborted(Promise.race([turning, this.#cutShort.promise]), signal);
    if (!this.#stopped) return;
    const grace = Math.max(
      options.killGraceMs ?? DEFAULT_KILL_GRACE_MS,
      this.#pool.isShared(channel) ? SHARED_GRACE_MS : 0,
    );
    if (await settlesWithin(turning, grace)) return;
    await connection.stop();
    // What the vendor said as it ended still counts.
    await settlesWithin(turning, LAST_RECORDS_MS);
  }

  #join(channel: Channel): void {
    const { connection } = channel;
    this.#channel = channel;
    this.#transcript.counter.beginAfter(channel.usage);
    this.#stopListening = connection.listen({
      stderr: (text) => {
        this.#deadlines.heardText();
        this.#stderr.write(text);
      },
      // Where the exit is the turn's end, the transport reads to the end by itself, however long that takes.
      exit: () => this.#linger ?? this.#deadlines.after(LAST_RECORDS_MS, this.#cutShort.resolve),
    });
    this.#leaveBridge = this.#launch.bridge?.attend(connection.dir, {
      launch: this.#launch,
      signal: this.#abort.signal,
      report: (event) => this.#transcript.takeServed(this.#launch.redactor.redact(event)),
      excusing: (wait) => this.#deadlines.excusing(wait),
    });
    // A spare may have complained before anyone listened.
    if (channel.isWarm && !this.#launch.transport.shared) this.#stderr.write(connection.earlyStderr);
  }

  /** Ends the process now if it serves no other run, else with its last one. */
  async #retire(channel: Channel): Promise<void> {
    channel.connection.retire();
    if (!this.#pool.isShared(channel)) await channel.connection.stop();
  }

  async #leave(channel: Channel, hasThrown: boolean, wasStopped: boolean): Promise<void> {
    const { connection } = channel;
    const { counter, sessionRef = this.#launch.options.resume } = this.#transcript;
    const conversation = await this.#sent.promise;
    const wasLast = !conversation || Boolean(conversation.singleTurn);
    // Nothing of an interrupted turn may go on running.
    if ((hasThrown || wasStopped) && (this.#linger || !connection.isAlive)) await connection.stop();
    else if (wasStopped && !this.#launch.isSession) await this.#retire(channel);
    else if (wasStopped && !this.#pool.isShared(channel)) await connection.child?.killStrays();
    await this.#leaveBridge?.();
    await this.#lateOutputs?.settled();
    this.#stopListening();
    this.#stderr.end();
    const mayGrow = (): boolean => !connection.child?.exit && !wasStopped && Boolean(conversation);
    for (const file of this.#sideFiles)
      await file.readAfter({ dir: connection.dir, sessionRef }, mayGrow).catch(ignore);
    removeImages(imagesIn(connection.dir, this.#launch.images));
    channel.endTurn(counter.conversationUsage, wasLast);
  }

  #judge({ stopped, exit, thrown }: { stopped?: Verdict; exit?: plugin.Exit; thrown: unknown }): TurnResult {
    const launch = this.#launch;
    const transcript = this.#transcript;
    const stderr = this.#stderr.tail;
    const error = failureOf(launch, { transcript, exit, thrown, stderr });
    const verdict = this.#lost ?? stopped ?? this.#inWords({ status: error ? "failed" : "completed", error });
    const isWhole = verdict.status === "completed";
    if (isWhole && exit?.exitCode && transcript.overcome) {
      const message = `${launch.installation.spec.name} answered after an error, and exited with code ${exit.exitCode}: ${transcript.overcome.message}`;
      this.#controls.emit({ type: "notice", message });
    }
    const { answer, counter, estimate, model } = transcript;
    return {
      // Deltas may hold a secret together that no single one did.
      ...launch.redactor.redact({ ...verdict, text: isWhole ? answer.text : answer.partialText }),
      output: transcript.output,
      sessionRef: this.#lost ? undefined : transcript.sessionRef,
      hasSpoken: !this.#lost && transcript.progress > 0,
      mayHaveChanged: mayHaveChanged(launch, transcript),
      calls: [...transcript.calls.values()],
      denials: [...transcript.denials.values()],
      spending: { reported: counter.usage, unreported: estimate.usage, model },
      stderr,
      exitCode: null,
      signal: null,
      ...this.#channel?.connection.child?.exit,
    };
  }

  #onEvent(event: EventBody): void {
    const { resume, fork } = this.#launch.options;
    if (event.type === "session.started" && resume && !fork && event.sessionRef && event.sessionRef !== resume) {
      const message = `It started another in place of ${resume}`;
      this.#lost = this.#inWords({ status: "failed", error: { kind: "session-not-found", message } });
      this.#stop(this.#lost);
      return;
    }
    this.#controls.emit(event);
    if (event.type === "usage" || event.type === "tool.call" || event.type === "tool.result") {
      const { counter, estimate, model } = this.#transcript;
      const error = this.#controls.overBudget({
        reported: counter.usage,
        unreported: estimate.usageOfEarlierRequests,
        model,
      });
      // Stopped at its next step, so that an answer which is paid for already is not thrown away.
      if (error && event.type !== "usage") this.#stop({ status: "failed", error });
    }
    const readerIsReady = this.#controls.pace?.();
    if (readerIsReady && readerIsReady !== this.#heldFor)
      this.#channel?.connection.child?.hold(this.#deadlines.excusing(readerIsReady));
    this.#heldFor = readerIsReady;
  }

  #onEnd(): void {
    this.#linger?.wait();
    // A warm run that went well does not wait for the exit: the spec's `warm` vouches that its first answer is its last.
    const channel = this.#channel;
    const isWarm = this.#linger && (channel?.isWarm || channel?.keepsProcess);
    const isOver = isWarm && !failureOf(this.#launch, { transcript: this.#transcript, stderr: "" });
    if (isOver && !this.#sideFiles.some((file) => file.isRead("after"))) this.#cutShort.resolve();
    else channel?.letProcessEnd();
  }

  #inWords({ status, error }: Verdict): Verdict {
    const { spec, home } = this.#launch.installation;
    const servers = Object.keys(this.#launch.mcp);
    // A vendor that dies for an MCP server that it cannot start does not always say which.
    if (error?.kind === "crashed" && servers.length > 0 && this.#transcript.progress === 0)
      error = { ...error, message: `${error.message} (while starting the MCP servers ${servers.join(", ")})` };
    return { status, error: error && status === "failed" ? inWords(spec, error, home?.path) : error };
  }

  #stop(verdict: Verdict): void {
    // A cancel or a timeout that finds the answer complete only hurries the process out.
    const isMoot = verdict.status !== "failed" && !this.#stopped && this.#linger?.hurry();
    if (isMoot || this.#linger?.hasEndedIt) return;
    this.#stopped ??= verdict;
    this.#transcript.keepDraft();
    this.#abort.abort();
  }
}
