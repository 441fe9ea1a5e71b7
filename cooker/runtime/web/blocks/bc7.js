// BC7.

import { bitsAt, widened } from "./bits.js";

// The specification's partitions. A letter is a texel's subset; a capital is that subset's anchor, whose index
// has one bit fewer.
const TWO_SUBSETS = `
  AabbaabbaabbaabB AaabaaabaaabaaaB AbbbabbbabbbabbB AaabaabbaabbabbB AaaaaaabaaabaabB AabbabbbabbbbbbB
  AaabaabbabbbbbbB AaaaaaabaabbabbB AaaaaaaaaaabaabB AabbabbbbbbbbbbB AaaaaaababbbbbbB AaaaaaaaaaababbB
  AaababbbbbbbbbbB AaaaaaaabbbbbbbB AaaabbbbbbbbbbbB AaaaaaaaaaaabbbB AaaabaaabbbabbbB AbBbaaabaaaaaaaa
  AaaaaaaaBaaabbba AbBbaabbaaabaaaa AaBbaaabaaaaaaaa AaaabaaaBbaabbba AaaaaaaaBaaabbaa AbbbaabbaabbaaaB
  AaBbaaabaaabaaaa AaaabaaaBaaabbaa AbBaabbaabbaabba AaBbabbaabbabbaa AaababbbBbbabaaa AaaabbbbBbbbaaaa
  AbBbaaabbaaabbba AaBbbaabbaabbbaa AbababababababaB AaaabbbbaaaabbbB AbabbaBaababbaba AabbaabbBbaabbaa
  AaBbbbaaaabbbbaa AbabababBabababa AbbabaababbabaaB AbabbabababaabaB AbBbaabbbbaabbba AaabaabbBbaabaaa
  AaBbaabaabaabbaa AaBbbabbbbabbbaa AbBabaabbaababba AabbbbaabbaaaabB AbbaabbabaabbaaB AaaaabBaabbaaaaa
  AbaabbBaabaaaaaa AaBaabbbaabaaaaa AaaaaaBaabbbaaba AaaaabaaBbbaabaa AbbabbaabaabaabB AabbabbabbaabaaB
  AbBaaabbbaabbbaa AaBbbaabbbaaabba AbbabbaabbaabaaB AbbaaabbaabbbaaB AbbbbbbabaaaaaaB AaabbaaabbbaabbB
  AaaabbbbaabbaabB AaBbaabbbbbbaaaa AaBaaababbbabbba AbaaabaaabbbabbB
`;
const THREE_SUBSETS = `
  AabBaabbaccbcccC AaaBaabbCcbbcccb AaaacaabCcbbccbB AccCaaccaabbabbB AaaaaaaaBbccbbcC AabBaabbaaccaacC
  AacCaaccbbbbbbbB AabbaabbCcbbccbB AaaaaaaaBbbbcccC AaaabbbbBbbbcccC AaaabbBbcccccccC AabcaaBcaabcaabC
  AbbcabBcabbcabbC AbccaBccabccabcC AabBabbcbbccbccC AabBcaabCcaaccca AaaBaabbabbcbbcC AbbBaabbCaabccaa
  AaaabbccBbccbbcC AacCaaccaaccbbbB AbbBabbbacccaccC AaaBaaabCccbcccb AaaaaaBbabccabcC AaaabbaaCcBaccba
  AbcCaBccaabbaaaa AabcaabcBbcccccC AbbabcCbBccbabba AaaaabBabcCbbccb AaccbbacBbacaacC AbbaaBbacaaccccC
  AabbabccabCcaabB AaaacaaaCcbbcccB AaaaaaacBbccbccC AccCaaccaabcaabB AabBaabcaaccaccC AbcaaBcaabCaabca
  AaaabbBbccCcaaaa AbcabcabCaBcabca AbcacabcBCababca AabbccaabbCcaabB AabbbbCcccaaaabB AbaBababcccccccC
  AaaaaaaaCbcbcbcB AaccbBccaaccbbcC AacCaabbaaccaabB AccabcCbaccabccB AbabccCcccccabaB AaaacbcbCbcbcbcB
  AbaBababababcccC AccCabbbacccabbB AaacbBbcaaacbbbC AaaacBbccbbccbbC AcccaBbbabbbaccC AaacbbbcBbbcaaaC
  AbbaaBbaabbacccC AaaaaaaacbBccbbC AbbaaBbacccccccC AaccaabbaaBbaacC AaccbbccBbccaacC AaaaaaaaaaaacBbC
  AaaCaaabaaacaaaB AcccbcccacccBccC AbaBcccccccccccC AbbBcabbCcabccca
`;
const PARTITIONS = ["Aaaaaaaaaaaaaaaa", TWO_SUBSETS, THREE_SUBSETS].map((table) =>
  table.match(/\w+/g).map((letters) => ({
    subsets: Array.from(letters.toLowerCase(), (letter) => "abc".indexOf(letter)),
    anchors: Array.from(letters, (letter) => Number("ABC".includes(letter))),
  })),
);

// All but `subsets` are numbers of bits. `low` bits are the last of each endpoint, or of both of a subset's.
const MODES = [
  { subsets: 3, partition: 4, color: 4, low: 6, index: 3 },
  { subsets: 2, partition: 6, color: 6, low: 2, index: 3 },
  { subsets: 3, partition: 6, color: 5, index: 2 },
  { subsets: 2, partition: 6, color: 7, low: 4, index: 2 },
  { subsets: 1, rotation: 2, swap: 1, color: 5, alpha: 6, index: 2, secondIndex: 3 },
  { subsets: 1, rotation: 2, color: 7, alpha: 8, index: 2, secondIndex: 2 },
  { subsets: 1, color: 7, alpha: 7, low: 2, index: 4 },
  { subsets: 2, partition: 6, color: 5, alpha: 5, low: 4, index: 2 },
].map((mode) => ({ partition: 0, rotation: 0, swap: 0, alpha: 0, low: 0, secondIndex: 0, ...mode }));

const endpoints = new Uint8Array(6 * 4);
const weights = [new Uint8Array(16), new Uint8Array(16)];

export function decodeBc7(block, texels) {
  if (!block[0]) return texels.fill(0);
  const number = 31 - Math.clz32(block[0] & -block[0]);
  const mode = MODES[number];
  let position = number + 1;
  const take = (count) => bitsAt(block, (position += count) - count, count);
  const { subsets, anchors } = PARTITIONS[mode.subsets - 1][take(mode.partition)];
  const [rotation, swap] = [take(mode.rotation), take(mode.swap)];
  readEndpoints(block, mode, position, take);
  const indexBits = mode.secondIndex ? [mode.index, mode.secondIndex] : [mode.index];
  indexBits.forEach((bits, set) => {
    for (let n = 0; n < 16; n++)
      weights[set][n] = Math.round((64 * take(bits - anchors[n])) / (2 ** bits - 1));
  });
  for (let channel = 0; channel < 4; channel++) {
    // A rotation exchanges alpha with one of the colours.
    const stored = channel === rotation - 1 ? 3 : channel === 3 && rotation ? rotation - 1 : channel;
    const own = weights[stored === 3 && mode.secondIndex ? 1 - swap : swap];
    for (let n = 0; n < 16; n++) {
      const at = 8 * subsets[n] + stored;
      texels[4 * n + channel] = (endpoints[at] * (64 - own[n]) + endpoints[at + 4] * own[n] + 32) >> 6;
    }
  }
}

function readEndpoints(block, { subsets, color, alpha, low }, start, take) {
  const count = 2 * subsets;
  const lowStart = start + count * (3 * color + alpha);
  for (let channel = 0; channel < 4; channel++) {
    const bits = channel < 3 ? color : alpha;
    for (let n = 0; n < count; n++) {
      const lowBit = bitsAt(block, lowStart + Math.floor((n * low) / count), 1);
      if (!bits) endpoints[4 * n + channel] = 255;
      else if (low) endpoints[4 * n + channel] = widened((take(bits) << 1) | lowBit, bits + 1);
      else endpoints[4 * n + channel] = widened(take(bits), bits);
    }
  }
  take(low);
}
