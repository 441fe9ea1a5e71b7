// RGBA8 as BC1 or BC7, for a GPU that lacks the package's format and has these, which take no more memory.

import { Format } from "../format.js";
import { imageBytes } from "../levels.js";
import { mipSizes } from "./decode.js";
import { fitColors } from "./fit_colors.js";

const BC1_BITS = [5, 6, 5];
/** The index of the colour at each third of the way from the first end to the second. */
const BC1_INDICES = [0, 2, 3, 1];
const BC7_BITS = [7, 7, 7];
const alphaThirds = new Uint8Array(16);

/** `image` is what `decodeBlocks` gives for the record. */
export function encodeBlocks(record, image, format) {
  const [sizes, encode] = [mipSizes(record), format === Format.bc1 ? encodeBc1 : encodeBc7];
  const blocks = new Uint8Array(sizes.reduce((sum, size) => sum + imageBytes(format, size), 0));
  const [words, texels] = [new Uint32Array(image.buffer), new Uint32Array(16)];
  const rgba = new Uint8Array(texels.buffer);
  let [start, byte, bit] = [0, 0, 0];
  /** The next `count` bits, at most 16, from the least significant on. */
  const put = (value, count) => {
    for (let rest = value << bit, at = byte; rest; rest >>= 8) blocks[at++] |= rest;
    byte += (bit + count) >> 3;
    bit = (bit + count) & 7;
  };
  for (const [width, height] of sizes) {
    for (let top = 0; top < height; top += 4) {
      for (let left = 0; left < width; left += 4) {
        for (let n = 0; n < 16; n++) {
          texels[n] =
            words[start + Math.min(top + (n >> 2), height - 1) * width + Math.min(left + (n & 3), width - 1)];
        }
        encode(rgba, put);
      }
    }
    start += width * height;
  }
  return blocks;
}

function encodeBc1(rgba, put) {
  const { ends, thirds } = fitColors(rgba, BC1_BITS);
  const first = (ends[0] << 11) | (ends[1] << 5) | ends[2];
  const second = (ends[3] << 11) | (ends[4] << 5) | ends[5];
  // A block has four colours only if its greater end comes first.
  put(Math.max(first, second), 16);
  put(Math.min(first, second), 16);
  for (let n = 0; n < 16; n++) put(BC1_INDICES[first < second ? 3 - thirds[n] : thirds[n]], 2);
}

/** In mode 5, where alpha has its own ends and indices. The first texel must be nearer the first end of each. */
function encodeBc7(rgba, put) {
  const { ends, thirds } = fitColors(rgba, BC7_BITS);
  let [low, high] = [255, 0];
  for (let n = 3; n < 64; n += 4) {
    low = Math.min(low, rgba[n]);
    high = Math.max(high, rgba[n]);
  }
  for (let n = 0; n < 16; n++) alphaThirds[n] = Math.round((3 * (rgba[4 * n + 3] - low)) / (high - low || 1));
  put(1 << 5, 8);
  for (let channel = 0; channel < 3; channel++) putEnds(ends[channel], ends[3 + channel], 7, thirds, put);
  putEnds(low, high, 8, alphaThirds, put);
  putIndices(thirds, put);
  putIndices(alphaThirds, put);
}

function putEnds(first, second, bits, thirds, put) {
  put(thirds[0] > 1 ? second : first, bits);
  put(thirds[0] > 1 ? first : second, bits);
}

function putIndices(thirds, put) {
  for (let n = 0; n < 16; n++) put(thirds[0] > 1 ? 3 - thirds[n] : thirds[n], n ? 2 : 1);
}
