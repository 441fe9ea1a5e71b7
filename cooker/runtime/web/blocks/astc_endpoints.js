// The two colours of an ASTC partition, from its unquantized values.

const sum = ([red, green, blue]) => red + green + blue;
const blueContracted = ([red, green, blue, alpha]) => [(red + blue) >> 1, (green + blue) >> 1, blue, alpha];

/** Pairs of values that are two ends. */
function direct(values, channels) {
  return [0, 1].map((end) => channels.map((channel) => (channel < 0 ? 255 : values[2 * channel + end])));
}

/** Pairs of values that are a base and a signed offset. The base takes its top bit from the offset. */
function offset(values, channels) {
  const [bases, offsets] = direct(values, channels);
  const first = bases.map((base, n) => (base >> 1) | (offsets[n] & 0x80));
  return [
    first,
    first.map((base, n) => (channels[n] < 0 ? 255 : base + (((offsets[n] >> 1) & 63) ^ 32) - 32)),
  ];
}

/** Ends that come in falling order are exchanged, and have more precision in red and green. */
function ordered([first, second]) {
  return sum(second) >= sum(first) ? [first, second] : [blueContracted(second), blueContracted(first)];
}

function scaled([red, green, blue, scale], alphas) {
  return [
    [(red * scale) >> 8, (green * scale) >> 8, (blue * scale) >> 8, alphas[0]],
    [red, green, blue, alphas[1]],
  ];
}

function greyWithOffset([low, high]) {
  const base = (low >> 2) | (high & 0xc0);
  return [base, base + (high & 63)].map((grey) => [grey, grey, grey, 255]);
}

// For red, green, blue and alpha: which pair of values gives it, or -1 for opaque.
const [GREY, GREY_ALPHA, RGB, RGBA] = [
  [0, 0, 0, -1],
  [0, 0, 0, 1],
  [0, 1, 2, -1],
  [0, 1, 2, 3],
];

/** By endpoint mode. Each gives two RGBA colours, yet to be clamped. The absent modes are HDR. */
export const ENDPOINT_MODES = {
  0: (values) => direct(values, GREY),
  1: greyWithOffset,
  4: (values) => direct(values, GREY_ALPHA),
  5: (values) => offset(values, GREY_ALPHA),
  6: (values) => scaled(values, [255, 255]),
  8: (values) => ordered(direct(values, RGB)),
  9: (values) => ordered(offset(values, RGB)),
  10: (values) => scaled(values, [values[4], values[5]]),
  12: (values) => ordered(direct(values, RGBA)),
  13: (values) => ordered(offset(values, RGBA)),
};
