// BC1 without alpha, and unsigned BC5.

import { bitsAt, widened } from "./bits.js";

/** The first bit and the number of bits of red, green and blue in an endpoint. */
const RGB565 = [
  [11, 5],
  [5, 6],
  [0, 5],
];
const palette = new Uint8Array(8);

/** Sets the palette to two ends, and then the values at so many even steps between them. */
function spread(first, second, steps) {
  palette[0] = first;
  palette[1] = second;
  for (let step = 1; step < steps; step++) {
    palette[step + 1] = Math.round((first * (steps - step) + second * step) / steps);
  }
}

export function decodeBc1(block, texels) {
  const steps = bitsAt(block, 0, 16) > bitsAt(block, 16, 16) ? 3 : 2;
  texels.fill(255);
  RGB565.forEach(([start, bits], channel) => {
    palette[3] = 0;
    spread(widened(bitsAt(block, start, bits), bits), widened(bitsAt(block, 16 + start, bits), bits), steps);
    for (let n = 0; n < 16; n++) texels[4 * n + channel] = palette[bitsAt(block, 32 + 2 * n, 2)];
  });
}

export function decodeBc5(block, texels) {
  for (let n = 0; n < 16; n++) {
    texels[4 * n + 2] = 0;
    texels[4 * n + 3] = 255;
  }
  for (let channel = 0; channel < 2; channel++) {
    const [first, second] = [block[8 * channel], block[8 * channel + 1]];
    palette[6] = 0;
    palette[7] = 255;
    spread(first, second, first > second ? 7 : 5);
    for (let n = 0; n < 16; n++)
      texels[4 * n + channel] = palette[bitsAt(block, 64 * channel + 16 + 3 * n, 3)];
  }
}
