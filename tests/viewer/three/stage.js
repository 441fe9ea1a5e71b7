// A three.js scene for the tests' scripts, which see all that this exports. It uses the adapter as a game does.

import * as THREE from "three";
import { CookedTerrain } from "./cooker_terrain/three/index.js";

export { CookedTerrain, THREE };
export const SIZE = [192, 108];
export const renderer = new THREE.WebGLRenderer({ preserveDrawingBuffer: true });
export const camera = new THREE.PerspectiveCamera();
renderer.setSize(...SIZE);
const gl = renderer.getContext();

/** The bytes that WebGL was really given, for each buffer and texture that is not deleted. */
const uploads = new Map();
const BINDINGS = ["ARRAY_BUFFER", "ELEMENT_ARRAY_BUFFER", "TEXTURE_2D", "TEXTURE_2D_ARRAY"];
const bindingOf = (name) => gl[name.includes("BUFFER") ? `${name}_BINDING` : name.replace("_", "_BINDING_")];

function watch(names, note) {
  for (const name of names) {
    const real = gl[name].bind(gl);
    gl[name] = (...given) => (note(...given), real(...given));
  }
}

const UPLOADS = [
  "bufferData",
  "texSubImage2D",
  "texSubImage3D",
  "compressedTexSubImage2D",
  "compressedTexSubImage3D",
];
watch(UPLOADS, (target, ...rest) => {
  const object = gl.getParameter(bindingOf(BINDINGS.find((name) => gl[name] === target)));
  uploads.set(object, (uploads.get(object) ?? 0) + (rest.find(ArrayBuffer.isView)?.byteLength ?? 0));
});
watch(["deleteBuffer", "deleteTexture"], (object) => uploads.delete(object));
watch(["deleteVertexArray"], () => stage.vertexArrays--);
watch(["createVertexArray"], () => stage.vertexArrays++);
export const uploadedBytes = () => [...uploads.values()].reduce((sum, bytes) => sum + bytes, 0);

/** What the latest `open` made: {scene, terrain, sun, sky}. */
export const stage = { vertexArrays: 0 };

export function close() {
  stage.terrain?.dispose();
  stage.scene?.traverse((one) => one.isLight && one.dispose());
  stage.terrain = stage.scene = undefined;
  uploads.clear();
}

/** A terrain under the previewer's sun and sky, before magenta. three.js's lights count π where that counts 1. */
export async function open(address, options = {}) {
  close();
  Object.assign(renderer, { toneMapping: THREE.NoToneMapping, outputColorSpace: THREE.SRGBColorSpace });
  renderer.shadowMap.enabled = false;
  const terrain = await CookedTerrain.load(address, renderer, { anisotropy: 1, ...options });
  const toSun = terrain.sunDirection ?? new THREE.Vector3(-0.55, 0.62, 0.56);
  const sun = new THREE.DirectionalLight(
    new THREE.Color(1, 0.9, 0.74),
    (Math.PI * 0.7) / Math.max(toSun.y, 0.33),
  );
  sun.position.copy(toSun);
  const above = new THREE.Color(0.3, 0.38, 0.52);
  const sky = new THREE.HemisphereLight(above, above.clone().multiplyScalar(0.2), Math.PI);
  const scene = new THREE.Scene().add(terrain, sun, sun.target, sky);
  scene.background = new THREE.Color(1, 0, 1);
  Object.assign(stage, { scene, terrain, sun, sky });
}

export function aim(position, target) {
  Object.assign(camera, { fov: 60, aspect: SIZE[0] / SIZE[1], near: 0.5, far: 2e4 });
  camera.updateProjectionMatrix();
  camera.position.set(...position);
  camera.lookAt(...target);
  return camera;
}

/** Renders, and gives the picture with three.js's own counts. */
export function picture(through = camera) {
  renderer.render(stage.scene, through);
  const pixels = new Uint8Array(4 * SIZE[0] * SIZE[1]);
  gl.readPixels(0, 0, ...SIZE, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  const { calls, triangles } = renderer.info.render;
  const text = Array.from(pixels, (byte) => String.fromCharCode(byte)).join("");
  const counts = { calls, triangles, uploaded: uploadedBytes(), info: stage.terrain.info };
  return { pixels: btoa(text), error: gl.getError(), ...counts };
}

/** The same once all has arrived. */
export async function settled(through = camera) {
  await stage.terrain.settle(through);
  return picture(through);
}
