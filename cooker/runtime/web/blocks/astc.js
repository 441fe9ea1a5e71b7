// ASTC's LDR profile, for square blocks. An illegal block is magenta, as on a GPU.

import { ENDPOINT_MODES } from "./astc_endpoints.js";
import { RANGES } from "./astc_integers.js";
import { bitsAt } from "./bits.js";

const ONE_COLOR = 0x1fc;
const MAGENTA = [255, 0, 255, 255];
const REVERSED = Uint8Array.from({ length: 256 }, (_, byte) =>
  parseInt([...byte.toString(2).padStart(8, "0")].reverse().join(""), 2),
);

const [reversed, values, weights] = [new Uint8Array(16), new Uint8Array(18), new Uint8Array(128)];
const endpoints = new Uint8ClampedArray(4 * 8);
const [grids, partitionings] = [new Map(), new Map()];

export function decodeAstc(block, texels, side) {
  if (bitsAt(block, 0, 9) === ONE_COLOR) return fill(texels, [block[9], block[11], block[13], block[15]]);
  const grid = remembered(grids, side * 2048 + bitsAt(block, 0, 11), () => weightGrid(block, side));
  const partitions = bitsAt(block, 11, 2) + 1;
  if (!grid || (partitions === 4 && grid.planes === 2)) return fill(texels, MAGENTA);
  const { modes, start, end } = endpointModes(block, partitions, 128 - grid.bits);
  const colorsEnd = grid.planes === 2 ? end - 2 : end;
  if (!readEndpoints(block, modes, start, colorsEnd)) return fill(texels, MAGENTA);
  // Weights run from the block's last bit down.
  for (let n = 0; n < 16; n++) reversed[n] = REVERSED[block[15 - n]];
  grid.range.read(reversed, 0, grid.count, grid.range.weights, weights);
  const seed = partitions > 1 ? bitsAt(block, 13, 10) + 1024 * (partitions - 1) : 0;
  const owners = remembered(partitionings, side * 4096 + seed, () => partitioning(seed, partitions, side));
  const secondPlaneChannel = grid.planes === 2 ? bitsAt(block, colorsEnd, 2) : -1;
  for (let n = 0; n < side * side; n++) {
    const usual = weightAt(grid, n, 0);
    for (let channel = 0; channel < 4; channel++) {
      const weight = channel === secondPlaneChannel ? weightAt(grid, n, 1) : usual;
      const at = 8 * owners[n] + channel;
      texels[4 * n + channel] =
        (257 * (endpoints[at] * (64 - weight) + endpoints[at + 4] * weight) + 32) >> 14;
    }
  }
}

function fill(texels, color) {
  for (let n = 0; n < texels.length; n++) texels[n] = color[n & 3];
}

function remembered(answers, key, make) {
  if (!answers.has(key)) answers.set(key, make());
  return answers.get(key);
}

/** The block mode's [width, height] of weights, and whether its bits 9 and 10 keep their usual meaning. */
function gridSize(bits) {
  const [a, b] = [bits(5, 2), bits(7, 2)];
  if (bits(0, 2)) {
    const narrow = bits(8, 1) ? [(b & 1) + 2, a + 2] : [a + 2, (b & 1) + 6];
    return { size: [[b + 4, a + 2], [b + 8, a + 2], [a + 2, b + 8], narrow][bits(2, 2)], hasFlags: true };
  }
  // The sizes that are left out have a side of 10 or 12, which no block of a package has.
  return { size: b === 2 && bits(2, 2) ? [a + 6, bits(9, 2) + 6] : undefined, hasFlags: false };
}

/** How a block's weights are stored, and how each texel blends four of them. Null for an illegal block mode. */
function weightGrid(block, side) {
  const bits = (start, count) => bitsAt(block, start, count);
  const { size, hasFlags } = gridSize(bits);
  if (!size || Math.max(...size) > side) return null;
  const [isPrecise, planes] = hasFlags ? [bits(9, 1), bits(10, 1) + 1] : [0, 1];
  const range = RANGES[2 * (bits(0, 2) || bits(2, 2)) + bits(4, 1) - 2 + 6 * isPrecise];
  const count = size[0] * size[1] * planes;
  const bitCount = range.bitCount(count);
  if (count > 64 || bitCount < 24 || bitCount > 96) return null;
  const [places, shares] = [new Uint8Array(4 * side * side), new Uint8Array(4 * side * side)];
  const step = Math.floor((1024 + side / 2) / (side - 1));
  for (let n = 0; n < side * side; n++) {
    const [x, y] = [n % side, Math.floor(n / side)].map(
      (at, axis) => (step * at * (size[axis] - 1) + 32) >> 6,
    );
    const [first, across, down] = [(y >> 4) * size[0] + (x >> 4), x & 15, y & 15];
    const both = (across * down + 8) >> 4;
    places.set(
      [0, 1, size[0], size[0] + 1].map((next) => (first + next) * planes),
      4 * n,
    );
    shares.set([16 - across - down + both, across - both, down - both, both], 4 * n);
  }
  return { range, count, planes, bits: bitCount, places, shares };
}

function weightAt({ places, shares }, texel, plane) {
  let sum = 8;
  for (let n = 4 * texel; n < 4 * texel + 4; n++) sum += weights[places[n] + plane] * shares[n];
  return sum >> 4;
}

/** Each partition's mode, and the bits that are left between those of the modes. */
function endpointModes(block, length, weightsStart) {
  if (length === 1) return { modes: [bitsAt(block, 13, 4)], start: 17, end: weightsStart };
  const firstClass = bitsAt(block, 23, 2) - 1;
  if (firstClass < 0)
    return { modes: Array(length).fill(bitsAt(block, 25, 4)), start: 29, end: weightsStart };
  const end = weightsStart - (3 * length - 4);
  const choices = bitsAt(block, 25, 4) | (bitsAt(block, end, weightsStart - end) << 4);
  const mode = (_, n) => 4 * (firstClass + ((choices >> n) & 1)) + ((choices >> (length + 2 * n)) & 3);
  return { modes: Array.from({ length }, mode), start: 29, end };
}

/** Returns whether they are legal. Their range is the finest that fits. */
function readEndpoints(block, modes, start, end) {
  const valueCount = (mode) => 2 * ((mode >> 2) + 1);
  const count = modes.reduce((sum, mode) => sum + valueCount(mode), 0);
  const range = RANGES.findLast((one) => one.bitCount(count) <= end - start);
  if (count > values.length || !(range?.levels >= 6)) return false;
  range.read(block, start, count, range.colors, values);
  let first = 0;
  modes.forEach((mode, partition) => {
    const [low, high] = ENDPOINT_MODES[mode]?.(values.subarray(first)) ?? [MAGENTA, MAGENTA];
    endpoints.set(low, 8 * partition);
    endpoints.set(high, 8 * partition + 4);
    first += valueCount(mode);
  });
  return true;
}

/** Each texel's partition: the one whose ramp, with random slopes, is highest there. */
function partitioning(seed, length, side) {
  const random = scrambled(seed);
  const shifts = [seed & 2 ? 4 : 5, length === 3 ? 6 : 5];
  if (!(seed & 1)) shifts.reverse();
  const slope = (ramp, axis) => (((random >>> (8 * ramp + 4 * axis)) & 15) ** 2) >> shifts[axis];
  const scale = side * side < 31 ? 2 : 1;
  return Uint8Array.from({ length: side * side }, (_, texel) => {
    const [x, y] = [scale * (texel % side), scale * Math.floor(texel / side)];
    const height = (_, ramp) => (slope(ramp, 0) * x + slope(ramp, 1) * y + (random >>> (14 - 4 * ramp))) & 63;
    const heights = Array.from({ length }, height);
    return heights.indexOf(Math.max(...heights));
  });
}

/** The specification's hash, which is part of the format. */
function scrambled(seed) {
  let value = Math.imul(seed ^ (seed >>> 15), 0xeede0891);
  value ^= value >>> 5;
  value += value << 16;
  value ^= value >>> 7;
  value ^= value >>> 3;
  value ^= value << 6;
  return value ^ (value >>> 17);
}
