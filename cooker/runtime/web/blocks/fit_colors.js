// The four colours, at even steps between two ends, that suit a block of 4×4 texels.

import { widened } from "./bits.js";

// The block in hand. Its texels are RGB, less their mean; each is at some third of the way between two ends.
const texels = new Float32Array(48);
const mean = new Float32Array(3);
const thirds = new Uint8Array(16);
const ends = new Uint8Array(6);
const start = new Float32Array(3);
const step = new Float32Array(3);
const best = { error: 0, ends: new Uint8Array(6), thirds: new Uint8Array(16) };

/** Gives `ends`, as two RGB with so many `bits` a channel, and each texel's `thirds`. Both last until the next call. */
export function fitColors(rgba, bits) {
  for (let channel = 0; channel < 3; channel++) {
    let sum = 0;
    for (let n = 0; n < 16; n++) sum += rgba[4 * n + channel];
    mean[channel] = sum / 16;
    for (let n = 0; n < 16; n++) texels[3 * n + channel] = rgba[4 * n + channel] - mean[channel];
  }
  best.error = Infinity;
  endAroundMean(bits);
  tryEnds(bits);
  spreadAlongFarthestTexel();
  for (let pass = 0; pass < 2 && fitEnds(bits); pass++) tryEnds(bits);
  return best;
}

/** For a block of nearly one colour: a third of the way between neighbouring ends is finer than any end. */
function endAroundMean(bits) {
  for (let channel = 0; channel < 3; channel++) {
    const sum = Math.round((mean[channel] * 3 * ((1 << bits[channel]) - 1)) / 255);
    ends[channel] = Math.round(sum / 3);
    ends[3 + channel] = sum - 2 * ends[channel];
  }
}

/** Sets `thirds` by each texel's place on the line from the mean to the texel that is farthest from that. */
function spreadAlongFarthestTexel() {
  let [farthest, high, low] = [0, 0, 0];
  for (let n = 0; n < 16; n++) {
    if (product(n, n) > high) [farthest, high] = [n, product(n, n)];
  }
  for (let n = 0; n < 16; n++) low = Math.min(low, product(n, farthest));
  for (let n = 0; n < 16; n++) thirds[n] = Math.round((3 * (product(n, farthest) - low)) / (high - low || 1));
}

function product(one, other) {
  const [a, b] = [3 * one, 3 * other];
  return texels[a] * texels[b] + texels[a + 1] * texels[b + 1] + texels[a + 2] * texels[b + 2];
}

/** The ends that suit `thirds`, by least squares. Returns false if those are all the same. */
function fitEnds(bits) {
  let [middle, spread] = [0, 0];
  for (let n = 0; n < 16; n++) middle += thirds[n] / 16;
  for (let n = 0; n < 16; n++) spread += (thirds[n] - middle) * (thirds[n] - middle);
  if (spread === 0) return false;
  for (let channel = 0; channel < 3; channel++) {
    let slope = 0;
    for (let n = 0; n < 16; n++) slope += (thirds[n] * texels[3 * n + channel]) / spread;
    ends[channel] = narrowed(mean[channel] - slope * middle, bits[channel]);
    ends[3 + channel] = narrowed(mean[channel] + slope * (3 - middle), bits[channel]);
  }
  return true;
}

const narrowed = (value, bits) => Math.round((Math.min(255, Math.max(0, value)) * ((1 << bits) - 1)) / 255);

/** Sets `thirds` to suit the ends, and keeps both if they are the best so far. */
function tryEnds(bits) {
  let [square, error] = [0, 0];
  for (let channel = 0; channel < 3; channel++) {
    const from = widened(ends[channel], bits[channel]);
    start[channel] = from - mean[channel];
    step[channel] = (widened(ends[3 + channel], bits[channel]) - from) / 3;
    square += step[channel] * step[channel];
  }
  for (let n = 0; n < 16; n++) {
    const [red, green, blue] = [
      texels[3 * n] - start[0],
      texels[3 * n + 1] - start[1],
      texels[3 * n + 2] - start[2],
    ];
    const along = red * step[0] + green * step[1] + blue * step[2];
    const third = (thirds[n] = Math.min(3, Math.max(0, Math.round(along / (square || 1)))));
    error += red * red + green * green + blue * blue + third * (third * square - 2 * along);
  }
  if (error >= best.error) return;
  best.error = error;
  best.ends.set(ends);
  best.thirds.set(thirds);
}
