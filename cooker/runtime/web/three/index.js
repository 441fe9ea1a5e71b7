// The runtime for three.js. docs/web.md describes it.

export { PackageError } from "../index.js";
export { CookedTerrain } from "./cooked_terrain.js";
