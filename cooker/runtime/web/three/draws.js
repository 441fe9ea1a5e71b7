// The meshes that make a plan's draw calls. Each has a material of its own, since three.js keeps uniforms there.

import * as THREE from "three";
import { fitToTerrain } from "./shading.js";

const MIXED_LODS = [0, 0, 0, 0];
const NOTHING = [0, -1]; // three.js makes no draw call for a range whose length is below 0
/** three.js binds as many textures as a list has, so each list is filled to its length in the shaders. */
const SAMPLER_LISTS = { u_weights: 4, u_layer_colors: 4, u_layer_surfaces: 4, u_color_pages: 2 };

function uniformValue(name, value) {
  if (name in SAMPLER_LISTS && Array.isArray(value)) {
    return Array.from({ length: SAMPLER_LISTS[name] }, (_, n) => (value[n] ?? value.at(-1))?.object);
  }
  return name === "u_weights" ? [value.object] : (value?.object ?? value);
}

/** It draws either in shadow maps or outside them, and never in both. */
class Draw extends THREE.Mesh {
  uniforms = {};
  #buffers = [];
  #range = NOTHING;

  constructor(gpu, material, isForShadows) {
    super(new THREE.BufferGeometry(), material);
    Object.assign(this, { gpu, isForShadows });
    this.matrixAutoUpdate = false;
    this.geometry.boundingBox = new THREE.Box3();
    this.geometry.boundingSphere = new THREE.Sphere();
  }

  /** Takes what `Buffers.of` gives. */
  setBuffers({ grid, gridLods, lod, heights, indices, first, count }, indexBytes) {
    const { geometry, gpu } = this;
    const buffers = [grid, gridLods, heights, indices];
    if (buffers.some((buffer, n) => buffer !== this.#buffers[n])) {
      this.#dropBuffers();
      this.#buffers = buffers;
      geometry.setAttribute("a_grid", gpu.attribute(grid, 4, 1));
      // Some drivers are slow with an attribute that has no buffer, even if it is not read.
      geometry.setAttribute("a_lod", gpu.attribute(gridLods ?? grid, 4, 1));
      if (heights) geometry.setAttribute("a_heights", gpu.attribute(heights, 2, 2));
      geometry.setIndex(gpu.attribute(indices, 1, indexBytes));
    }
    this.setUniforms({ u_lod: gridLods ? MIXED_LODS : lod });
    this.#range = [first, count];
    this.onAfterShadow();
  }

  onBeforeShadow() {
    this.geometry.setDrawRange(...(this.isForShadows ? this.#range : NOTHING));
  }

  onAfterShadow() {
    this.geometry.setDrawRange(...(this.isForShadows ? NOTHING : this.#range));
  }

  setUniforms(values) {
    for (const name in values) (this.uniforms[name] ??= {}).value = uniformValue(name, values[name]);
  }

  /** The terrain answers rays for all its meshes. */
  raycast() {}

  /** Lets go of its buffers and textures. It can be used again. */
  clearDraw() {
    this.#dropBuffers();
    for (const uniform of Object.values(this.uniforms)) uniform.value = undefined;
  }

  /** Disposing ends the vertex arrays, which keep deleted buffers alive. It would delete shared buffers too. */
  #dropBuffers() {
    this.#buffers = [];
    this.geometry.setIndex(null);
    for (const name of Object.keys(this.geometry.attributes)) this.geometry.deleteAttribute(name);
    this.geometry.dispose();
  }

  disposeMaterials() {
    for (const one of [this.material, this.customDepthMaterial, this.customDistanceMaterial]) one?.dispose();
  }
}

/** One pass over ground that is seen. */
export class ColorDraw extends Draw {
  constructor(gpu, defines, onMaterial) {
    super(gpu, new THREE.MeshLambertMaterial({ name: "terrain" }), false);
    onMaterial?.(this.material);
    fitToTerrain(this.material, defines, this.uniforms);
  }

  /** Takes the `blend` of `Materials.pass`. */
  setBlend(blend) {
    Object.assign(this.material, {
      blending: blend ? THREE.CustomBlending : THREE.NoBlending,
      blendSrc: THREE.OneFactor,
      blendDst: blend === "add" ? THREE.OneFactor : THREE.OneMinusSrcAlphaFactor,
      blendSrcAlpha: THREE.ZeroFactor,
      blendDstAlpha: THREE.OneFactor,
    });
    this.setUniforms({ u_least_alpha: blend ? 0 : 1 });
  }
}

/** A unit in shadow maps, with its sections that are out of view. */
export class ShadowDraw extends Draw {
  constructor(gpu, defines) {
    super(gpu, new THREE.MeshBasicMaterial({ name: "terrain shadow", fog: false }), true);
    this.customDepthMaterial = fitToTerrain(new THREE.MeshDepthMaterial(), defines, this.uniforms);
    this.customDistanceMaterial = fitToTerrain(new THREE.MeshDistanceMaterial(), defines, this.uniforms);
  }
}

/** The draws of one sort. Idle ones are kept, since three.js deletes a program with its last material. */
export class DrawPool {
  #used = new Map();
  #idle = new Map();

  /** `make(defines)` gives a new draw. Those in use are children of `parent`. */
  constructor(parent, make) {
    Object.assign(this, { parent, make });
  }

  /** A draw for each {key, defines}: the one that it had in the last frame, if any. The others become idle. */
  take(wanted) {
    const names = wanted.map(({ key, defines }) => `${key} ${defines}`);
    const kept = new Set(names);
    for (const [name, { draw, idle }] of this.#used) {
      if (kept.has(name)) continue;
      draw.removeFromParent().clearDraw();
      idle.push(draw);
      this.#used.delete(name);
    }
    return wanted.map(({ defines }, n) => {
      if (!this.#used.has(names[n])) this.#used.set(names[n], this.#wake(defines));
      return this.#used.get(names[n]).draw;
    });
  }

  #wake(defines) {
    const variant = defines.join();
    if (!this.#idle.has(variant)) this.#idle.set(variant, []);
    const idle = this.#idle.get(variant);
    const draw = idle.pop() ?? this.make(defines);
    this.parent.add(draw);
    return { draw, idle };
  }

  dispose() {
    this.take([]);
    for (const draw of [...this.#idle.values()].flat()) draw.disposeMaterials();
    this.#idle.clear();
  }
}
