// Block-compressed images as RGBA8, for a GPU that lacks their format. The decoders follow the Khronos Data
// Format Specification. Each takes a block's bytes, and fills a Uint8ClampedArray with its texels, row by row.

import { BLOCKS } from "../format.js";
import { decodeAstc } from "./astc.js";
import { decodeBc1, decodeBc5 } from "./bc.js";
import { decodeBc7 } from "./bc7.js";
import { decodeEtc2, decodeEtc2WithAlpha } from "./etc.js";

const DECODERS = {
  bc1: decodeBc1,
  bc5: decodeBc5,
  bc7: decodeBc7,
  etc1: decodeEtc2,
  etc2_rgb: decodeEtc2,
  etc2_rgba: decodeEtc2WithAlpha,
  astc_4x4: decodeAstc,
  astc_6x6: decodeAstc,
  astc_8x8: decodeAstc,
};

/** The [width, height] of each mip in a record's chunk. */
export function mipSizes({ width, height, lod_count: length }) {
  return Array.from({ length }, (_, mip) => [width, height].map((top) => Math.max(1, top >> mip)));
}

/** All the mips of a record's chunk, end to end. */
export function decodeBlocks(record, data) {
  const { name, side, bytes } = BLOCKS[record.format];
  const sizes = mipSizes(record);
  const image = new Uint32Array(sizes.reduce((sum, [width, height]) => sum + width * height, 0));
  const [block, texels] = [new Uint8Array(bytes), new Uint8ClampedArray(4 * side * side)];
  const [decode, words] = [DECODERS[name], new Uint32Array(texels.buffer)];
  let [read, start] = [0, 0];
  for (const [width, height] of sizes) {
    for (let top = 0; top < height; top += side) {
      for (let left = 0; left < width; left += side) {
        for (let n = 0; n < bytes; n++) block[n] = data[read++];
        decode(block, texels, side);
        for (let y = 0; y < side && top + y < height; y++) {
          const row = start + (top + y) * width + left;
          for (let x = 0; x < side && left + x < width; x++) image[row + x] = words[y * side + x];
        }
      }
    }
    start += width * height;
  }
  return new Uint8Array(image.buffer);
}
