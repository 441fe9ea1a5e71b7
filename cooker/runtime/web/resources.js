// The package's buffers and textures on the GPU. Each is made again when its chain gains or loses a level,
// since OpenGL ES 2 cannot add a finer mip to a texture.
//
// The engine makes them, through a `gpu` that has:
//   texture(levels, sampler), array(slices, sampler)
//                        give {object}, and any other fields. A level is {format, width, height, data}, a slice is
//                        a list of levels, finest first, and `sampler` is {srgb, repeats, nearest, anisotropic}
//   buffer(use, bytes)   gives a buffer for "vertices", "indices" or "joined indices", from a Uint8Array
//   deleteTexture(object), deleteBuffer(buffer)
//   largestTexture       its greatest side
//   decodesSrgb          whether it has sRGB textures
//   atlasMips            whether its shaders can choose an atlas's mip

import { Feature, Format, Kind, TRAITS, WHOLE_TERRAIN } from "./format.js";

const isAtlas = (kind) => TRAITS[kind].index === "page";
const byteCount = (levels) => levels.reduce((sum, level) => sum + level.data.length, 0);

/** How a kind's textures are read, as docs/shaders.md has it. */
export function samplerOf(kind) {
  return {
    srgb: TRAITS[kind].color_space === "srgb",
    repeats: TRAITS[kind].owner === "terrain",
    nearest: kind === Kind.collision,
    // Anisotropic taps would reach past an atlas cell's gutter.
    anisotropic: !isAtlas(kind),
  };
}

/** Typed arrays end to end. */
export function joinedBytes(pieces) {
  const bytes = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.byteLength, 0));
  let offset = 0;
  for (const piece of pieces) {
    bytes.set(new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength), offset);
    offset += piece.byteLength;
  }
  return bytes;
}

/** A texture is {object, bytes, width}, vertices are {buffer, bytes}, and indices have one such in `lods` for each. */
export class Resources {
  /** Of the package's own data, as uploaded. */
  bytes = 0;
  objects = 0;
  #made = new Map();
  #changed = new Set();

  /**
   * Give `outdate` each chain of the store that changes, and call `refresh` before each frame. If the store will
   * only ever serve one device, give that as `onlyDevice`: bytes that no later upload needs are then freed.
   */
  constructor(gpu, store, { onlyDevice } = {}) {
    const { terrain } = store;
    Object.assign(this, { gpu, terrain, store, onlyDevice });
    // One texel that is full in one channel: the weights of a component that has one layer.
    this.fullWeights = [0, 1, 2, 3].map((channel) => {
      const data = Uint8Array.from([0, 1, 2, 3], (n) => (n === channel ? 255 : 0));
      return this.#makeTexture(Kind.weights, [{ format: Format.rgba8, width: 1, height: 1, data }]);
    });
    this.heightsHalve = terrain.record.section_quads % 2 === 1;
    const numbers = terrain.layers.map((_, layer) => layer);
    const having = (features) => numbers.filter((layer) => terrain.layers[layer].features & features);
    this.arrayLayers = {
      [Kind.layerColor]: numbers,
      [Kind.layerNormal]: numbers.filter((layer) => terrain.layers[layer].has_normal),
      [Kind.layerColorHeight]: having(Feature.height),
      [Kind.layerSurface]: having(Feature.surface),
    };
  }

  /** Notes a chain whose usable levels have changed. */
  outdate(chain) {
    if (TRAITS[chain.kind].use === "samples") this.#delete(chain);
    else this.#changed.add(chain);
  }

  /** A component's texture of one of the game's maps, if any mip is held. It is made when it is first shown. */
  map(component, index) {
    const chain = this.store.chain(Kind.map, component, index);
    if (chain?.usable.length && !this.#made.has(chain)) this.#keep(chain, this.#make(chain));
    return this.#made.get(chain);
  }

  #keep(key, made) {
    this.#made.set(key, made);
    this.bytes += made.bytes;
    this.objects += made.buffers?.length ?? 1;
  }

  /** Catches up with the store. It deletes before it makes, so that the GPU never holds both. */
  refresh() {
    const keys = new Set([...this.#changed].map((chain) => (this.#isArray(chain.kind) ? chain.kind : chain)));
    for (const key of keys) for (const chain of this.#chainsOf(key)) this.#dropFreed(chain);
    this.#changed.clear();
    for (const key of keys) this.#delete(key);
    for (const key of keys) {
      const made = typeof key === "number" ? this.#makeArray(key) : key.usable.length && this.#make(key);
      if (made) this.#keep(key, made);
      if (made && this.onlyDevice) this.#freeFinest(this.#chainsOf(key));
    }
  }

  #chainsOf(key) {
    return typeof key === "number" ? this.#slices(key).filter(Boolean) : [key];
  }

  /** The finest mip is three quarters of a texture, and once that is there the next change can only drop it. */
  #freeFinest(chains) {
    if (chains.some(({ kind }) => TRAITS[kind].use !== "texture" || kind === Kind.heightTexture)) return;
    const { directory } = this.terrain;
    const isWhole = ({ kind, unit, index }) =>
      directory
        .places(kind, unit, index)
        .every((place) => this.store.has(place) || !this.terrain.isUsed(place, this.onlyDevice));
    if (chains.every(isWhole)) for (const chain of chains) chain.levels[chain.first].data = null;
  }

  /** Where a freed level is needed after all, as when a context was lost, its chunk is dropped to be fetched again. */
  #dropFreed({ kind, unit, index, levels }) {
    levels.forEach((level, number) => {
      if (level?.data === null) this.store.remove(this.terrain.directory.find(kind, unit, index, number));
    });
  }

  get(kind, unit = WHOLE_TERRAIN, index = 0) {
    return this.#made.get(this.store.chain(kind, unit, index));
  }

  #isArray(kind) {
    const { usesHeightTextures, record } = this.terrain;
    if (TRAITS[kind].index !== "layer") return false;
    return usesHeightTextures || (record.layer_arrays > 0 && kind !== Kind.layerColor);
  }

  /** The array of all layers' textures of one kind. */
  array(kind) {
    return this.#made.get(kind);
  }

  #slices(kind) {
    return this.arrayLayers[kind].map((layer) => this.store.chain(kind, WHOLE_TERRAIN, layer));
  }

  #makeArray(kind) {
    const chains = this.#slices(kind);
    const first = Math.max(...chains.map((chain) => chain?.first ?? Infinity));
    if (first === Infinity) return undefined;
    const slices = chains.map((chain) => this.#fitting(chain.levels.slice(first)));
    return {
      ...this.gpu.array(slices, samplerOf(kind)),
      bytes: byteCount(slices.flat()),
      width: slices[0][0].width,
    };
  }

  #make({ kind, first, usable: levels }) {
    if (TRAITS[kind].use === "vertex buffer") {
      return this.#makeBuffer("vertices", joinedBytes(levels.reverse().map((level) => level.data)));
    }
    if (kind === Kind.indices) {
      const made = levels.map(({ data }) => this.#makeBuffer("indices", data));
      const buffers = made.map(({ buffer }) => buffer);
      return { lods: [...Array(first), ...made], bytes: byteCount(levels), buffers };
    }
    if (kind !== Kind.heightTexture) return this.#makeTexture(kind, levels);
    const sheet = !this.heightsHalve && heightSheet(levels);
    const table = new Int32Array(32);
    levels.forEach((_, n) => {
      const place = sheet ? [...sheet.places[n], 0] : [0, 0, n];
      table.set([...place, this.terrain.lods[first + n].section_quads], 4 * (first + n));
    });
    const texture = sheet
      ? { ...this.#makeTexture(kind, [sheet]), width: levels[0].width }
      : this.#makeTexture(kind, levels);
    return { ...texture, table, lods: [first, this.terrain.lastLod] };
  }

  #makeBuffer(use, data) {
    const buffer = this.gpu.buffer(use, data);
    return { buffer, buffers: [buffer], bytes: data.length };
  }

  #makeTexture(kind, chain) {
    const levels = this.#fitting(chain).slice(0, isAtlas(kind) && !this.gpu.atlasMips ? 1 : undefined);
    return { ...this.gpu.texture(levels, samplerOf(kind)), bytes: byteCount(levels), width: levels[0].width };
  }

  /** Without the mips that are too large for this GPU. */
  #fitting(levels) {
    const fits = ({ width, height }) => Math.max(width, height) <= this.gpu.largestTexture;
    return levels.filter((level) => levels.length === 1 || fits(level));
  }

  #delete(key) {
    const old = this.#made.get(key);
    if (!old) return;
    if (old.object) this.gpu.deleteTexture(old.object);
    for (const buffer of old.buffers ?? []) this.gpu.deleteBuffer(buffer);
    this.#made.delete(key);
    this.bytes -= old.bytes;
    this.objects -= old.buffers?.length ?? 1;
  }

  /** Deletes all that it has made. */
  close() {
    for (const key of this.#made.keys()) this.#delete(key);
    for (const { object } of this.fullWeights.splice(0)) this.gpu.deleteTexture(object);
  }
}

/** Height LODs that do not halve, as one level: the finest, and the others in a column to its right. */
function heightSheet(levels) {
  const [finest, ...others] = levels;
  const places = [[0, 0]];
  let columnHeight = 0;
  for (const level of others) {
    places.push([finest.width, columnHeight]);
    columnHeight += level.height;
  }
  const [width, height] = [finest.width + (others[0]?.width ?? 0), Math.max(finest.height, columnHeight)];
  const data = new Uint8Array(4 * width * height);
  levels.forEach((level, n) => {
    const [[left, top], rowBytes] = [places[n], 4 * level.width];
    for (let row = 0; row < level.height; row++) {
      data.set(level.data.subarray(row * rowBytes, (row + 1) * rowBytes), 4 * ((top + row) * width + left));
    }
  });
  return { format: finest.format, width, height, data, places };
}
