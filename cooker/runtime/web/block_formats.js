// The package's block formats, as WebGL names them.

import { Format } from "./format.js";

const ETC = "WEBGL_compressed_texture_etc";
const ASTC = "WEBGL_compressed_texture_astc";

// For each format, the extensions and constants that can take it: linear, then sRGB.
// WebGL 1 is given only the linear ones, since ETC1 has no other, and its shaders decode sRGB themselves.
const BLOCK_FORMATS = {
  bc1: [[["WEBGL_compressed_texture_s3tc", 0x83f0]], [["WEBGL_compressed_texture_s3tc_srgb", 0x8c4c]]],
  bc5: [[["EXT_texture_compression_rgtc", 0x8dbd]], []],
  bc7: [[["EXT_texture_compression_bptc", 0x8e8c]], [["EXT_texture_compression_bptc", 0x8e8d]]],
  // Every ETC1 block is an ETC2 block too.
  etc1: [
    [
      ["WEBGL_compressed_texture_etc1", 0x8d64],
      [ETC, 0x9274],
    ],
    [[ETC, 0x9275]],
  ],
  etc2_rgb: [[[ETC, 0x9274]], [[ETC, 0x9275]]],
  etc2_rgba: [[[ETC, 0x9278]], [[ETC, 0x9279]]],
  astc_4x4: [[[ASTC, 0x93b0]], [[ASTC, 0x93d0]]],
  astc_6x6: [[[ASTC, 0x93b4]], [[ASTC, 0x93d4]]],
  astc_8x8: [[[ASTC, 0x93b7]], [[ASTC, 0x93d7]]],
};

// WebGL refuses a top level in these whose sides are no multiple of 4.
const WHOLE_BLOCKS_ONLY = [Format.bc1, Format.bc5, Format.bc7];

export class BlockFormats {
  #constants = new Map();

  /** `hasExtension(name)` says whether WebGL has one, and switches it on. `decodesSrgb` is true of WebGL 2. */
  constructor(hasExtension, decodesSrgb) {
    const constant = (choices) => choices.find(([extension]) => hasExtension(extension))?.[1];
    for (const [name, [linear, srgb]] of Object.entries(BLOCK_FORMATS)) {
      const pair = [constant(linear), constant(decodesSrgb && srgb.length ? srgb : linear)];
      if (pair.every(Boolean)) this.#constants.set(Format[name], pair);
    }
  }

  /** Whether a texture in a block format can be uploaded with a top level of this size: a source's `takes`. */
  takes = (format, { width, height }) => {
    const hasPartBlocks = width % 4 > 0 || height % 4 > 0;
    return this.#constants.has(format) && !(hasPartBlocks && WHOLE_BLOCKS_ONLY.includes(format));
  };

  /** The internal format; undefined for a format that has no blocks, or that WebGL lacks. */
  constant(format, srgb) {
    return this.#constants.get(format)?.[Number(srgb)];
  }
}
