// The package as `cooker view` serves it. If it has zstd, the server repacks the chunks that are asked for.

import { Directory } from "./runtime/directory.js";
import { RECORD_BYTES } from "./runtime/format.js";
import { Download } from "./runtime/reading/download.js";
import { Damage } from "./runtime/reading/errors.js";
import { REQUEST_BYTES, REQUEST_CHUNKS } from "./runtime/reading/requests.js";
import { PackageSource } from "./runtime/reading/source.js";

/** Its address has a query, which names the platform. */
export class ServedSource extends PackageSource {
  #hasZstd = false;

  onZstd() {
    this.#hasZstd = true;
  }

  /** The server gathers chunks from anywhere, so those of one level share a request wherever they lie. */
  requestsFor(places) {
    if (!this.#hasZstd) return super.requestsFor(places);
    const [requests, lastByLevel] = [[], new Map()];
    for (const place of places) {
      const { first_lod: level, stored_bytes: bytes } = this.directory.record(place);
      let last = lastByLevel.get(level);
      if (!last || last.places.length === REQUEST_CHUNKS || last.bytes + bytes > REQUEST_BYTES) {
        requests.push((last = { places: [], bytes: 0 }));
        lastByLevel.set(level, last);
      }
      last.places.push(place);
      last.bytes += bytes;
    }
    return requests.map((request) => request.places);
  }

  /** deflated.py describes the request and its answer. */
  async stored(records, part) {
    if (!this.#hasZstd) return super.stored(records, part);
    const { header } = this.directory;
    const places = records.map(({ place }) => place);
    const query = `${this.url.search}&revision=${header.header_crc}&places=${places}`;
    const address = new URL(`deflated.bin${query}`, this.url);
    const download = await Download.start(address, {}, this.options).catch((error) => {
      throw error.code === "refused" ? new Damage("a chunk cannot be decoded") : error;
    });
    const answer = await download.read();
    const repacked = new Directory(
      { ...header, record_count: places.length },
      answer.subarray(0, places.length * RECORD_BYTES),
    );
    const chunks = answer.subarray(places.length * RECORD_BYTES);
    return places.map((_, n) => {
      const record = repacked.record(n);
      return { record, stored: chunks.slice(record.offset, record.offset + record.stored_bytes) };
    });
  }
}
