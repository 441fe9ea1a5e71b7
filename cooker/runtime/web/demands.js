// Which chunks a camera holds, by the streaming rules of docs/format.md. Tables are always held, and not listed.

import { Kind, TRAITS, WHOLE_TERRAIN } from "./format.js";

/** Of a chunk's demand: its distance squared, over its reach squared. */
export const FETCHED = 1.21;
export const KEPT = 1.33;
const NEARBY_CELLS = 32;
const SHARP_FACTOR = 0.2165;

const KINDS = Object.values(Kind).filter((kind) => TRAITS[kind].use !== "table");
const UNIT_KINDS = KINDS.filter((kind) => TRAITS[kind].owner !== "terrain");
const SHARED_KINDS = KINDS.filter((kind) => TRAITS[kind].owner !== "component" && kind !== Kind.alphaAtlas);

const share = (square, reach) => (reach > 0 ? square / (reach * reach) : Infinity);

/** An owner is a unit, an alpha page or the terrain: {box, chunks}, each chunk {place, reach, levelReach}. */
export class Demands {
  #units = new Map();
  #everywhere = [];
  #pagesByComponent = new Map();

  constructor(scene) {
    const { terrain } = scene;
    Object.assign(this, { scene, terrain });
    this.nearby = NEARBY_CELLS * Math.max(...terrain.record.cell_size);
    const whole = [0, 0, ...terrain.sectionCounts];
    const shared = SHARED_KINDS.flatMap((kind) => terrain.directory.places(kind));
    this.#everywhere.push(this.#owner(whole, shared, () => ({ reach: Infinity, levelReach: 0 })));
    for (const { page, ground } of terrain.alphaPages) {
      const isLocal = ground.some(Boolean);
      const places = terrain.directory.places(Kind.alphaAtlas, WHOLE_TERRAIN, page);
      const owner = this.#owner(isLocal ? ground : whole, places, (place) => this.#pageReaches(place));
      if (isLocal && scene.farDistance) this.#fileByComponent(owner);
      else this.#everywhere.push(owner);
    }
  }

  #fileByComponent(page) {
    for (const component of this.scene.rings[0].unitsIn(page.box)) {
      if (!this.#pagesByComponent.has(component)) this.#pagesByComponent.set(component, []);
      this.#pagesByComponent.get(component).push(page);
    }
  }

  /** The demand of each chunk that is under KEPT, by its place. Only units within reach are looked at. */
  at(x, z, altitude) {
    const demands = new Map();
    for (const { box, chunks } of this.#ownersNear(x, z)) {
      const level = this.terrain.levelSquare(x, z, box);
      for (const { place, reach, levelReach } of chunks) {
        const demand = Math.min(share(level + altitude * altitude, reach), share(level, levelReach));
        if (demand < KEPT) demands.set(place, demand);
      }
    }
    return demands;
  }

  /** The same for things that are not cameras, at each [x, y, z]: only what look-ups and rays need near them. */
  groundAround(positions) {
    const [demands, [ring]] = [new Map(), this.scene.rings];
    for (const [x, , z] of positions) {
      for (const unit of ring.unitsNear(x, z, this.nearby * Math.sqrt(KEPT))) {
        const { box, chunks } = this.#unitOwner(ring, unit);
        const demand = share(this.terrain.levelSquare(x, z, box), this.nearby);
        for (const { place, levelReach } of chunks) {
          const isAsked = levelReach > 0 || this.terrain.directory.get(place, "kind") === Kind.indices;
          if (isAsked && demand < (demands.get(place) ?? KEPT)) demands.set(place, demand);
        }
      }
    }
    return demands;
  }

  #ownersNear(x, z) {
    const { scene } = this;
    const owners = new Set(this.#everywhere);
    const unitsWithin = (ring, reach) => ring.unitsNear(x, z, reach * Math.sqrt(KEPT));
    for (const ring of scene.rings) {
      for (const unit of unitsWithin(ring, Math.max(scene.ringEnd(ring), this.nearby))) {
        owners.add(this.#unitOwner(ring, unit));
      }
    }
    for (const component of unitsWithin(scene.rings[0], scene.farDistance)) {
      for (const page of this.#pagesByComponent.get(component) ?? []) owners.add(page);
    }
    return owners;
  }

  #unitOwner(ring, unit) {
    if (!this.#units.has(unit)) {
      const places = UNIT_KINDS.flatMap((kind) => this.terrain.directory.places(kind, unit));
      this.#units.set(
        unit,
        this.#owner(ring.box(unit), places, (place) => this.#unitReaches(ring, place)),
      );
    }
    return this.#units.get(unit);
  }

  #owner(box, places, reaches) {
    const { terrain, device } = this.scene;
    const used = terrain.hasGround(box) ? places.filter((place) => terrain.isUsed(place, device)) : [];
    return { box, chunks: used.map((place) => ({ place, ...reaches(place) })) };
  }

  #pageReaches(place) {
    const { directory, record } = this.terrain;
    const takeover = this.#mipTakeover(record.paint_texels, directory.nextLevel(place));
    return { reach: Math.min(takeover, this.scene.farDistance || Infinity), levelReach: 0 };
  }

  #unitReaches(ring, place) {
    const { scene } = this;
    const { directory } = this.terrain;
    const [kind, next] = [directory.get(place, "kind"), directory.nextLevel(place)];
    const { use, texels, levels } = TRAITS[kind];
    if (kind === Kind.map) {
      const distance = scene.mapDistance ?? this.terrain.maps[directory.get(place, "index")].distance;
      return { reach: Math.min(distance, scene.ringEnd(ring)), levelReach: this.nearby };
    }
    if (use === "samples") return { reach: 0, levelReach: this.nearby };
    const takeover = texels ? this.#mipTakeover(ring.texels[texels], next) : this.#lodTakeover(kind, next);
    const paintEnd = (kind === Kind.weights && scene.farDistance) || Infinity;
    const reach = Math.min(takeover, paintEnd, scene.ringEnd(ring));
    return {
      reach: reach > ring.start ? reach : 0,
      levelReach: levels === "lods" && ring.number === 0 ? this.nearby : 0,
    };
  }

  #lodTakeover(kind, lod) {
    const { lods, record } = this.terrain;
    if (lod >= lods.length) return Infinity;
    const holdsNormals = kind === Kind.heightTexture && !record.normal_texels;
    return Math.max(lods[lod - 1].morph_end, holdsNormals ? this.#sharp(lods[lod].section_quads) : 0);
  }

  #mipTakeover(texels, mip) {
    return texels >> mip < 2 ? Infinity : this.#sharp((texels >> mip) - 1);
  }

  #sharp(steps) {
    const { terrain, device } = this.scene;
    return (Math.max(...terrain.sectionSize) / steps) * device.screen_height * SHARP_FACTOR || Infinity;
  }
}
