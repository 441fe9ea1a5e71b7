// The parts of a package, and which of them are missing: see "Packages in parts". A single file has none.

import { WHOLE_TERRAIN } from "./format.js";

export class Parts {
  /** The numbers of those that are not to be had. A source adds any that its server lacks. */
  missing = new Set();

  /** `rows` are those of the table of parts. */
  constructor(terrain, rows) {
    Object.assign(this, { terrain, directory: terrain.directory });
    let end = this.directory.header.file_bytes;
    /** Each is {name, start, bytes, box}. A chunk lies at its `offset` less `start` in the file of that name. */
    this.all = rows.map(({ digest, file_bytes: bytes, ground }) => {
      const start = end;
      end += Number(bytes);
      const digits = digest.map((byte) => byte.toString(16).padStart(2, "0"));
      return { name: `${digits.join("")}.chunks`, start, bytes: Number(bytes), box: ground };
    });
  }

  /** The number of the part that holds a record's chunk; -1 if the root does. */
  of(place) {
    const offset = Number(this.directory.get(place, "offset"));
    let [low, high] = [0, this.all.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.all[middle].start < offset) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }

  /** The numbers of those that hold any chunk of the ground within so many metres of a place. */
  at(x, z, metres = 0) {
    return [...this.all.keys()].filter(
      (number) => Math.sqrt(this.terrain.levelSquare(x, z, this.all[number].box)) <= metres,
    );
  }

  isMissing(place) {
    return this.missing.size > 0 && this.missing.has(this.of(place));
  }

  /** What a store would answer if it held every chunk that is not missing. */
  firstLevel(kind, unit = WHOLE_TERRAIN, index = 0) {
    const places = this.directory.places(kind, unit, index);
    const first = places[places.findLastIndex((place) => this.isMissing(place)) + 1];
    return first === undefined ? Infinity : this.directory.get(first, "first_lod");
  }
}
