import { ownTemp, writeLaunchFiles } from "../launch/files.ts";
import { imagesIn, writeImages } from "../launch/images.ts";
import { commandLineIn } from "../launch/launch.ts";
import { Child } from "../process/child.ts";
import { makeScratch, removeScratch } from "../process/owner.ts";
import { type ContainedLaunch, confine } from "../sandbox/containment.ts";
import { keepNewState } from "../sandbox/vendor-home.ts";
import type * as plugin from "../transport.ts";
import { ignore, orNothing } from "../util/timing.ts";
import { setUpHome } from "../vendor/first-start.ts";
import { homeVariable } from "../vendor/installation.ts";
import { type FixedPaths, fixPaths } from "./fixed-paths.ts";

/** What a turn hears from the process that it runs on. */
export interface ProcessListener {
  stderr(text: string): void;
  exit(): void;
}

/** One vendor process, its folder, and a transport's connection to it. */
export class Connection {
  readonly dir = makeScratch();
  readonly ready: Promise<plugin.Connection>;
  readonly #launch: ContainedLaunch;
  readonly #listeners = new Set<ProcessListener>();
  #child: Child | undefined;
  #fixed: FixedPaths | undefined;
  #isRetired = false;
  #hasBeenHeard = false;
  #stopping: Promise<void> | undefined;

  constructor(launch: ContainedLaunch) {
    this.#launch = launch;
    this.ready = this.#connect();
    this.ready.catch(this.retire);
  }

  /** Absent until the transport has started it, and for a transport that needs none. */
  get child(): Child | undefined {
    return this.#child;
  }

  get isAlive(): boolean {
    return !this.#stopping && !this.#child?.exit;
  }

  get takesConversations(): boolean {
    return this.isAlive && !this.#isRetired;
  }

  /** Lets no further conversation join, so that it ends with its last one. */
  readonly retire = (): void => {
    this.#isRetired = true;
  };

  /** What it wrote to standard error ahead of its first turn. What came later belongs to other runs. */
  get earlyStderr(): string {
    return this.#hasBeenHeard ? "" : (this.#child?.stderrTail ?? "");
  }

  /** Returns the way to stop listening. */
  listen(listener: ProcessListener): () => void {
    this.#listeners.add(listener);
    return () => {
      this.#hasBeenHeard = true;
      this.#listeners.delete(listener);
    };
  }

  stop(): Promise<void> {
    this.#stopping ??= (this.#child?.stop() ?? Promise.resolve()).catch(ignore);
    return this.#stopping;
  }

  /** Ends the process and removes its folder. */
  async dispose(): Promise<void> {
    await this.stop();
    if (this.#launch.containment) orNothing(() => keepNewState(this.#launch.installation, this.dir));
    removeScratch(this.dir);
    this.#fixed?.release();
    this.#fixed = undefined;
  }

  async #connect(): Promise<plugin.Connection> {
    const { installation, section, containment, transport, images } = this.#launch;
    const { command, cwd, spec, home } = installation;
    const { dir } = this;
    this.#fixed = fixPaths(this.#launch, dir);
    const commandLine = commandLineIn(this.#launch, dir);
    await setUpHome(installation);
    const files = await writeLaunchFiles(installation, commandLine, dir);
    writeImages(imagesIn(dir, images));
    const { args } = commandLine;
    const env: Record<string, string> = { ...commandLine.env, ...(containment && { TMPDIR: ownTemp(dir) }) };
    if (this.#fixed?.home) env[homeVariable(spec)] = this.#fixed.home;
    const launch = { command, args, env, cwd, dir, home: home?.isOverlaid ? env[homeVariable(spec)] : home?.path };
    const spawn: plugin.Host["spawn"] = (changes) => this.#spawn(changes?.args ?? args, changes?.env ?? env, files);
    return transport.connect({ spec, section, launch, spawn, retire: this.retire });
  }

  #spawn(vendorArgs: string[], env: Record<string, string>, files: string[]): Child {
    if (this.#stopping) throw new Error("The run ended before its process started.");
    const { installation, section, containment, options } = this.#launch;
    const line = [installation.command, ...vendorArgs];
    const [command, ...args] =
      containment?.sandbox.wrap(line, confine(this.#launch, this.dir, files, this.#fixed?.slot), this.dir) ?? line;
    this.#child = new Child({
      command: command as string,
      args,
      env,
      cwd: installation.cwd,
      killGraceMs: options.killGraceMs,
      outputFolder: section.stream?.viaFile ? this.dir : undefined,
      pipeFolder: section.pipeStdin ? this.dir : undefined,
      isWrapped: Boolean(containment) && process.platform === "linux",
      onStderr: (text) => {
        for (const listener of this.#listeners) listener.stderr(text);
      },
    });
    void this.#child.exited.then(() => {
      for (const listener of this.#listeners) listener.exit();
    });
    return this.#child;
  }
}
