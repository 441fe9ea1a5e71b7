// The decoded chunks that are held, sorted into chains: the levels of one texture or buffer.

import { TRAITS, WHOLE_TERRAIN } from "./format.js";
import { imageBytes, levelSize } from "./levels.js";

const chainKey = (kind, unit, index) => (((unit + 1) % 2 ** 32) * 65536 + index) * 256 + kind;

class Chain {
  /** By their numbers: {format, width, height, data}. */
  levels = [];
  /** From this level on all are held, down to the last. */
  first = Infinity;

  constructor(directory, kind, unit, index) {
    Object.assign(this, { kind, unit, index });
    this.end = directory.nextLevel(directory.places(kind, unit, index).at(-1));
  }

  get usable() {
    return this.levels.slice(this.first);
  }

  /** Returns whether `first` has changed. */
  settle() {
    const before = this.first;
    let level = this.end;
    while (this.levels[level - 1]) level--;
    this.first = level < this.end ? level : Infinity;
    return this.first !== before;
  }
}

export class Store {
  /** Of the chunks, as their records give them. */
  bytes = 0;
  #chains = new Map();
  #places = new Set();

  /** `onChange` gets each chain whose usable levels have changed. */
  constructor(terrain, onChange = () => {}) {
    Object.assign(this, { terrain, onChange });
  }

  get places() {
    return this.#places.values();
  }

  get chains() {
    return this.#chains.values();
  }

  has(place) {
    return this.#places.has(place);
  }

  chain(kind, unit = WHOLE_TERRAIN, index = 0) {
    return this.#chains.get(chainKey(kind, unit, index));
  }

  /** The level from which a chain is held whole; Infinity if its last level is not. */
  firstLevel(kind, unit, index) {
    return this.chain(kind, unit, index)?.first ?? Infinity;
  }

  add(place, { format, data }) {
    const { directory } = this.terrain;
    const record = directory.record(place);
    const { kind, component: unit, index } = record;
    const chain = this.chain(kind, unit, index) ?? new Chain(directory, kind, unit, index);
    const numbers = Array.from({ length: record.lod_count }, (_, n) => record.first_lod + n);
    let offset = 0;
    for (const level of TRAITS[kind].use === "vertex buffer" ? numbers.reverse() : numbers) {
      const [width, height] = levelSize(this.terrain, record, level);
      const end = offset + imageBytes(format, [width, height]);
      chain.levels[level] = { format, width, height, data: data.subarray(offset, end) };
      offset = end;
    }
    this.#chains.set(chainKey(kind, unit, index), chain);
    this.#places.add(place);
    this.bytes += record.decoded_bytes;
    if (chain.settle()) this.onChange(chain);
  }

  remove(place) {
    const record = this.terrain.directory.record(place);
    const key = chainKey(record.kind, record.component, record.index);
    const chain = this.#chains.get(key);
    chain.levels.fill(undefined, record.first_lod, record.first_lod + record.lod_count);
    if (!chain.levels.some(Boolean)) this.#chains.delete(key);
    this.#places.delete(place);
    this.bytes -= record.decoded_bytes;
    if (chain.settle()) this.onChange(chain);
  }
}
