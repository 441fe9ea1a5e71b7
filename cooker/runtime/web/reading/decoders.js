// Decoding chunks in workers, so that no frame waits for it. Where a worker cannot run, as in Node or from
// another site's script, they are decoded on this thread.

import { decodeChunks } from "./chunks.js";
import { Damage } from "./errors.js";

const MOST_WORKERS = Math.max(1, Math.min(4, (globalThis.navigator?.hardwareConcurrency ?? 2) - 1));
const BUSY_BYTES = 1 << 20; // another worker starts only when each has this much to do

class Decoder {
  /** Of the decoded chunks that it owes. */
  owedBytes = 0;
  #worker;
  #waiting = new Map();
  #count = 0;

  constructor() {
    try {
      this.#worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    } catch {
      return;
    }
    this.#worker.onmessage = ({ data: { number, chunks, damage } }) => {
      this.#waiting.get(number)?.resolve(chunks ?? Promise.reject(new Damage(damage)));
    };
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.close();
    };
  }

  async decode(jobs) {
    if (!this.#worker) return decodeChunks(jobs);
    const [number, bytes] = [this.#count++, jobs.reduce((sum, { record }) => sum + record.decoded_bytes, 0)];
    this.owedBytes += bytes;
    try {
      // The jobs are copied and not transferred, so that they are still here if the worker fails.
      this.#worker.postMessage({ number, jobs });
      return await new Promise((resolve) => this.#waiting.set(number, { jobs, resolve }));
    } finally {
      this.#waiting.delete(number);
      this.owedBytes -= bytes;
    }
  }

  /** What it owes is then decoded on this thread. */
  close() {
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const { jobs, resolve } of this.#waiting.values()) resolve(decodeChunks(jobs));
    this.#waiting.clear();
  }
}

export class Decoders {
  #all = [new Decoder()];

  /** As `decodeChunks`. */
  decode(jobs) {
    const isBusy = ({ owedBytes }) => owedBytes >= BUSY_BYTES;
    if (this.#all.every(isBusy) && this.#all.length < MOST_WORKERS) this.#all.push(new Decoder());
    return this.#all.reduce((best, one) => (one.owedBytes < best.owedBytes ? one : best)).decode(jobs);
  }

  close() {
    for (const decoder of this.#all) decoder.close();
  }
}
