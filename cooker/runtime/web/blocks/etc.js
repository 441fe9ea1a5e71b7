// ETC2, with and without EAC alpha. Every ETC1 block is an ETC2 block too.

import { widened } from "./bits.js";

/** For each table, the small and the large step from a half block's colour. */
const STEPS = [
  [2, 8],
  [5, 17],
  [9, 29],
  [13, 42],
  [18, 60],
  [24, 80],
  [33, 106],
  [47, 183],
];
const DISTANCES = [3, 6, 11, 16, 23, 32, 41, 64];
/** For each table, the steps up from the base. Those down are each one more. */
const ALPHA_STEPS = [
  [2, 5, 8, 14],
  [2, 6, 9, 12],
  [1, 4, 7, 12],
  [1, 3, 5, 12],
  [2, 5, 7, 11],
  [2, 6, 8, 10],
  [3, 6, 7, 10],
  [2, 4, 7, 10],
  [1, 5, 7, 9],
  [1, 4, 7, 9],
  [1, 3, 7, 9],
  [1, 4, 6, 9],
  [2, 3, 6, 9],
  [0, 1, 2, 9],
  [3, 5, 7, 8],
  [2, 4, 6, 8],
];

/** Four colours for each half of a block, as RGB. */
const palette = new Uint8ClampedArray(2 * 4 * 3);

const wordAt = (block, at) =>
  (block[at] << 24) | (block[at + 1] << 16) | (block[at + 2] << 8) | block[at + 3];
/** The bits from `top` down, numbered as the specification does: from 63 in the first word, 31 in the second. */
const field = (word, top, count) => (word >>> ((top & 31) - count + 1)) & ((1 << count) - 1);

export function decodeEtc2(block, texels) {
  decodeColor(wordAt(block, 0), wordAt(block, 4), texels);
  for (let n = 3; n < 64; n += 4) texels[n] = 255;
}

export function decodeEtc2WithAlpha(block, texels) {
  decodeColor(wordAt(block, 8), wordAt(block, 12), texels);
  const [multiplier, steps] = [block[1] >> 4, ALPHA_STEPS[block[1] & 15]];
  for (let n = 0; n < 16; n++) {
    const index = field(wordAt(block, n < 8 ? 2 : 5), 31 - 3 * (n & 7), 3);
    const step = index < 4 ? -1 - steps[index] : steps[index - 4];
    texels[texelAt(n) + 3] = block[0] + multiplier * step;
  }
}

/** A block lists its texels column by column. */
const texelAt = (n) => 16 * (n & 3) + (n & 12);

function decodeColor(high, low, texels) {
  const isDifferential = field(high, 33, 1);
  for (let channel = 0; channel < 3; channel++) {
    const top = 63 - 8 * channel;
    const bits = isDifferential ? 5 : 4;
    const first = field(high, top, bits);
    const second = isDifferential ? first + (field(high, top - 5, 3) ^ 4) - 4 : field(high, top - 4, 4);
    // The channel whose sum overflows names one of the modes that ETC2 added.
    if (second < 0 || second > 31) return [decodeT, decodeH, decodePlanar][channel](high, low, texels);
    for (let half = 0; half < 2; half++) {
      const [base, steps] = [widened(half ? second : first, bits), STEPS[field(high, 39 - 3 * half, 3)]];
      for (let index = 0; index < 4; index++) {
        palette[12 * half + 3 * index + channel] = base + (index < 2 ? steps[index] : -steps[index - 2]);
      }
    }
  }
  paint(low, texels, field(high, 32, 1) ? 2 : 8);
}

/** `halfBit` is the bit of a texel's number that puts it in the second half; 0 if there are no halves. */
function paint(low, texels, halfBit) {
  for (let n = 0; n < 16; n++) {
    const index = (((low >>> (n + 16)) & 1) << 1) | ((low >>> n) & 1);
    const from = (n & halfBit ? 12 : 0) + 3 * index;
    for (let channel = 0; channel < 3; channel++) texels[texelAt(n) + channel] = palette[from + channel];
  }
}

/** Each of the four colours is one of 4 bits a channel, and a step. */
function paintFour(low, texels, colors, steps) {
  for (let n = 0; n < 12; n++) palette[n] = 17 * colors[Math.floor(n / 3)][n % 3] + steps[Math.floor(n / 3)];
  paint(low, texels, 0);
}

function decodeT(high, low, texels) {
  const bits = (top, count) => field(high, top, count);
  const first = [(bits(60, 2) << 2) | bits(57, 2), bits(55, 4), bits(51, 4)];
  const second = [bits(47, 4), bits(43, 4), bits(39, 4)];
  const distance = DISTANCES[(bits(35, 2) << 1) | bits(32, 1)];
  paintFour(low, texels, [first, second, second, second], [0, distance, 0, -distance]);
}

function decodeH(high, low, texels) {
  const bits = (top, count) => field(high, top, count);
  const first = [bits(62, 4), (bits(58, 3) << 1) | bits(52, 1), (bits(51, 1) << 3) | bits(49, 3)];
  const second = [bits(46, 4), bits(42, 4), bits(38, 4)];
  const rank = ([red, green, blue]) => (red << 8) | (green << 4) | blue;
  const distance = DISTANCES[(bits(34, 1) << 2) | (bits(32, 1) << 1) | Number(rank(first) >= rank(second))];
  paintFour(low, texels, [first, first, second, second], [distance, -distance, distance, -distance]);
}

function decodePlanar(high, low, texels) {
  const bits = (top, count) => field(top > 31 ? high : low, top, count);
  // For each channel: at the origin, four texels to the right, and four down.
  const corners = [
    [bits(62, 6), (bits(38, 5) << 1) | bits(32, 1), bits(18, 6)],
    [(bits(56, 1) << 6) | bits(54, 6), bits(31, 7), bits(12, 7)],
    [(bits(48, 1) << 5) | (bits(44, 2) << 3) | bits(41, 3), bits(24, 6), bits(5, 6)],
  ];
  corners.forEach((values, channel) => {
    const [origin, right, down] = values.map((value) => widened(value, channel === 1 ? 7 : 6));
    for (let n = 0; n < 16; n++) {
      texels[4 * n + channel] =
        ((n & 3) * (right - origin) + (n >> 2) * (down - origin) + 4 * origin + 2) >> 2;
    }
  });
}
