import { blobsOf, type Manifest } from "../../sources/manifest.js";
import { mayWrite } from "../../store/encryption/key-in-force.js";
import { type Pin, pinsChangedAt, readPins, restorePins } from "../../store/pins.js";
import { isStoredTree, readBlobs } from "../../store/trees.js";
import { downloadManifest, toStoredTree, uploadManifest } from "../manifests.js";
import type { Context } from "../setup.js";
import { BackupFile } from "./backup-file.js";

/** A pin with its files, which git may have lost and a folder never kept. */
interface SavedPin {
  readonly scope: string;
  readonly pin: Pin;
  /** By the key of the snapshot's tree. */
  readonly manifests: Record<string, Manifest>;
  /** In base64, by id. */
  readonly blobs: Record<string, string>;
}

/** A copy of the pins in the data folder, so that a rollback outlasts whatever happens to Redis. */
export class PinBackup {
  private readonly file: BackupFile<{ changedAt: number }, SavedPin>;
  private savedAt: number | undefined;

  constructor(
    private readonly context: Context,
    dataDir: string,
  ) {
    this.file = new BackupFile(dataDir, "pins", context.log);
  }

  /** Does nothing unless Redis has lost a change. Call it again after `startKeyChange`, which it may have to wait for. */
  async restore(): Promise<void> {
    const { redis, log } = this.context;
    const changedAt = await this.lastSaved();
    if (changedAt <= (await pinsChangedAt(redis))) return;
    if (!(await mayWrite(redis))) return;
    const saved = await this.file.readEntries();
    if (!saved) return void (this.savedAt = 0);
    const pins: [string, Pin][] = [];
    for (const entry of saved) pins.push([entry.scope, await this.upload(entry)]);
    if (await restorePins(redis, { changedAt, pins }))
      log.warn({ pins: pins.length }, "pins restored from the data folder");
  }

  async save(): Promise<void> {
    const { redis } = this.context;
    if ((await pinsChangedAt(redis)) <= (await this.lastSaved())) return this.file.checkSound();
    const { changedAt, pins } = await readPins(redis);
    const saved = await Promise.all(pins.map(([scope, pin]) => this.download(scope, pin)));
    // Redis may have been emptied meanwhile.
    if (changedAt <= (await this.lastSaved())) return;
    await this.file.write({ changedAt }, saved);
    this.savedAt = changedAt;
  }

  private async lastSaved(): Promise<number> {
    return (this.savedAt ??= (await this.file.readHeading())?.changedAt ?? 0);
  }

  private async download(scope: string, pin: Pin): Promise<SavedPin> {
    const { redis } = this.context;
    const saved: SavedPin = { scope, pin, manifests: {}, blobs: {} };
    for (const [key, tree] of Object.entries(pin.snapshot)) {
      if (!isStoredTree(tree)) continue;
      const manifest = (saved.manifests[key] = await downloadManifest(redis, tree));
      const ids = blobsOf(manifest);
      const blobs = await readBlobs(redis, ids);
      if (blobs.size < ids.length) throw new Error("the files of a pin are no longer in Redis");
      for (const [id, content] of blobs) saved.blobs[id] = Buffer.from(content).toString("base64");
    }
    return saved;
  }

  /** The trees are named afresh, since the store key may have changed. */
  private async upload({ pin, manifests, blobs }: SavedPin): Promise<Pin> {
    const load = async (ids: readonly string[]) =>
      new Map(ids.map((id) => [id, Buffer.from(blobs[id] as string, "base64")]));
    const snapshot = { ...pin.snapshot };
    for (const [key, manifest] of Object.entries(manifests)) {
      await uploadManifest(this.context.redis, manifest, load);
      snapshot[key] = toStoredTree(manifest);
    }
    return { ...pin, snapshot };
  }
}
