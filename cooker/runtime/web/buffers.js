// The buffers of a draw call: its attributes, and its indices, which are joined where its ranges lie apart.

import { Kind, WHOLE_TERRAIN } from "./format.js";
import { joinedBytes } from "./resources.js";
import { skirtIndices } from "./skirts.js";

const sameSkirt = (one, other) => ["x", "z", "side", "lod"].every((field) => one?.[field] === other?.[field]);

const sameRanges = (one, other) =>
  one.length === other.length &&
  one.every(
    ({ lod, first, count, skirt }, n) =>
      lod === other[n].lod &&
      first === other[n].first &&
      count === other[n].count &&
      sameSkirt(skirt, other[n].skirt),
  );

/** Index buffers that are put together from a call's ranges, and kept while those stay the same. */
export class JoinedIndices {
  #made = new Map();

  /** `pieces(call)` gives the typed arrays to join. */
  constructor(gpu, pieces) {
    Object.assign(this, { gpu, pieces });
  }

  get objects() {
    return this.#made.size;
  }

  get bytes() {
    return [...this.#made.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** Leaves a buffer for each of these calls, and no other. */
  keepFor(calls) {
    const wanted = new Map(calls.map((call) => [call.key, call]));
    for (const [key, { buffer, ranges }] of this.#made) {
      if (wanted.has(key) && sameRanges(wanted.get(key).ranges, ranges)) continue;
      this.gpu.deleteBuffer(buffer);
      this.#made.delete(key);
    }
    for (const [key, call] of wanted) {
      if (this.#made.has(key)) continue;
      const data = joinedBytes(this.pieces(call));
      this.#made.set(key, {
        buffer: this.gpu.buffer("joined indices", data),
        bytes: data.length,
        ranges: call.ranges,
      });
    }
  }

  buffer(call) {
    return this.#made.get(call.key)?.buffer;
  }
}

export class Buffers {
  constructor(resources) {
    Object.assign(this, { resources, terrain: resources.terrain });
    this.joined = new JoinedIndices(resources.gpu, (call) => this.indicesOf(call));
  }

  /** Takes all of a frame's calls, before any is drawn. */
  prepare(calls) {
    this.joined.keepFor(calls.filter(({ ranges }) => ranges.length > 1));
  }

  /**
   * As {grid, gridLods, lod, heights, indices, first, count}. The first, second and fourth are the buffers of
   * a_grid, a_lod and a_heights. Where a call has one LOD, a_lod is the constant `lod` and `gridLods` is
   * undefined; with height textures, `heights` is. `first` and `count` are in indices.
   */
  of({ ring, number }, call) {
    const { resources, terrain } = this;
    const [{ lod, first }] = call.ranges;
    const isMixed = call.ranges.some((range) => range.skirt || range.lod !== lod);
    const shared = (kind) => resources.get(kind, WHOLE_TERRAIN, ring.number).buffer;
    const quads = (level) => terrain.lods[Math.min(level, terrain.lastLod)].section_quads;
    const joined = this.joined.buffer(call);
    return {
      grid: shared(Kind.grid),
      gridLods: isMixed ? shared(Kind.gridLods) : undefined,
      lod: [lod, quads(lod), quads(lod + 1), 0],
      heights: resources.get(Kind.vertices, number)?.buffer,
      indices: joined ?? resources.get(Kind.indices, ...call.owner).lods[lod].buffer,
      first: joined ? 0 : first,
      count: call.ranges.reduce((sum, range) => sum + range.count, 0),
    };
  }

  /** A typed array for each of a call's ranges. */
  indicesOf({ owner, ranges }) {
    const { IndexArray } = this.terrain;
    const { levels } = this.resources.store.chain(Kind.indices, ...owner);
    return ranges.map((range) => {
      if (range.skirt) return IndexArray.from(skirtIndices(this.terrain, range));
      const { buffer, byteOffset } = levels[range.lod].data;
      return new IndexArray(buffer, byteOffset + range.first * IndexArray.BYTES_PER_ELEMENT, range.count);
    });
  }
}
