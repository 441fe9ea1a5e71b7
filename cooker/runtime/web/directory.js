// The start of a package: its header and its sorted records. A record is known by its place among them.

import { HEADER_BYTES, RECORD, RECORD_BYTES, WHOLE_TERRAIN } from "./format.js";
import { Table } from "./table.js";

export class Directory extends Table {
  #view;

  /** `header` is the package's, and `table` a Uint8Array of its records. */
  constructor(header, table) {
    super(RECORD, table, header.record_count);
    this.#view = new DataView(table.buffer, table.byteOffset, table.byteLength);
    this.header = header;
    /** Of all that comes before the chunks. */
    this.bytes = HEADER_BYTES + header.manifest_bytes + table.length;
  }

  /** As `row`, with its `place`, and a number as its `offset`. It is fast enough to check a million records. */
  record(place) {
    const [view, at] = [this.#view, place * RECORD_BYTES];
    const u8 = ({ offset }) => view.getUint8(at + offset);
    const u32 = ({ offset }, word = 0) => view.getUint32(at + offset + 4 * word, true);
    return {
      place,
      kind: u8(RECORD.kind),
      format: u8(RECORD.format),
      filter: u8(RECORD.filter),
      component: u32(RECORD.component),
      index: view.getUint16(at + RECORD.index.offset, true),
      first_lod: u8(RECORD.first_lod),
      lod_count: u8(RECORD.lod_count),
      width: u32(RECORD.width),
      height: u32(RECORD.height),
      crc: u32(RECORD.crc),
      offset: u32(RECORD.offset) + 2 ** 32 * u32(RECORD.offset, 1),
      stored_bytes: u32(RECORD.stored_bytes),
      decoded_bytes: u32(RECORD.decoded_bytes),
    };
  }

  /** Of a kind's records. */
  count(kind) {
    return this.#firstFrom(kind + 1, 0, 0) - this.#firstFrom(kind, 0, 0);
  }

  /** The places of a kind's records for a unit: all, or those of one index. Finer levels come first. */
  places(kind, unit = WHOLE_TERRAIN, index = undefined) {
    const first = this.#firstFrom(kind, unit, index ?? 0);
    const end = this.#firstFrom(kind, unit, index === undefined ? Infinity : index + 1);
    return Array.from({ length: end - first }, (_, n) => first + n);
  }

  /** The place of the chunk that holds a level, if there is one. */
  find(kind, unit, index, level) {
    return this.places(kind, unit, index).find(
      (place) => this.get(place, "first_lod") <= level && level < this.nextLevel(place),
    );
  }

  /** The first level that is coarser than all of a chunk's. */
  nextLevel(place) {
    return this.get(place, "first_lod") + this.get(place, "lod_count");
  }

  #firstFrom(kind, unit, index) {
    const view = this.#view;
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const at = middle * RECORD_BYTES;
      const order =
        view.getUint8(at + RECORD.kind.offset) - kind ||
        view.getUint32(at + RECORD.component.offset, true) - unit ||
        view.getUint16(at + RECORD.index.offset, true) - index;
      if (order < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
