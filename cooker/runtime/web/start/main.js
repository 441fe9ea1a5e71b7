// A start for your own scene: one terrain under a sun and a sky. Drag to move, and double-click to go to a place.

import * as THREE from "three";
import { MapControls } from "three/addons/controls/MapControls.js";
import { CookedTerrain } from "./cooker_terrain/three/index.js";

const HAZE = 0xc5d7ea;
const EYE_METRES = 1.8;
const form = document.querySelector("form");

function tell(message) {
  form.querySelector("p").textContent = message;
  form.hidden = !message;
}

async function start(address) {
  const canvas = document.querySelector("canvas");
  const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
  renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
  const terrain = await CookedTerrain.load(address, renderer, {
    onChange: requestFrame,
    onError: (error) => tell(error.message),
  });
  const middle = terrain.bounds.getCenter(new THREE.Vector3());
  const span = terrain.bounds.getSize(new THREE.Vector3()).length();

  // A light that stands where the baked sun does gets the baked shadows.
  const sun = new THREE.DirectionalLight(0xfff3df, 4);
  sun.position.copy(terrain.sunDirection ?? new THREE.Vector3(-0.55, 0.62, 0.56));
  const scene = new THREE.Scene().add(terrain, sun, new THREE.HemisphereLight(0x95a6bf, 0x454e5b, Math.PI));
  scene.background = new THREE.Color(HAZE);
  scene.fog = new THREE.FogExp2(HAZE, 0.4 / span);

  const camera = new THREE.PerspectiveCamera(60, 1, 0.5, 4 * span);
  camera.position.set(-0.1, 0.16, 0.36).multiplyScalar(span).add(middle);
  const controls = new MapControls(camera, canvas);
  controls.target.copy(middle).setY(terrain.heightAt(middle.x, middle.z));
  controls.maxDistance = 2 * span;
  controls.update();

  let frame = 0;
  function requestFrame() {
    frame ||= requestAnimationFrame(draw);
  }

  function draw() {
    frame = 0;
    const ground = terrain.heightAt(camera.position.x, camera.position.z);
    camera.position.y = Math.max(camera.position.y, ground + EYE_METRES);
    terrain.update(camera);
    renderer.render(scene, camera);
    if (!terrain.error) tell("");
    canvas.ariaBusy = !terrain.settled;
  }

  function resize() {
    renderer.setSize(innerWidth, innerHeight, false);
    camera.aspect = innerWidth / innerHeight;
    camera.updateProjectionMatrix();
    requestFrame();
  }

  function goToPointer({ clientX: x, clientY: y }) {
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera(new THREE.Vector2((2 * x) / innerWidth - 1, 1 - (2 * y) / innerHeight), camera);
    const [hit] = raycaster.intersectObject(terrain);
    if (!hit) return;
    controls.target.copy(hit.point);
    camera.position.lerp(hit.point, 0.6);
    controls.update();
  }

  controls.addEventListener("change", requestFrame);
  canvas.addEventListener("dblclick", goToPointer);
  addEventListener("resize", resize);
  resize();
}

const field = form.elements.package;
field.value = new URLSearchParams(location.search).get("package") ?? field.value;
tell(field.value ? "" : "Give the address of a package that `cooker cook -p web` wrote.");
if (field.value) start(field.value).catch((error) => tell(error.message));
