import { ownTemp, writeLaunchFiles } from "../launch/files.ts";
import { imagesIn, writeImages } from "../launch/images.ts";
import { homeVariable } from "../launch/site.ts";
import type { Plan } from "../plan/plan.ts";
import { Child } from "../process/child.ts";
import { setUpHome } from "../process/first-start.ts";
import { makeScratch, removeScratch } from "../process/host.ts";
import { confine } from "../sandbox/containment.ts";
import { keepNewState } from "../sandbox/vendor-home.ts";
import type { Connection, Host } from "../transport.ts";
import { ignore, notify } from "../util/timing.ts";

/** What a turn hears from the process that it runs on. */
export interface LinkListener {
  stderr(text: string): void;
  exit(): void;
}

/** One vendor process, its folder and a transport's connection to it. */
export class Link {
  readonly dir = makeScratch();
  readonly connection: Promise<Connection>;
  readonly listeners = new Set<LinkListener>();
  child: Child | undefined;
  /** How many conversations it holds. */
  users = 0;
  /** How many of those only wait for a later run, or are closing. */
  idleUsers = 0;
  /** Set when no further conversation may join: it ends with its last one. */
  isRetired = false;
  #stopping: Promise<void> | undefined;
  readonly #keepState: () => void;

  constructor(plan: Plan) {
    this.#keepState = () => plan.containment && notify(() => keepNewState(plan.site, this.dir), undefined);
    this.connection = this.#connect(plan);
    this.connection.catch(() => {
      this.isRetired = true;
    });
  }

  get isAlive(): boolean {
    return !this.#stopping && !this.child?.exit;
  }

  get isBusy(): boolean {
    return this.users > this.idleUsers;
  }

  /** Whether more than one conversation is in use on it. */
  get servesOthers(): boolean {
    return this.users - this.idleUsers > 1;
  }

  stop(): Promise<void> {
    this.#stopping ??= (this.child?.stop() ?? Promise.resolve()).catch(ignore);
    return this.#stopping;
  }

  /** Ends the process now if it serves no other conversation, else with its last one. */
  async stopIfAlone(): Promise<void> {
    this.isRetired = true;
    if (!this.servesOthers) await this.stop();
  }

  /** Ends the process and removes its folder. */
  async dispose(): Promise<void> {
    await this.stop();
    this.#keepState();
    removeScratch(this.dir);
  }

  async #connect(plan: Plan): Promise<Connection> {
    const { site, section, containment, options, transport } = plan;
    const { command, cwd, spec, home } = site;
    const { dir } = this;
    const joined = plan.launchIn(dir);
    await setUpHome(site);
    const files = await writeLaunchFiles(site, joined, dir);
    writeImages(imagesIn(dir, plan.values.images));
    const env = containment ? { ...joined.env, TMPDIR: ownTemp(dir) } : joined.env;
    const launch = {
      command,
      args: joined.args,
      env,
      cwd,
      dir,
      home: home?.isOverlaid ? joined.env[homeVariable(spec)] : home?.path,
    };
    const spawn: Host["spawn"] = (changes) => {
      if (this.#stopping) throw new Error("The run ended before its process started.");
      const line = [command, ...(changes?.args ?? launch.args)];
      const [program, ...args] = containment
        ? containment.sandbox.wrap(line, confine(site, containment, dir, [...files, ...(plan.gitPaths ?? [])]), dir)
        : line;
      this.child = new Child({
        command: program as string,
        args,
        env: changes?.env ?? env,
        cwd,
        killGraceMs: options.killGraceMs,
        outputFolder: section.stream?.viaFile ? dir : undefined,
        isWrapped: Boolean(containment) && process.platform === "linux",
        onStderr: (text) => {
          for (const listener of this.listeners) listener.stderr(text);
        },
      });
      void this.child.exited.then(() => {
        for (const listener of this.listeners) listener.exit();
      });
      return this.child;
    };
    const retire = (): void => {
      this.isRetired = true;
    };
    return transport.connect({ spec, section, launch, spawn, retire });
  }
}
