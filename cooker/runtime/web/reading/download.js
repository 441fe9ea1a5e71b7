// One response, whose bytes can be read while the rest still arrive.

import { PackageError, shown } from "./errors.js";

const SILENCE_SECONDS = 30;
const STATUS_CODES = { 404: "absent", 410: "absent", 408: "network", 429: "network" };
const FIXES = {
  absent: "Check the address, and that the file was uploaded.",
  refused: "Check that the server may give it out.",
  network: "Check the connection and the server.",
};

export class Download {
  /** Why the body broke off, if it did. */
  error = null;
  #pieces = [];
  #received = 0;
  #hasEnded = false;
  #onArrival = [];
  #aborter = new AbortController();
  #timer;

  /** `options` has the `fetch` to use, a `signal`, and the `silenceSeconds` after which to give up. */
  static async start(url, request, options) {
    const download = new Download(url, options);
    await download.#request(request);
    return download;
  }

  constructor(url, options) {
    Object.assign(this, { url, options });
  }

  async #request(request) {
    const { fetch = globalThis.fetch, signal } = this.options;
    signal?.throwIfAborted();
    signal?.addEventListener("abort", this.cancel);
    this.#expectBytes();
    try {
      this.response = await fetch(this.url, { ...request, signal: this.#aborter.signal });
    } catch (error) {
      this.cancel();
      throw this.#unreachable(error, " If it is on another site, that must allow CORS.");
    }
    const { ok, status } = this.response;
    if (ok) return void this.#receive();
    this.cancel();
    // A range that starts past the file's end has no bytes.
    if (status === 416) return void (this.#hasEnded = true);
    const code = STATUS_CODES[status] ?? (status >= 500 ? "network" : "refused");
    throw new PackageError(
      code,
      `${shown(this.url)} did not load: the server answered ${status}. ${FIXES[code]}`,
    );
  }

  cancel = () => {
    this.#stopWatching();
    this.#aborter.abort();
  };

  #stopWatching() {
    clearTimeout(this.#timer);
    this.options.signal?.removeEventListener("abort", this.cancel);
  }

  #expectBytes() {
    const { silenceSeconds = SILENCE_SECONDS } = this.options;
    const giveUp = () => this.#aborter.abort(new Error(`nothing came for ${silenceSeconds} s`));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(giveUp, 1000 * silenceSeconds);
  }

  #unreachable(error, more = "") {
    return new PackageError(
      "network",
      `${shown(this.url)} did not load: ${error.message}. ${FIXES.network}${more}`,
    );
  }

  async #receive() {
    try {
      const reader = this.response.body?.getReader();
      for (let piece; (piece = (await reader?.read())?.value);) {
        this.#pieces.push({ start: this.#received, piece });
        this.#received += piece.length;
        this.#expectBytes();
        this.#wake();
      }
    } catch (error) {
      this.error = this.#unreachable(error);
    }
    this.#stopWatching();
    this.#hasEnded = true;
    this.#wake();
  }

  #wake() {
    for (const resolve of this.#onArrival.splice(0)) resolve();
  }

  /** A copy of the body from `start` to `end`. It is shorter if the body ends first. */
  async read(start = 0, end = Infinity) {
    while (this.#received < end && !this.#hasEnded)
      await new Promise((resolve) => this.#onArrival.push(resolve));
    if (this.#received < end && this.error) throw this.error;
    const bytes = new Uint8Array(Math.max(0, Math.min(end, this.#received) - start));
    for (const { start: at, piece } of this.#pieces) {
      if (at >= end || at + piece.length <= start) continue;
      bytes.set(piece.subarray(Math.max(0, start - at), end - at), Math.max(0, at - start));
    }
    return bytes;
  }
}
