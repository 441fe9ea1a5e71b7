// What a game asks about the ground, answered from the chunks that are held. Places are in metres, and are
// clamped to the ground. All is held near the camera, and near the positions that a Loading follows.

import { Kind } from "./format.js";
import { groundHeight, locate, roughGroundHeight } from "./ground.js";
import { mapValue } from "./maps.js";
import { finestMesh } from "./meshes.js";
import { castRay } from "./rays.js";
import { NONE } from "./terrain.js";

const HOLE = 127;

export class LookUps {
  constructor(loading) {
    Object.assign(this, { loading, terrain: loading.terrain });
  }

  /** Metres of the finest unmorphed mesh that is held there, holes ignored; or an estimate, before any is. */
  heightAt(x, z) {
    const mesh = this.#meshAt(x, z);
    if (!mesh) return roughGroundHeight(this.terrain, x, z);
    return groundHeight(this.terrain, mesh.ring, x, z, mesh.lod, mesh.level);
  }

  /** Whether that mesh has a hole there; undefined before any is held. */
  isHoleAt(x, z) {
    const mesh = this.#meshAt(x, z);
    return mesh?.isHole(...locate(this.terrain, x, z, mesh.quads).map(({ quad }) => quad % mesh.quads));
  }

  /** The name of the physical material; null over a hole; undefined where no collision is held. */
  materialAt(x, z) {
    const { record, lods, physicalMaterials } = this.terrain;
    if (record.collision_lod === NONE) return undefined;
    const { collision_index: index } = this.loading.scene.device;
    const found = this.#samples(
      Kind.collision,
      index,
      x,
      z,
      lods[record.collision_lod + index].section_quads,
    );
    if (!found) return undefined;
    const { level, across, down } = found;
    // A heightfield's rows run along x, and its quad that straddles the ground's edge is whole.
    const sample = 4 * (across.quad * level.width + down.quad);
    const isFirstTriangle = across.along * across.share >= down.along * down.share;
    const material = level.data[sample + (isFirstTriangle ? 2 : 3)] & HOLE;
    return material === HOLE ? null : physicalMaterials[material].name;
  }

  /** One of the game's own maps, from 0 to 1, at its finest mip that is held; undefined where none is. */
  mapAt(name, x, z) {
    const { store, extras } = this.loading;
    return mapValue(this.terrain, extras, name, x, z) ?? mapValue(this.terrain, store, name, x, z);
  }

  /** 0 in the terrain's shadow to 1 in the sun; undefined where no baked shade is held. */
  sunAt(x, y, z) {
    const { shade_cells: cells, shade_softness: softness } = this.terrain.record;
    const found = cells && this.#samples(Kind.shade, 0, x, z, cells);
    if (!found) return undefined;
    const { level, across, down } = found;
    const probes = new Float32Array(level.data.buffer, level.data.byteOffset, level.width * level.height);
    const between = (at) => probes[at] * (1 - across.along) + probes[at + 1] * across.along;
    const first = down.quad * level.width + across.quad;
    const shade = between(first) * (1 - down.along) + between(first + level.width) * down.along;
    return Math.min(Math.max(0.5 + (y - shade) / (2 * softness), 0), 1);
  }

  /** As `castRay`, with the `material` of `materialAt` too. */
  raycast(origin, direction, maxDistance) {
    const hit = castRay(this.loading, origin, direction, maxDistance);
    return hit && { ...hit, material: this.materialAt(hit.point[0], hit.point[2]) };
  }

  #meshAt(x, z) {
    return finestMesh(this.loading, ...locate(this.terrain, x, z, 1).map(({ quad }) => quad));
  }

  /** A component's grid of samples with `steps` a section, if it is held, and where in it a place lies. */
  #samples(kind, index, x, z, steps) {
    const { rings, record } = this.terrain;
    const place = locate(this.terrain, x, z, steps);
    const component = rings[0].unitAt(...place.map(({ quad }) => Math.floor(quad / steps)));
    const level = this.loading.level(kind, component, index, 0);
    const [across, down] = place.map((axis) => ({ ...axis, quad: axis.quad % (record.sections * steps) }));
    return level && { level, across, down };
  }
}
