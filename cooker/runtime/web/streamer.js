// Keeps a store in step with the demands: it drops what is no longer kept, and fetches the least demand first.

import { FETCHED } from "./demands.js";

const PARALLEL_REQUESTS = 6;
const RETRY_MILLISECONDS = 1000;

export class Streamer {
  /** The first error that trying again cannot mend. The chunks of such a request are done without. */
  failure = null;
  #networkError = null;
  /** The places to fetch, in order. */
  #wanted = new Set();
  #onTheirWay = new Set();
  #failed = new Set();
  /** Lists of places that are yet to be asked for; undefined when they must be made again. */
  #queue;
  #requestCount = 0;
  #pause;

  /** `source` is a PackageSource. `onProgress` is called after each request. */
  constructor(store, source, onProgress) {
    Object.assign(this, { store, source, onProgress, directory: store.terrain.directory });
  }

  /** `demands` has the demand of every chunk to keep, by its place. */
  update(demands) {
    const { store, directory } = this;
    for (const place of store.places) if (!demands.has(place)) store.remove(place);
    const lacking = [];
    for (const [place, demand] of demands) {
      if (demand >= FETCHED || store.has(place)) continue;
      if (store.terrain.parts.isMissing(place) || this.#failed.has(place)) continue;
      lacking.push({ place, demand, offset: Number(directory.get(place, "offset")) });
    }
    lacking.sort((a, b) => a.demand - b.demand || a.offset - b.offset);
    this.#wanted = new Set(lacking.map(({ place }) => place));
    this.#queue = undefined;
    this.#requestMore();
  }

  get settled() {
    return this.#wanted.size === 0;
  }

  /** The `failure`; or else why the last request failed, while it is being tried again. */
  get error() {
    return this.failure ?? (this.settled ? null : this.#networkError);
  }

  /** The share of the wanted bytes that is held, from 0 to 1. */
  get progress() {
    let wanted = this.store.bytes;
    for (const place of this.#wanted) wanted += this.directory.get(place, "decoded_bytes");
    return wanted ? this.store.bytes / wanted : 1;
  }

  /** Drops all that is held, and asks for nothing more. */
  close() {
    this.update(new Map());
    clearTimeout(this.#pause);
  }

  #requestMore() {
    while (!this.#pause && this.#requestCount < PARALLEL_REQUESTS) {
      this.#queue ??= this.source.requestsFor(
        [...this.#wanted].filter((place) => !this.#onTheirWay.has(place)),
      );
      if (!this.#queue.length) return;
      this.#request(this.#queue.shift());
    }
  }

  async #request(places) {
    this.#requestCount++;
    for (const place of places) this.#onTheirWay.add(place);
    const chunks = await this.source.read(places).catch((error) => this.#fail(places, error));
    if (chunks) this.#networkError = null;
    chunks?.forEach((chunk, n) => {
      // The camera may have moved on since.
      if (this.#wanted.delete(places[n]) && chunk) this.store.add(places[n], chunk);
    });
    for (const place of places) this.#onTheirWay.delete(place);
    this.#requestCount--;
    this.#requestMore();
    this.onProgress();
  }

  #fail(places, error) {
    if (!places.some((place) => this.#wanted.has(place))) return;
    if (error.code === "network") {
      this.#networkError = error;
      this.#pause ??= setTimeout(() => {
        this.#pause = this.#queue = undefined;
        this.#requestMore();
      }, RETRY_MILLISECONDS);
      return;
    }
    this.failure ??= error;
    for (const place of places) {
      this.#failed.add(place);
      this.#wanted.delete(place);
    }
  }
}
