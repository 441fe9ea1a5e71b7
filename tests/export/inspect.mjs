// Reads a JSON list of .glb and .ktx2 paths, and prints what Khronos's validator and ktx-parse make of each.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { validateBytes } from "gltf-validator";
import * as ktx from "ktx-parse";

function texture(bytes) {
  const { levels, ...container } = ktx.read(bytes);
  return {
    ...container,
    format: Object.keys(ktx).find((name) => name.startsWith("VK_FORMAT") && ktx[name] === container.vkFormat),
    levels: levels.map(({ levelData }) => ({
      offset: levelData.byteOffset,
      sha256: createHash("sha256").update(levelData).digest("hex"),
    })),
  };
}

const results = [];
for (const path of JSON.parse(readFileSync(0, "utf8"))) {
  const bytes = new Uint8Array(readFileSync(path));
  results.push(path.endsWith(".glb") ? await validateBytes(bytes) : texture(bytes));
}
console.log(JSON.stringify(results));
