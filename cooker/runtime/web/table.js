// Records of one size, read in place. Fields have the names that docs/format.md gives them.

import { ROWS, WHOLE_TERRAIN } from "./format.js";

const READERS = {
  u1: (view, at) => view.getUint8(at),
  u2: (view, at) => view.getUint16(at, true),
  u4: (view, at) => view.getUint32(at, true),
  u8: (view, at) => view.getBigUint64(at, true),
  f4: (view, at) => view.getFloat32(at, true),
  f8: (view, at) => view.getFloat64(at, true),
  text: (view, at, bytes) =>
    new TextDecoder().decode(new Uint8Array(view.buffer, view.byteOffset + at, bytes)).split("\0")[0],
};

export class Table {
  #view;
  #stride;
  #fields;

  /** `fields` is a layout from format.js, and `data` a Uint8Array of `length` records. */
  constructor(fields, data, length) {
    this.#view = new DataView(data.buffer, data.byteOffset, data.byteLength);
    this.#stride = data.byteLength / length;
    this.#fields = fields;
    this.length = length;
  }

  /** A number, a text or a list of numbers. A field that an older package lacks is 0. */
  get(row, field) {
    const { type, offset, bytes, count } = this.#fields[field];
    if (!count) return this.#read(row, type, offset, bytes);
    return Array.from({ length: count }, (_, n) => this.#read(row, type, offset + n * bytes, bytes));
  }

  #read(row, type, offset, bytes) {
    return offset + bytes > this.#stride ? 0 : READERS[type](this.#view, row * this.#stride + offset, bytes);
  }

  row(row) {
    return Object.fromEntries(Object.keys(this.#fields).map((field) => [field, this.get(row, field)]));
  }

  rows() {
    return Array.from({ length: this.length }, (_, row) => this.row(row));
  }
}

/** All of a package's tables, as they were read. */
export class Tables {
  /** `chunks` has the decoded bytes of every table, by its place. */
  constructor(directory, chunks) {
    Object.assign(this, { directory, chunks });
  }

  /** One that the package lacks has no rows. */
  of(kind, lod = 0) {
    const { directory } = this;
    const place = directory.find(kind, WHOLE_TERRAIN, 0, lod);
    if (place === undefined) return new Table(ROWS[kind], new Uint8Array(), 0);
    return new Table(
      ROWS[kind],
      this.chunks.get(place),
      directory.get(place, "width") * directory.get(place, "height"),
    );
  }
}
