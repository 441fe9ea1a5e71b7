// A file on a web server, read by ranges. If the server ignores `Range`, the file is fetched once and kept.

import { Download } from "./download.js";
import { PackageError, shown } from "./errors.js";

export class RemoteFile {
  /** Its length, as the last answer gave it. A server on another site may not let that be seen. */
  bytes;
  /** Promises that the first answer has come, which tells whether the server gives ranges. */
  #firstAnswer;
  #whole;

  /** `options` are those of `Download.start`, and `cache` is that of `fetch`. */
  constructor(url, options, cache) {
    Object.assign(this, { url, options, cache });
  }

  /** The bytes from `start` to `end`; fewer if the file ends first. */
  async read(start, end) {
    if (start === end) return new Uint8Array();
    if (this.#whole?.error) this.#whole = this.#firstAnswer = undefined;
    if (this.#firstAnswer) await this.#firstAnswer;
    if (this.#whole) return this.#whole.read(start, end);
    const answer = this.#request(start, end);
    this.#firstAnswer ??= answer.catch((error) => {
      this.#firstAnswer = undefined;
      throw error;
    });
    const [download] = await Promise.all([answer, this.#firstAnswer]);
    return download.response.status === 200 ? this.#whole.read(start, end) : download.read(0, end - start);
  }

  /** The same from a new request, with nothing kept. */
  async readAfresh(start, end) {
    const file = new RemoteFile(this.url, this.options, "no-store");
    return file.read(start, end).finally(() => file.#whole?.cancel());
  }

  async #request(start, end) {
    const request = { headers: { Range: `bytes=${start}-${end - 1}` }, cache: this.cache };
    const download = await Download.start(this.url, request, this.options);
    const { status, headers, type } = download.response;
    if (status === 200) {
      const isPlain = type !== "cors" && !headers.has("Content-Encoding");
      if (isPlain && headers.has("Content-Length")) this.bytes = Number(headers.get("Content-Length"));
      if (this.#whole) download.cancel();
      this.#whole ??= download;
      return download;
    }
    const [, first, length] = /^bytes (\d+)-\d+\/(\d+)$/.exec(headers.get("Content-Range")) ?? [];
    if (first && Number(first) !== start) {
      download.cancel();
      const fix = "Mend its support for Range, or switch that off.";
      throw new PackageError(
        "refused",
        `The server of ${shown(this.url)} sent bytes that were not asked for. ${fix}`,
      );
    }
    if (length) this.bytes = Number(length);
    return download;
  }
}
