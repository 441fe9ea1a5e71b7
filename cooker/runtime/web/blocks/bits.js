// Bit fields of compressed blocks.

/** `count` bits, at most 24, from bit `start` of little-endian bytes. Bits past the end are 0. */
export function bitsAt(bytes, start, count) {
  const at = start >> 3;
  const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
  return (word >>> (start & 7)) & ((1 << count) - 1);
}

/** Widens a value of `from` bits to `to` bits, by repeating it. */
export function widened(value, from, to = 8) {
  let result = 0;
  for (let shift = to - from; shift > -from; shift -= from) {
    result |= shift >= 0 ? value << shift : value >> -shift;
  }
  return result;
}
