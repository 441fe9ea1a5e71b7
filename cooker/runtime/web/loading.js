// What is held for a camera. `store` has just what the device's streaming rules give. `extras` has the rest: the
// ground around other things that move, chunks that are asked for by their places, and the heights for the
// altitude of a camera whose ground the device does not hold.

import { Demands } from "./demands.js";
import { groundChunk, groundHeight, roughGroundHeight } from "./ground.js";
import { Scene } from "./scene.js";
import { Store } from "./store.js";
import { Streamer } from "./streamer.js";

export class Loading {
  #streamers;
  #waiting = [];

  /**
   * `source` is an open PackageSource. `onChange` gets each chain of `store` that changes, and `onProgress` is
   * called after each request. It starts with the scene of the first device.
   */
  constructor(source, { onChange, onProgress } = {}) {
    const { terrain } = source;
    Object.assign(this, { source, terrain, store: new Store(terrain, onChange), extras: new Store(terrain) });
    const afterRequest = () => {
      onProgress?.();
      if (this.settled || this.error) this.#wake();
    };
    this.#streamers = [this.store, this.extras].map((store) => new Streamer(store, source, afterRequest));
    this.setScene(new Scene(terrain, terrain.devices[0]));
  }

  setScene(scene) {
    const { directory, tablePlaces } = this.terrain;
    Object.assign(this, { scene, demands: new Demands(scene) });
    const tables = tablePlaces.filter((place) => this.terrain.isUsed(place, scene.device));
    this.tableBytes = tables.reduce((sum, place) => sum + directory.get(place, "decoded_bytes"), 0);
  }

  /**
   * Fetches and drops chunks for a camera at [x, y, z]. Look-ups also answer around the positions in `followed`,
   * and the chunks at `places` are held too. With `exact`, nothing is fetched or dropped for an altitude that is
   * only an estimate.
   */
  update([x, y, z], { followed = [], places = [], exact = false } = {}) {
    const { terrain, store } = this;
    const [forDevice, forExtras] = this.#streamers;
    if (![x, y, z, ...followed.flat()].every(Number.isFinite))
      throw new RangeError("A position is not finite.");
    const ground = groundChunk(terrain, this.scene.device, x, z).place;
    const isKnown = store.has(ground) || this.extras.has(ground);
    if (isKnown || !exact) forDevice.update(this.demands.at(x, z, y - this.ground(x, z)));
    const extras = this.demands.groundAround(followed);
    for (const place of store.has(ground) ? places : [...places, ground]) extras.set(place, 0);
    forExtras.update(extras);
    if (this.settled) this.#wake();
  }

  /** Updates until all is held that one camera needs. It fails with the first error, even that of a network. */
  async settle(position, options) {
    for (;;) {
      this.update(position, { ...options, exact: true });
      if (this.failure) throw this.failure;
      if (this.settled) return;
      await new Promise((resolve) => this.#waiting.push(resolve));
      if (this.error) throw this.error;
      this.source.options.signal.throwIfAborted();
    }
  }

  #wake() {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  /** One level of a chain, as {format, width, height, data}, if either store holds it. */
  level(kind, unit, index, level) {
    const levelIn = (store) => store.chain(kind, unit, index)?.levels[level];
    return levelIn(this.store) ?? levelIn(this.extras);
  }

  /** The metres from which the camera's altitude counts, at the device's finest LOD that is held there. */
  ground(x, z) {
    const { terrain } = this;
    const { ring, unit, lod: finest } = groundChunk(terrain, this.scene.device, x, z);
    for (let lod = finest; lod <= terrain.lastLod; lod++) {
      const level = this.level(terrain.heightKind(ring), unit, 0, lod);
      if (level) return groundHeight(terrain, ring, x, z, lod, level);
    }
    return roughGroundHeight(terrain, x, z);
  }

  /** Of the device's chunks, its tables among them. */
  get chunkBytes() {
    return this.store.bytes + this.tableBytes;
  }

  get settled() {
    return this.#streamers.every((streamer) => streamer.settled);
  }

  get progress() {
    return Math.min(...this.#streamers.map((streamer) => streamer.progress));
  }

  /** A PackageError that trying again cannot mend, if there has been one. What is held can still be drawn. */
  get failure() {
    return this.#streamers.find((streamer) => streamer.failure)?.failure;
  }

  /** The `failure`, or else that of a request which is being tried again. */
  get error() {
    return this.failure ?? this.#streamers.find((streamer) => streamer.error)?.error;
  }

  /** Drops all chunks, and closes the source. */
  close() {
    for (const streamer of this.#streamers) streamer.close();
    this.source.close();
    this.#wake();
  }
}
