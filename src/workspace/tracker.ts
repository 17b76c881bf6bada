import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { storedJson, writePrivateFile } from "../util/files.ts";
import { type BytePath, childOf, foldersAbove, lookAt, under } from "./byte-paths.ts";
import { PrivateGit, type Version } from "./private-git.ts";
import { Repository } from "./repository.ts";
import { type RepositoryRecord, recordRepository } from "./repository-record.ts";
import { isSame, isStored, type Sighting, type Sightings, sight } from "./sightings.ts";

/** What became of each file. A side is absent where there was no such file. */
export type Edits = Map<BytePath, { before?: Version; after?: Version }>;

export interface TrackedPlace {
  /** The git program. */
  program: string;
  root: string;
  /** Takes the records. */
  dir: string;
  /** For a copy, in which git would take every file for changed: tells the files that may have. */
  touched?(within: BytePath[]): Promise<BytePath[]>;
}

/** What a copy was made from. */
export interface Source {
  root: string;
  copiedAt: number;
  /** The files that differ from their originals on purpose. */
  adapted: BytePath[];
}

interface Start {
  at: number;
  /** Only this folder counts. It ends with a slash, or is empty for the whole checkout. */
  scope: BytePath;
  seen: Sightings;
}

type StoredStart = Omit<Start, "seen"> & { records: RepositoryRecord[]; seen: [BytePath, Sighting][] };

const isRepository = (path: BytePath): boolean => path.endsWith("/");

/** Tells what changes in a checkout. A file that is as git has it needs no record, so the cost goes by the uncommitted work. */
export class Tracker {
  readonly #place: TrackedPlace;
  /** By prefix. */
  readonly #repositories = new Map<BytePath, Repository>();
  #start: Start = { at: 0, scope: "", seen: new Map() };
  #seen: Sightings = new Map();
  #folders = 0;

  constructor(place: TrackedPlace) {
    this.#place = place;
  }

  /** It has the content of every version that is told. */
  get git(): PrivateGit {
    const { program, dir } = this.#place;
    return new PrivateGit(program, join(dir, "store"), this.#ownerOf("").record.format);
  }

  /** Notes how the checkout stands. For a copy that is stored, so that another process can `resume`. */
  async begin(scope: BytePath, source?: Source): Promise<void> {
    const earlier = new Map(storedJson<StoredStart>(this.#startFile)?.seen);
    rmSync(join(this.#place.dir, "asked"), { recursive: true, force: true });
    rmSync(this.#startFile, { force: true });
    this.#start = { at: Date.now(), scope, seen: new Map() };
    const suspects = await this.#open("", source);
    const records = [...this.#repositories.values()].map(({ record }) => record);
    this.git.create(records.flatMap(({ objects }) => objects ?? []));
    const adapted = source?.adapted.filter((path) => this.#tracked(path)) ?? [];
    this.#seen = await this.#sight([...suspects, ...adapted], earlier);
    this.#start = { ...this.#start, seen: this.#seen };
    if (!source) return;
    this.git.keepOnly(new Set([...this.#seen.values()].map(({ version }) => version?.id)));
    const stored: StoredStart = { ...this.#start, records, seen: [...this.#seen] };
    writePrivateFile(this.#startFile, JSON.stringify(stored));
  }

  async resume(): Promise<void> {
    const { records, seen, ...start } = storedJson(this.#startFile) as StoredStart;
    this.#seen = new Map(seen);
    this.#start = { ...start, seen: this.#seen };
    this.#folders = Date.now();
    await Promise.all(records.map((record) => this.#add(record).readIndex()));
  }

  /** What has changed since the last look. */
  async look(): Promise<Edits> {
    const { root, touched } = this.#place;
    const all = [...this.#repositories.values()];
    const [modified, untracked] = await Promise.all([
      touched?.(
        all.flatMap(({ record, topNames }) => (record.prefix ? record.prefix.split("/").slice(0, 1) : topNames)),
      ).then((paths) => paths.filter((path) => this.#tracked(path))) ??
        Promise.all(all.map((each) => each.modified(root))),
      Promise.all(all.map((each) => this.#untracked(each))),
    ]);
    const fresh = untracked.flat().filter((path) => !this.#seen.has(path));
    const uncovered = await this.#wereIgnored(fresh);
    const suspects = [...modified.flat(), ...fresh.filter((path) => !uncovered.has(path)), ...this.#seen.keys()];
    const sightings = await this.#sight(suspects, this.#seen);
    const edits: Edits = new Map();
    for (const [path, { version: after }] of sightings) {
      const before = this.#versionIn(this.#seen, path);
      if (!isSame(before, after)) edits.set(path, { before, after });
    }
    this.#seen = sightings;
    return edits;
  }

  /** Whether the repository at the top has this version too. */
  isKnownToGit(path: BytePath, { id }: Version): boolean {
    return this.#ownerOf("").tracked(path)?.id === id;
  }

  get #startFile(): string {
    return join(this.#place.dir, "start.json");
  }

  #newFolder(): string {
    return join(this.#place.dir, "asked", String(this.#folders++));
  }

  #add(record: RepositoryRecord): Repository {
    const repository = new Repository(this.#place.program, record);
    this.#repositories.set(record.prefix, repository);
    return repository;
  }

  #ownerOf(path: BytePath): Repository {
    const prefix = foldersAbove(path).findLast((folder) => this.#repositories.has(`${folder}/`));
    return this.#repositories.get(prefix ? `${prefix}/` : "") as Repository;
  }

  #tracked(path: BytePath): Version | undefined {
    return this.#ownerOf(path).tracked(path);
  }

  #versionIn(sightings: Sightings, path: BytePath): Version | undefined {
    return sightings.has(path) ? sightings.get(path)?.version : this.#tracked(path);
  }

  /** Records a repository and those in it. Returns the files that git cannot vouch for. */
  async #open(prefix: BytePath, source?: Source): Promise<BytePath[]> {
    const { program, root } = this.#place;
    const record = await recordRepository(program, source?.root ?? root, prefix, this.#newFolder());
    const repository = this.#add(record);
    // The original's index vouches for a copy's files only if it is older than they are.
    const witness = source && (record.index?.changedAt ?? 0) < source.copiedAt ? source.root : root;
    const [modified, untracked, converted] = await Promise.all([
      repository.modified(witness),
      repository.untracked(root),
      repository.readIndex().then(() => repository.converted(root)),
    ]);
    const { scope } = this.#start;
    const inner = [...repository.submodules, ...untracked.filter(isRepository)].filter(
      (each) => each.startsWith(scope) || scope.startsWith(each),
    );
    const within = await Promise.all([...new Set(inner)].map((each) => this.#open(each, source)));
    return [modified, untracked, converted, repository.unwatched, ...within].flat();
  }

  /** With the files of the repositories that have appeared in it. */
  async #untracked(repository: Repository): Promise<BytePath[]> {
    const { program, root } = this.#place;
    const paths = await repository.untracked(root);
    const { dir, format } = this.git;
    const fresh = paths
      .filter(
        (prefix) => isRepository(prefix) && prefix.startsWith(this.#start.scope) && !this.#repositories.has(prefix),
      )
      .map((prefix) => new Repository(program, { prefix, dir, format, settings: repository.record.settings }));
    return [paths, ...(await Promise.all(fresh.map((each) => this.#untracked(each))))].flat();
  }

  async #sight(paths: BytePath[], earlier: Sightings): Promise<Sightings> {
    const wanted = paths.filter((path) => path.startsWith(this.#start.scope) && !isRepository(path));
    const sightings = await sight(this.git, this.#place.root, wanted, earlier);
    for (const [path, { version, stamp }] of sightings) {
      if (!version?.mode.startsWith("100") || this.#ownerOf(path).keepsModes) continue;
      const mode = this.#tracked(path)?.mode === "100755" ? "100755" : "100644";
      sightings.set(path, { version: { ...version, mode }, stamp });
    }
    return sightings;
  }

  /** The files that were there already, and ignored. Taken for new, they would be given out, and deleted by a revert. */
  async #wereIgnored(paths: BytePath[]): Promise<Set<BytePath>> {
    const { root } = this.#place;
    const old = paths.filter(
      (path) => !isRepository(path) && (lookAt(root, path)?.birthtimeMs ?? 0) <= this.#start.at + 1,
    );
    if (old.length === 0) return new Set();
    const folders = [...new Set(["", ...old.flatMap(foldersAbove)])];
    const rules = folders.flatMap((folder) => {
      const version = this.#versionIn(this.#start.seen, childOf(folder, ".gitignore"));
      return version && isStored(version) ? { folder, id: version.id } : [];
    });
    const contents = await this.git.readBlobs(rules.map(({ id }) => id));
    const asItWas = this.#newFolder();
    for (const folder of folders) mkdirSync(under(asItWas, folder), { recursive: true });
    for (const [at, { folder }] of rules.entries())
      writeFileSync(under(asItWas, childOf(folder, ".gitignore")), contents[at] as Buffer);
    const asked = [...this.#repositories.values()].map((repository) => {
      const own = old.filter((path) => this.#ownerOf(path) === repository);
      return own.length > 0 ? repository.ignored(asItWas, own) : [];
    });
    return new Set((await Promise.all(asked)).flat());
  }
}
