// The runtime for the web, which knows no engine. docs/web.md shows how these fit together.

export { BlockFormats } from "./block_formats.js";
export { Buffers } from "./buffers.js";
export { Format, Kind } from "./format.js";
export { Loading } from "./loading.js";
export { LookUps } from "./look_ups.js";
export { Materials } from "./materials.js";
export { Planner } from "./planner.js";
export { PackageError } from "./reading/errors.js";
export { PackageSource } from "./reading/source.js";
export { Resources } from "./resources.js";
export { Scene } from "./scene.js";
