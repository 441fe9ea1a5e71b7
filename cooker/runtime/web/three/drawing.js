// All that a terrain has in one WebGL context, and each frame's meshes.

import { Object3D } from "three";
import { Buffers, Materials, Planner, Resources } from "../index.js";
import { ColorDraw, DrawPool, ShadowDraw } from "./draws.js";
import { Gpu } from "./gpu.js";

// Passes must keep their order, and near ground should come first. All come before objects of the default order.
const FIRST_ORDER = -0.5;
const ORDER_STEP = 1e-6;

export class Drawing {
  /** The shaders' places count from the camera, so this parent of the meshes stands where that does. */
  root = new Object3D();
  #units = [];

  constructor(loading, renderer, { anisotropy, onMaterial }) {
    const { terrain, store } = loading;
    const gpu = new Gpu(renderer, anisotropy);
    Object.assign(this, { terrain, planner: new Planner(loading) });
    this.resources = new Resources(gpu, store, { onlyDevice: loading.scene.device });
    for (const chain of store.chains) this.resources.outdate(chain);
    this.resources.refresh();
    this.materials = new Materials(loading, this.resources);
    [this.seen, this.casting] = [
      (defines) => new ColorDraw(gpu, defines, onMaterial),
      (defines) => new ShadowDraw(gpu, defines),
    ].map((make) => ({ pool: new DrawPool(this.root, make), buffers: new Buffers(this.resources) }));
  }

  /** For a camera at `position`, with the `planes` of its view. `owner` has the flags of an Object3D. */
  update(position, planes, owner) {
    const { planner, materials, terrain } = this;
    this.resources.refresh();
    this.root.position.fromArray(position);
    const view = planner.view(position);
    this.#units = planner.units(view, planes);
    const seen = this.#arrange(this.seen, view, this.#units, (unit) => materials.defines(unit));
    seen.forEach(({ draw, unit, call }, n) => {
      const { uniforms, blend } = materials.pass(unit, call, position);
      draw.setUniforms({ ...uniforms, u_sun_direction: terrain.record.sun_direction });
      draw.setBlend(blend);
      draw.renderOrder = FIRST_ORDER + n * ORDER_STEP;
      draw.receiveShadow = owner.receiveShadow;
      // What the planner has not culled, three.js culls for each camera that renders it.
      draw.frustumCulled = planes.length === 0;
    });
    const casters = owner.castShadow ? planner.units(view, [], { depthOnly: true }) : [];
    const casting = this.#arrange(this.casting, view, casters, ({ ring }) => materials.geometryDefines(ring));
    for (const { draw } of casting) {
      draw.castShadow = true;
      draw.material.shadowSide = owner.shadowSide;
    }
    for (const { draw } of [...seen, ...casting]) draw.layers.mask = owner.layers.mask;
    this.root.updateWorldMatrix(false, true, true);
  }

  /** Gives each call of some units a draw with its place and its buffers. Returns {draw, unit, call} for each. */
  #arrange({ pool, buffers }, view, units, definesOf) {
    const wanted = units.flatMap((unit) => {
      const defines = definesOf(unit);
      return unit.calls.map((call) => ({ key: `${call.key} ${call.pass}`, defines, unit, call }));
    });
    buffers.prepare(wanted.map(({ call }) => call));
    return pool.take(wanted).map((draw, n) => {
      const { unit, call } = wanted[n];
      draw.setBuffers(buffers.of(unit, call), this.terrain.record.index_bytes);
      for (const values of [
        view.uniforms,
        unit.uniforms,
        this.materials.unitUniforms(unit.ring, unit.number),
      ])
        draw.setUniforms(values);
      this.#bound(draw.geometry, unit);
      return { draw, unit, call };
    });
  }

  #bound({ boundingBox: box, boundingSphere: sphere }, { ring, number }) {
    const { edges, low, high } = this.terrain;
    const [x0, z0, x1, z1] = ring.box(number);
    box.min.set(edges[0][x0], low[1], edges[1][z0]).sub(this.root.position);
    box.max
      .set(Math.min(edges[0][x1], high[0]), high[1], Math.min(edges[1][z1], high[2]))
      .sub(this.root.position);
    box.getBoundingSphere(sphere);
  }

  get counts() {
    const units = this.#units;
    const calls = units.flatMap((unit) => unit.calls);
    const perUnit = units.map((unit) => this.planner.calls.sectionsPerLod(unit));
    const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
    return {
      drawCalls: calls.length,
      triangles: sum(calls.flatMap(({ ranges }) => ranges.map(({ count }) => count / 3))),
      groups: units.filter(({ ring }) => ring.number > 0).length,
      sectionsPerLod: this.terrain.lods.map((_, lod) => sum(perUnit.map((counts) => counts[lod]))),
      gpuBytes: this.resources.bytes + this.seen.buffers.joined.bytes + this.casting.buffers.joined.bytes,
    };
  }

  dispose() {
    for (const { pool, buffers } of [this.seen, this.casting]) {
      pool.dispose();
      buffers.prepare([]);
    }
    this.resources.close();
    this.root.removeFromParent();
  }
}
