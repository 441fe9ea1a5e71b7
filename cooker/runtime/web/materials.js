// The shader variant, and each pass's textures and uniforms, for the material modes. docs/shaders.md names them.

import { Feature, Kind, WHOLE_TERRAIN } from "./format.js";
import { slotOf } from "./splats.js";
import { Material, NONE } from "./terrain.js";

const OVER = "over";
const ADD = "add";
const SPLAT_SLOTS = 32;
const DETILE_REPEATS = 1024; // after so many, the patches of a detiled layer recur

const defined = (choices) =>
  Object.keys(choices)
    .filter((name) => choices[name])
    .map((name) => `TERRAIN_${name}`);

export class Materials {
  constructor(loading, resources) {
    Object.assign(this, { loading, resources, terrain: loading.terrain });
  }

  get device() {
    return this.loading.scene.device;
  }

  geometryDefines(ring) {
    const { terrain, resources } = this;
    const heightTexture = terrain.heightKind(ring) === Kind.heightTexture;
    return defined({
      EXTENT: true,
      HEIGHT_MIPS: heightTexture && resources.heightsHalve,
      HEIGHT_SHEET: heightTexture && !resources.heightsHalve,
      NORMAL_MAP: heightTexture && terrain.record.normal_texels,
    });
  }

  /** A unit's variant. An engine whose target is not sRGB adds TERRAIN_ENCODE_SRGB. */
  defines({ ring, far }) {
    const { terrain, resources } = this;
    const { record } = terrain;
    // With no layers, a colour map serves at every distance.
    const material = far ? Material.none : record.material;
    const weights = material === Material.weights;
    const full = weights && terrain.shadesFully(this.device);
    const anyHas = (feature) => terrain.layers.some(({ features }) => features & feature);
    const hasNormals = !this.device.plain_shading && resources.arrayLayers[Kind.layerNormal].length;
    return [
      ...this.geometryDefines(ring),
      ...defined({
        LIGHT: record.light_texels,
        DECODE_SRGB: !resources.gpu.decodesSrgb,
        FAR: material === Material.none && record.color_texels,
        FADE: material !== Material.none && record.color_texels,
        WEIGHTS: weights,
        MONOCHROME: material === Material.monochrome,
        SPLAT_BATCH: material === Material.splats,
        ATLAS_MIPS: material === Material.splats && resources.gpu.atlasMips,
        DETAIL_NORMALS: weights && terrain.usesHeightTextures && hasNormals,
        FULL_SHADING: full,
        LAYER_ARRAYS: full && record.layer_arrays,
        TRIPLANAR: full && anyHas(Feature.triplanar),
        DETILE: full && anyHas(Feature.detile),
        TINT: full && record.color_tint,
      }),
    ];
  }

  /** What all passes over a unit share. */
  unitUniforms(ring, number, inPlaceOfLight) {
    const kinds = [Kind.heightTexture, Kind.normals, Kind.weights, Kind.light, Kind.farColor];
    const [heights, normals, weights, ownLight, farColor] = kinds.map((kind) =>
      this.resources.get(kind, number),
    );
    const light = inPlaceOfLight ?? ownLight;
    return {
      u_map_texels: [normals ?? heights, weights, light, farColor].map((map) =>
        Math.max(1, (map?.width ?? 1) / ring.sections),
      ),
      u_normals: normals,
      u_light: light,
      u_far_color: farColor,
      u_heights: heights,
      u_height_levels: heights?.table,
      u_height_lods: heights?.lods,
    };
  }

  /**
   * What one of a unit's calls needs, as {uniforms, blend, layers}. Shaders give premultiplied colour: `blend` is
   * "over" or "add", or undefined to replace what is there. `layers` has the layer in each slot.
   */
  pass({ number, far }, call, position) {
    const { material } = this.terrain.record;
    if (far || material === Material.none) return { uniforms: {}, layers: [] };
    if (material === Material.splats) return this.#splatPass(call, position);
    const { slots, weights } = this.#slots(number);
    if (material === Material.monochrome) return this.#monochromePass(number, slots, weights, position);
    const { pass } = call;
    if (this.terrain.shadesFully(this.device)) return this.#fullPass(slots, weights, pass, position);
    if (this.terrain.usesHeightTextures) return this.#arrayPass(slots, weights, position);
    return this.#fourLayerPass(slots.slice(4 * pass, 4 * pass + 4), weights[pass], pass, position);
  }

  /** A layer's u and v under the camera, brought within half a repeat of 0, and its uv_scale. */
  #layerUv(layer, position) {
    const { origin } = this.terrain.record;
    const repeats = this.terrain.layers[layer].uv_scale;
    const [u, v] = [(position[0] - origin[0]) * repeats, (position[2] - origin[1]) * repeats];
    return [u - Math.round(u), v - Math.round(v), repeats];
  }

  /** Four slots for each weight texture. An empty slot has no weight, and borrows a layer that is there. */
  #slots(number) {
    const { slots: stored, weight_textures: count, layer_mask: mask } = this.terrain.components.row(number);
    const present = mask.toString(2).length - 1;
    const slots = stored.slice(0, 4 * Math.max(1, count)).map((layer) => (layer === NONE ? present : layer));
    const weights = count
      ? Array.from({ length: count }, (_, index) => this.resources.get(Kind.weights, number, index))
      : [this.resources.fullWeights[Math.max(0, stored.indexOf(present))]];
    return { slots, weights };
  }

  #fourLayerPass(layers, weights, place, position) {
    const uniforms = {
      u_weights: weights,
      u_layer_colors: layers.map((layer) => this.resources.get(Kind.layerColor, WHOLE_TERRAIN, layer)),
      u_layer_uv: layers.flatMap((layer) => this.#layerUv(layer, position)),
    };
    return { uniforms, layers, blend: place ? ADD : undefined };
  }

  #arrayPass(layers, weights, position) {
    const { resources } = this;
    const uniforms = {
      u_weights: weights,
      u_slot_count: layers.length,
      u_layer_colors: resources.array(Kind.layerColor),
      u_layer_normals: resources.array(Kind.layerNormal),
      u_layer_uv: layers.flatMap((layer) => this.#layerUv(layer, position)),
      u_layer_slices: layers.flatMap((layer) => [
        layer,
        resources.arrayLayers[Kind.layerNormal].indexOf(layer),
      ]),
    };
    return { uniforms, layers };
  }

  #fullPass(slots, weights, pass, position) {
    const { record, layers: rows, usesHeightTextures } = this.terrain;
    const shown = usesHeightTextures ? [0, slots.length] : [4 * pass, 4 * pass + 4];
    const layers = record.layer_arrays ? slots : slots.slice(...shown);
    const uniforms = {
      ...(record.layer_arrays ? this.#fullArrays(layers) : this.#fullTextures(layers)),
      u_weights: record.layer_arrays ? weights : weights[pass],
      u_pass_slots: shown,
      u_layer_uv: layers.flatMap((layer) => this.#layerUv(layer, position)),
      u_layer_repeats: layers.flatMap((layer) => this.#layerRepeats(layer, position)),
      u_layer_features: layers.flatMap((layer) => [rows[layer].features, rows[layer].height_grain]),
      u_tints: layers.flatMap((layer) => rows[layer].tint),
      u_color_tint: record.color_tint,
    };
    const isShown = (slot) => !record.layer_arrays || (slot >= shown[0] && slot < shown[1]);
    const shownLayers = layers.map((layer, slot) => (isShown(slot) ? layer : NONE));
    return { uniforms, layers: shownLayers, blend: pass ? ADD : undefined };
  }

  /** A sampler that is not read must still name a texture, so the colours stand in for absent surfaces. */
  #fullArrays(layers) {
    const { terrain, resources } = this;
    const colors = resources.array(terrain.colorKind(0, this.device));
    const withSurface = resources.arrayLayers[Kind.layerSurface];
    return {
      u_slot_count: layers.length,
      u_layer_colors: colors,
      u_layer_surfaces: resources.array(Kind.layerSurface) ?? colors,
      u_layer_slices: layers.flatMap((layer) => [layer, withSurface.indexOf(layer)]),
    };
  }

  #fullTextures(layers) {
    const texture = (kind, layer) => this.resources.get(kind, WHOLE_TERRAIN, layer);
    const colors = layers.map((layer) => texture(this.terrain.colorKind(layer, this.device), layer));
    return {
      u_layer_colors: colors,
      u_layer_surfaces: layers.map((layer, slot) => texture(Kind.layerSurface, layer) ?? colors[slot]),
    };
  }

  /** The whole repeats that #layerUv leaves out, along x, y and z; and what is left along y. */
  #layerRepeats(layer, [x, y, z]) {
    const { record, layers } = this.terrain;
    const fromOrigin = [x - record.origin[0], y, z - record.origin[1]];
    const repeats = fromOrigin.map((metres) => metres * layers[layer].uv_scale);
    return [...repeats.map((w) => Math.round(w) % DETILE_REPEATS), repeats[1] - Math.round(repeats[1])];
  }

  #monochromePass(number, layers, weights, position) {
    const { terrain } = this;
    const uniforms = {
      u_weights: weights[0],
      u_monochrome: this.resources.get(
        Kind.monochrome,
        WHOLE_TERRAIN,
        terrain.components.get(number, "palette"),
      ),
      u_tints: layers.slice(0, 4).flatMap((layer) => terrain.layers[layer].tint),
      u_layer_uv: this.#layerUv(0, position),
    };
    return { uniforms, layers };
  }

  #splatPass({ pass, pagePair, alphaPage, coats }, position) {
    const { terrain, resources } = this;
    const [layers, slotUv] = [[], new Float32Array(3 * SPLAT_SLOTS)];
    terrain.layers.forEach(({ page }, layer) => {
      if (page >> 1 !== pagePair) return;
      layers[slotOf(terrain, layer)] = layer;
      slotUv.set(this.#layerUv(layer, position), 3 * slotOf(terrain, layer));
    });
    const pages = terrain.colorPages.slice(2 * pagePair, 2 * pagePair + 2);
    const colors = pages.map(({ page }) => resources.get(Kind.colorAtlas, WHOLE_TERRAIN, page));
    // Bases read no alpha, so their page need not be there. The sampler must still name a texture.
    const alphas = resources.get(Kind.alphaAtlas, WHOLE_TERRAIN, alphaPage) ?? colors[0];
    const { columns, rows } = terrain.alphaPages[alphaPage] ?? pages[0];
    const uniforms = {
      u_coats: coats,
      u_slot_uv: slotUv,
      u_color_pages: colors,
      u_color_cells: pages.flatMap((page, n) => [
        1 / page.columns,
        1 / page.rows,
        colors[n].width / page.columns,
        page.gutter_texels / page.cell_texels,
      ]),
      u_alpha_atlas: alphas,
      u_alpha_size: [1 / columns, 1 / rows],
      u_alpha_texels: Math.max(1, alphas.width / columns),
    };
    return { uniforms, layers, blend: pass ? OVER : undefined };
  }
}
