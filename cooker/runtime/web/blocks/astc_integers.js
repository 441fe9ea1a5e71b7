// ASTC's integer sequences, in which a value is some low bits under a digit of base 3 or 5, or under none.

import { bitsAt, widened } from "./bits.js";

const LEVELS = [2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128, 160, 192, 256];

// By the number of levels, the specification's B and C for unquantizing. B's letters are the low bits, from a.
const COLOR_RULES = {
  6: ["0", 204],
  10: ["0", 113],
  12: ["b000b0bb0", 93],
  20: ["b0000bb00", 54],
  24: ["cb000cbcb", 44],
  40: ["cb0000cbc", 26],
  48: ["dcb000dcb", 22],
  80: ["dcb0000dc", 13],
  96: ["edcb000ed", 11],
  160: ["edcb0000e", 6],
  192: ["fedcb000f", 5],
};
const WEIGHT_RULES = {
  6: ["0", 50],
  10: ["0", 28],
  12: ["b000b0b", 23],
  20: ["b0000b0", 13],
  24: ["cb000cb", 11],
};

/** Five digits of base 3, from 8 bits. */
function trits(packed) {
  const bits = (start, count = 1) => bitsAt([packed], start, count);
  const endsInTwos = bits(2, 3) === 7;
  const rest = endsInTwos ? (bits(5, 3) << 2) | bits(0, 2) : bits(0, 5);
  const last = endsInTwos ? [2, 2] : bits(5, 2) === 3 ? [bits(7), 2] : [bits(5, 2), bits(7)];
  const [low, middle, top] = [rest & 3, (rest >> 2) & 3, rest >> 4];
  if (low === 3) return [Math.min(middle, 2), top, 2, ...last];
  return middle === 3 ? [low, 2, 2, ...last] : [low, middle, top, ...last];
}

/** Three digits of base 5, from 7 bits. */
function quints(packed) {
  const bits = (start, count = 1) => bitsAt([packed], start, count);
  const isEscaped = bits(1, 2) === 3;
  if (isEscaped && bits(5, 2) === 0) return [4, 4, bits(0) ? 4 : bits(3, 2)];
  const low = isEscaped ? ((bits(5, 2) ^ 3) << 1) | bits(0) : bits(0, 3);
  const last = isEscaped ? 4 : bits(5, 2);
  return low === 5 ? [bits(3, 2), 4, last] : [low, bits(3, 2), last];
}

// After each value's low bits come its `shares` of the bits from which the `digits` of a batch are looked up.
const BASES = {
  1: { shares: [0], digits: [[0]] },
  3: { shares: [2, 2, 1, 2, 1], digits: Array.from({ length: 256 }, (_, packed) => trits(packed)) },
  5: { shares: [3, 2, 2], digits: Array.from({ length: 128 }, (_, packed) => quints(packed)) },
};

/** One way to quantize. `colors` gives each value from 0 to 255, and `weights` from 0 to 64. */
class Range {
  constructor(levels) {
    const base = [3, 5].find((one) => levels % one === 0) ?? 1;
    Object.assign(this, BASES[base], { levels, bits: Math.log2(levels / base) });
    this.batchBits = this.shares.reduce((sum, share) => sum + share);
    const table = (unquantize) => Uint8Array.from({ length: levels }, (_, value) => unquantize(value));
    this.colors = table((value) => this.#unquantized(value, COLOR_RULES[levels], 8));
    this.weights = table((value) => {
      const weight = this.#unquantized(value, WEIGHT_RULES[levels], 6);
      return this.bits ? weight + Number(weight > 32) : (64 * value) / (levels - 1);
    });
  }

  #unquantized(value, rule, width) {
    if (!rule) return this.bits && widened(value, this.bits, width);
    const pattern = rule[0].replace(/[a-f]/g, (letter) => (value >> "abcdef".indexOf(letter)) & 1);
    const mirror = value & 1 ? (2 << width) - 1 : 0;
    return (
      (mirror & (1 << (width - 1))) |
      ((((value >> this.bits) * rule[1] + parseInt(pattern, 2)) ^ mirror) >> 2)
    );
  }

  /** Of a sequence of `count` values. */
  bitCount(count) {
    return count * this.bits + Math.ceil((count * this.batchBits) / this.shares.length);
  }

  /** Fills `values` with what `table` gives for each of the `count` values from bit `start` on. */
  read(bytes, start, count, table, values) {
    const { bits, shares, digits } = this;
    for (let first = 0, position = start; first < count; first += shares.length) {
      const length = Math.min(shares.length, count - first);
      let packed = 0;
      for (let n = 0, shift = 0; n < length; shift += shares[n++]) {
        values[first + n] = bitsAt(bytes, position, bits);
        packed |= bitsAt(bytes, position + bits, shares[n]) << shift;
        position += bits + shares[n];
      }
      for (let n = 0; n < length; n++)
        values[first + n] = table[(digits[packed][n] << bits) | values[first + n]];
    }
  }
}

/** From the fewest levels to the most. */
export const RANGES = LEVELS.map((levels) => new Range(levels));
