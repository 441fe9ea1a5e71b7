// Each visible section's LOD and unit, by the drawing rules of docs/format.md. The arithmetic keeps the order
// of cooker/drawing/frame.py, so that the two agree on every section.

import { SIDES } from "./skirts.js";

const SHORT_OF = 0.999; // so that no rounding lets a section reach a LOD that is late

/** All that depends on where the camera is, and not on where it looks. */
export class Frame {
  #ready = new Map();
  #best = new Map();
  #floors = new Map();

  /**
   * `finestLod(ring, unit, far)` gives the finest LOD at which a unit is ready, or Infinity. `bestLod` gives the
   * same as if every chunk that is not missing were held. It is called only if the terrain has missing parts.
   */
  constructor(scene, position, altitude, finestLod, bestLod) {
    const { terrain } = scene;
    Object.assign(this, { scene, terrain, position, altitude, finestLod, bestLod });
    this.lacksParts = terrain.parts.missing.size > 0;
    /** Of every LOD, shortened where chunks are late. */
    this.morphStarts = terrain.lods.map((lod) => lod.morph_start);
    this.morphEnds = terrain.lods.map((lod) => lod.morph_end);
    this.#shortenLods();
  }

  #square(box) {
    return this.terrain.levelSquare(this.position[0], this.position[2], box) + this.altitude * this.altitude;
  }

  #isFar(ring, unit) {
    const { farDistance } = this.scene;
    return farDistance > 0 && (ring.number > 0 || this.#square(ring.box(unit)) >= farDistance * farDistance);
  }

  #readyLod(ring, unit) {
    if (!this.#ready.has(unit)) this.#ready.set(unit, this.finestLod(ring, unit, this.#isFar(ring, unit)));
    return this.#ready.get(unit);
  }

  #bestLod(ring, unit) {
    if (!this.#best.has(unit)) this.#best.set(unit, this.bestLod(ring, unit, this.#isFar(ring, unit)));
    return this.#best.get(unit);
  }

  /** The finest LOD that a section can come to have. A component's sections share it. */
  #floor(x, z) {
    if (!this.lacksParts) return 0;
    const { scene, terrain } = this;
    const component = scene.rings[0].unitAt(x, z);
    if (!this.#floors.has(component)) {
      const lods = scene.rings.map((ring) => {
        const [unit, end] = [ring.unitAt(x, z), scene.ringEnd(ring)];
        return this.#square(ring.box(unit)) < end * end ? this.#bestLod(ring, unit) : Infinity;
      });
      this.#floors.set(component, Math.min(terrain.lastLod, ...lods));
    }
    return this.#floors.get(component);
  }

  /** The sides of a box, within one component, beyond which the floor is coarser than `lod`; as {side, lod}. */
  #coarserSides([x0, z0, x1, z1], lod) {
    if (!this.lacksParts || lod === this.terrain.lastLod) return [];
    return SIDES.flatMap(([dx, dz], side) => {
      const [x, z] = [dx > 0 ? x1 : x0 + dx, dz > 0 ? z1 : z0 + dz];
      const floor = x >= 0 && z >= 0 && this.terrain.hasGround([x, z]) ? this.#floor(x, z) : 0;
      return floor > lod ? [{ side, lod: floor }] : [];
    });
  }

  /** Those of a section's coarser sides whose neighbour has indices and is coarsened. */
  #skirts(x, z, lod) {
    return this.#coarserSides([x, z, x + 1, z + 1], lod).filter(({ side, lod: floor }) => {
      const [left, top] = [x + SIDES[side][0], z + SIDES[side][1]];
      return (
        this.terrain.section(x, z, lod, "index_count") &&
        this.terrain.section(left, top, floor, "index_count") &&
        this.#lodAt(this.#square([left, top, left + 1, top + 1])) < floor
      );
    });
  }

  /** For each LOD, the least squared distance to ground that is ready at that LOD, and late at finer ones. */
  #nearestByReadyLod() {
    const { rings } = this.scene;
    const squares = this.morphEnds.map(() => Infinity);
    const walk = (ring, unit, outer) => {
      const box = ring.box(unit);
      if (!this.terrain.hasGround(box)) return;
      const finest = Math.min(outer, this.#readyLod(ring, unit));
      const square = this.#square(box);
      if (square < ring.start * ring.start) {
        const inner = rings[ring.number - 1];
        for (const part of inner.unitsIn(box)) walk(inner, part, finest);
      } else if (finest < Infinity && finest > this.#floor(box[0], box[1])) {
        squares[finest] = Math.min(squares[finest], square);
      }
    };
    // Ground that takes the last LOD shortens none.
    const reach = this.morphEnds.at(-2) ?? 0;
    for (const unit of rings.at(-1).unitsNear(this.position[0], this.position[2], reach)) {
      walk(rings.at(-1), unit, Infinity);
    }
    return squares;
  }

  #shortenLods() {
    const { morphStarts: starts, morphEnds: ends } = this;
    const { lods, lastLod, edges } = this.terrain;
    const [across, down] = edges.map((along) => along[1] - along[0]);
    const diagonal = Math.sqrt(across * across + down * down);
    const squares = this.#nearestByReadyLod();
    for (let lod = lastLod - 1; lod >= this.scene.device.first_lod; lod--) {
      const nearest = Math.sqrt(Math.min(...squares.slice(lod + 1)));
      if (nearest < ends[lod]) ends[lod] = SHORT_OF * nearest;
      if (starts[lod + 1] < lods[lod + 1].morph_start)
        ends[lod] = Math.min(ends[lod], starts[lod + 1] - diagonal);
      if (ends[lod] < lods[lod].morph_end) starts[lod] = Math.min(starts[lod], ends[lod] - diagonal);
    }
  }

  #lodAt(square) {
    const ends = this.morphEnds;
    let lod = this.scene.device.first_lod;
    while (lod < ends.length - 1 && (ends[lod] <= 0 || square >= ends[lod] * ends[lod])) lod++;
    return lod;
  }

  #ringAt(square) {
    return this.scene.rings.findLast(({ start }) => square >= start * start);
  }

  /** The squared distance to the farthest section of a box. */
  #farthestSquare([x0, z0, x1, z1]) {
    const square = (x, z) => this.#square([x, z, x + 1, z + 1]);
    return Math.max(square(x0, z0), square(x1 - 1, z0), square(x0, z1 - 1), square(x1 - 1, z1 - 1));
  }

  /** Whether a box, from `low` to `high` metres, reaches inside each plane: at all, or with all its corners. */
  #inside(planes, box, low, high, wholly) {
    const { position } = this;
    const { edges } = this.terrain;
    for (const normal of planes) {
      const x = edges[0][normal[0] > 0 === wholly ? box[0] : box[2]] - position[0];
      const y = (normal[1] > 0 === wholly ? low : high) - position[1];
      const z = edges[1][normal[2] > 0 === wholly ? box[1] : box[3]] - position[2];
      if (x * normal[0] + y * normal[1] + z * normal[2] + (normal[3] ?? 0) < 0) return false;
    }
    return true;
  }

  /**
   * The units that draw the sections in view, nearest first, as {ring, number, far, patches}. A patch is
   * {box, lod, skirts}, and may hold sections that are all hole; one with skirts is a single section. `planes`
   * are the inward normals of the view's planes through the camera; one that misses the camera has a fourth number,
   * its equation's constant. The components in `omitted` are left out, whichever unit would draw them.
   *
   * The terrain is quartered until a square is out of view or alike all over, so the work follows the view.
   */
  units(planes, omitted = []) {
    const { terrain } = this;
    const [across, down] = terrain.groundSections.map(Math.ceil);
    const units = new Map();
    const visit = (x, z, side, gaps) => {
      if (x >= across || z >= down) return;
      const box = [x, z, Math.min(x + side, across), Math.min(z + side, down)];
      const ownGaps = gaps.filter(([x0, z0, x1, z1]) => x0 < box[2] && z0 < box[3] && x < x1 && z < z1);
      if (ownGaps.length && side <= terrain.record.sections) return;
      if (!ownGaps.length && this.#settle(planes, box, side, units)) return;
      const half = side / 2;
      for (const top of [z, z + half]) for (const left of [x, x + half]) visit(left, top, half, ownGaps);
    };
    const gaps = omitted.map((component) => terrain.rings[0].box(component));
    visit(0, 0, 2 ** (32 - Math.clz32(Math.max(across, down) - 1)), gaps);
    return [...units.values()].sort((a, b) => a.square - b.square);
  }

  /** Culls a square of sections, or gives it to one unit. Returns false if its parts differ. */
  #settle(planes, box, side, units) {
    const { terrain } = this;
    const [x, z] = box;
    const [low, high] = [terrain.low[1], terrain.high[1]];
    if (!this.#inside(planes, box, low, high, false)) return true;
    const nearest = this.#square(box);
    const [byDistance, own] = [this.#lodAt(nearest), this.#ringAt(nearest)];
    const mayBeCoarsened = this.lacksParts && byDistance < terrain.lastLod;
    if (mayBeCoarsened && side > terrain.record.sections) return false;
    const lod = mayBeCoarsened ? Math.max(byDistance, this.#floor(x, z)) : byDistance;
    const skirts = side === 1 ? this.#skirts(x, z, lod) : [];
    if (side === 1) {
      const lods = [lod, ...skirts.map((skirt) => skirt.lod)];
      const metres = (field) => lods.map((one) => terrain.metres(terrain.section(x, z, one, field)));
      const [least, greatest] = [Math.min(...metres("low")), Math.max(...metres("high"))];
      if (!this.#inside(planes, box, least, greatest, false)) return true;
    } else {
      if (!this.#inside(planes, box, low, high, true)) return false;
      const farthest = this.#farthestSquare(box);
      if (this.#lodAt(farthest) > lod || this.#ringAt(farthest) !== own) return false;
      if (this.#coarserSides(box, lod).length) return false;
    }
    const { rings } = this.scene;
    for (const ring of [...rings.slice(own.number), ...rings.slice(0, own.number).reverse()]) {
      if (ring.sections < side) return false;
      const number = ring.unitAt(x, z);
      if (this.#readyLod(ring, number) > lod) continue;
      if (!units.has(number))
        units.set(number, { ring, number, far: this.#isFar(ring, number), square: nearest, patches: [] });
      const unit = units.get(number);
      unit.square = Math.min(unit.square, nearest);
      unit.patches.push({ box, lod, skirts });
      break;
    }
    return true;
  }
}
