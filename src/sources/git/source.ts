import { join, resolve } from "node:path";
import type { GitRemote } from "../../compile/config.js";
import type { Fault, TreeRequest } from "../../compile/files/worktree.js";
import { nearestName } from "../../values/suggest.js";
import type { Config } from "../../config/load.js";
import type { Manifest } from "../manifest.js";
import { SourceError } from "../source-error.js";
import type { GitHistory } from "./blame.js";
import { Clone } from "./clone.js";
import { CommitLister } from "./commit-tree.js";
import { parseTag } from "./commit.js";
import { clonesIn } from "./prune.js";
import { type FetchOptions, type ReadOptions, Repository } from "./repository.js";
import { checkoutTarget, findRevision, refsByName } from "./revisions.js";
import { type SignedObject, Signatures } from "./signatures.js";
import { undefinedIfTooLarge } from "./too-large.js";
import { askForHistory, type View } from "./view.js";

export type GitRequest = Extract<TreeRequest, { kind: "git" }>;

export interface ResolveOptions extends FetchOptions {
  /** By request key, a revision to open in place of the request's ref. */
  readonly revisions?: ReadonlyMap<string, string> | undefined;
}

export interface CommitInfo {
  readonly id: string;
  readonly parents: readonly string[];
  readonly author: string;
  readonly email: string;
  /** When it was authored, in ISO 8601. */
  readonly date: string;
  readonly subject: string;
}

/** What the fetcher does for one repository. */
export class GitSource {
  private readonly repository: Repository;
  private readonly lister: CommitLister;
  private readonly signatures: Signatures;

  constructor(remote: GitRemote, config: Config, dataDir: string, warn: (message: string) => void) {
    const access = config.gitAccess.get(remote.id);
    if (access === undefined) throw new SourceError(`${remote.url} is not a remote in this config`);
    const { git } = config.settings;
    // git itself reads this variable, so a master that has a private CA may rely on it.
    const caFile =
      git.ca_file === undefined
        ? process.env.GIT_SSL_CAINFO || undefined
        : resolve(config.folder, git.ca_file);
    const settings = {
      caFile,
      knownHosts: git.known_hosts && resolve(config.folder, git.known_hosts),
      timeoutSeconds: git.timeout_seconds,
      deadlineSeconds: git.deadline_seconds,
    };
    const clone = new Clone(join(clonesIn(resolve(dataDir)), remote.id), config.limits.file_bytes);
    this.repository = new Repository(remote.url, access, clone, settings, warn);
    this.lister = new CommitLister(config.limits.file_bytes);
    const [allowedSigners, signingKeys] = [git.allowed_signers, git.signing_keys].map(
      (path) => path && resolve(config.folder, path),
    );
    this.signatures = new Signatures({ allowedSigners, signingKeys });
  }

  async fetch(options: FetchOptions): Promise<ReadonlyMap<string, string>> {
    return (await this.repository.fetch(options)).refs;
  }

  /** All from one view, so that two roots of one branch are never of two commits. */
  resolve(requests: readonly GitRequest[], options: ResolveOptions): Promise<Map<string, Manifest | Fault>> {
    return this.repository.read(async (view) => {
      const manifests = new Map<string, Manifest | Fault>();
      for (const request of requests)
        manifests.set(request.key, await this.manifest(view, request, options.revisions?.get(request.key)));
      return manifests;
    }, options);
  }

  readBlobs(ids: readonly string[], options: FetchOptions): Promise<Map<string, Uint8Array>> {
    return this.repository.read(async (view) => {
      const blobs = new Map<string, Uint8Array>();
      for (const id of ids) blobs.set(id, (await objectOfAnyAge(view, id)).content);
      return blobs;
    }, options);
  }

  async describe(
    remote: GitRemote,
    revision: string,
    options: FetchOptions,
  ): Promise<CommitInfo | undefined> {
    const found = await this.repository.read((view) => findRevision(view, remote, revision), options);
    if (found === undefined) return undefined;
    const { parent, author, message } = found.commit;
    const date = new Date(author.timestamp * 1000).toJSON() ?? new Date(0).toJSON();
    return {
      id: found.id,
      parents: parent,
      author: author.name,
      email: author.email,
      date,
      subject: message.split("\n", 1)[0] ?? "",
    };
  }

  async withHistory<T>(
    commits: readonly string[],
    work: (history: GitHistory) => Promise<T>,
    options: ReadOptions,
  ): Promise<T | undefined> {
    const { GitHistory } = await import("./blame.js");
    // Another process may have fetched them since this one looked.
    await this.repository.reload();
    return this.repository.read(
      async (view) =>
        commits.every((id) => view.packs.has(id)) ? work(new GitHistory(view)) : askForHistory(view),
      options,
    );
  }

  /** A good signature on any tag of the commit will do. */
  async doubtAbout(remote: GitRemote, commit: string, options: FetchOptions): Promise<string | undefined> {
    const read = <T>(work: (view: View) => Promise<T>) => this.repository.read(work, options);
    const doubt = await this.signatures.doubtAbout(
      commit,
      await read((view) => objectOfAnyAge(view, commit)),
    );
    if (doubt === undefined) return undefined;
    const doubts = [`it ${doubt}`];
    for (const [name, id, tag] of await read((view) => tagsOf(view, commit))) {
      const ofTag = await this.signatures.doubtAbout(id, tag);
      if (ofTag === undefined) return undefined;
      doubts.push(`its tag ${name} ${ofTag}`);
    }
    return `the commit ${commit.slice(0, 7)} of ${remote.url} is refused: ${doubts.slice(0, 2).join(", and ")}`;
  }

  private async manifest(
    view: View,
    { remote, ref }: GitRequest,
    revision: string | undefined,
  ): Promise<Manifest | Fault> {
    const found = await (revision === undefined
      ? checkoutTarget(view, remote, ref)
      : findRevision(view, remote, revision));
    if (found === undefined)
      return refNotFound(view, remote, revision ?? ref, revision === undefined ? remote.fallback : undefined);
    const manifest = await this.lister.manifest(view.packs, found.id, found.commit.tree, remote.root);
    const message = `the root "${remote.root}" is not a folder in "${revision ?? ref}" of ${remote.url}`;
    return manifest ?? { code: "git-root-not-found", message };
  }
}

async function objectOfAnyAge(view: View, id: string): Promise<SignedObject> {
  if (!view.packs.has(id)) askForHistory(view);
  return view.packs.object(id);
}

async function tagsOf(
  { refs, packs }: View,
  commit: string,
): Promise<[name: string, id: string, tag: SignedObject][]> {
  const tags: [string, string, SignedObject][] = [];
  for (const [ref, id] of refs) {
    const object = ref.startsWith("refs/tags/")
      ? await packs.object(id).catch(undefinedIfTooLarge)
      : undefined;
    if (object?.type === "tag" && parseTag(id, object.content.toString()) === commit)
      tags.push([ref.slice("refs/tags/".length), id, object]);
  }
  return tags;
}

function refNotFound(view: View, remote: GitRemote, ref: string, fallback: string | undefined): Fault {
  const names = refsByName(view, remote);
  const nearest =
    nearestName(ref, names.keys()) ?? (ref === "master" && names.has("main") ? "main" : undefined);
  const missing = `"${ref}"${fallback === undefined ? "" : `, nor the fallback "${fallback}"`}`;
  const advice = nearest === undefined ? "" : `. Did you mean "${nearest}"?`;
  return {
    code: "git-ref-not-found",
    message: `${remote.url} has no branch, tag or commit ${missing}${advice}`,
  };
}
