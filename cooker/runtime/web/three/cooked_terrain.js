// A package as an object in a three.js scene. All places that it takes and gives are in world space.

import { Box3, Group, Matrix4, Ray, Vector3 } from "three";
import { BlockFormats, Loading, LookUps, PackageSource, Scene } from "../index.js";
import { Drawing } from "./drawing.js";
import { viewPlanes } from "./planes.js";

const UPRIGHT = 1e-9;

export class CookedTerrain extends Group {
  isCookedTerrain = true;
  receiveShadow = true;
  /** As a material's: which of its faces cast shadows. */
  shadowSide = null;
  /** Objects around which look-ups and rays are exact too, wherever the camera is. */
  followed = [];
  #loading;
  #lookUps;
  /** Undefined while the context is lost, and once it is disposed. */
  #drawing;
  #onError;
  #reported = null;
  #disposal = new AbortController();
  /** The latest camera's place in the package. A `settle` that is waiting sees it change. */
  #position = [0, 0, 0];

  /**
   * Promises the terrain at an address, once its tables are read; or fails with a PackageError. The options are
   * those of a PackageSource, and `device`, `anisotropy`, `onChange`, `onError` and `onMaterial`.
   */
  static async load(address, renderer, options = {}) {
    if (!renderer?.isWebGLRenderer) {
      throw new TypeError(
        "CookedTerrain.load needs an address and then a WebGLRenderer. WebGPU is not supported.",
      );
    }
    const source = new PackageSource(address, options);
    await source.open();
    try {
      return new this(source, renderer, options);
    } catch (error) {
      source.close();
      throw error;
    }
  }

  /** `source` is an open PackageSource, which is closed along with the terrain. */
  constructor(
    source,
    renderer,
    { device, anisotropy = 8, onChange, onError = console.error, onMaterial } = {},
  ) {
    super();
    const { terrain } = source;
    const { signal } = this.#disposal;
    const scene = new Scene(terrain, deviceNamed(terrain, device));
    this.name = terrain.manifest.name;
    this.#onError = onError;
    source.takes = new BlockFormats((name) => renderer.extensions.has(name), true).takes;
    source.reencodes = true;
    this.#loading = new Loading(source, {
      onChange: (chain) => this.#drawing?.resources.outdate(chain),
      onProgress: () => {
        if (signal.aborted) return;
        // What a callback throws must not stop the streaming.
        queueMicrotask(() => this.#reportError());
        if (onChange) queueMicrotask(onChange);
      },
    });
    this.#loading.setScene(scene);
    this.#lookUps = new LookUps(this.#loading);
    const startDrawing = () => {
      this.#drawing = new Drawing(this.#loading, renderer, { anisotropy, onMaterial });
      this.add(this.#drawing.root);
    };
    const restore = () => {
      startDrawing();
      onChange?.();
    };
    startDrawing();
    renderer.domElement.addEventListener("webglcontextlost", () => this.#stopDrawing(), { signal });
    renderer.domElement.addEventListener("webglcontextrestored", restore, { signal });
  }

  /** Streams for a camera, and sets up the meshes that it sees. Call it before each render. */
  update(camera) {
    this.#loading.update(this.#position, this.#follow(camera));
    this.#drawing?.update([...this.#position], this.frustumCulled ? viewPlanes(camera, this) : [], this);
  }

  /** The same, once all that the camera needs has arrived. It fails with the first PackageError. */
  async settle(camera) {
    await this.#loading.settle(this.#position, this.#follow(camera));
    this.update(camera);
  }

  /** Notes where a camera is, and returns the options for streaming. */
  #follow(camera) {
    if (this.#disposal.signal.aborted)
      throw new Error(`The terrain "${this.name}" is disposed. Load it again.`);
    if (!camera?.isCamera) throw new TypeError("A terrain's update and settle need the camera.");
    const placeOf = (object) => this.worldToLocal(object.getWorldPosition(new Vector3()));
    placeOf(camera).toArray(this.#position);
    return { followed: this.followed.map((object) => placeOf(object).toArray()) };
  }

  /** An outage is told once, however often its requests are tried again. */
  #reportError() {
    const { error } = this;
    const isNew = error && error.code !== this.#reported?.code;
    this.#reported = error;
    if (isNew) this.#onError(error);
  }

  /** The PackageError that has stopped a chunk, or that of a request which is being tried again; or null. */
  get error() {
    return this.#loading.error;
  }

  get settled() {
    return this.#loading.settled;
  }

  get progress() {
    return this.#loading.progress;
  }

  /** What the last update planned, and what is held. */
  get info() {
    const { chunkBytes, source } = this.#loading;
    return { ...this.#drawing?.counts, chunkBytes, decodedFormats: [...source.decodedFormats] };
  }

  /** The Loading of ../loading.js, for all else about the package. */
  get loading() {
    return this.#loading;
  }

  /** A new Box3 around all the ground, loaded or not. */
  get bounds() {
    const { low, high } = this.#loading.terrain;
    return new Box3(new Vector3(...low), new Vector3(...high)).applyMatrix4(this.#toWorld());
  }

  /** A new unit vector toward the sun of the baked light; null if the package has none. */
  get sunDirection() {
    const { sun_direction: sun } = this.#loading.terrain.record;
    return sun.some(Boolean) ? new Vector3(...sun).transformDirection(this.#toWorld()) : null;
  }

  heightAt(x, z) {
    return this.#under(x, z, (u, v) => this.localToWorld(new Vector3(u, this.#lookUps.heightAt(u, v), v)).y);
  }

  isHoleAt(x, z) {
    return this.#under(x, z, (u, v) => this.#lookUps.isHoleAt(u, v));
  }

  materialAt(x, z) {
    return this.#under(x, z, (u, v) => this.#lookUps.materialAt(u, v));
  }

  mapAt(name, x, z) {
    return this.#under(x, z, (u, v) => this.#lookUps.mapAt(name, u, v));
  }

  sunAt(x, y, z) {
    return this.#lookUps.sunAt(...this.worldToLocal(new Vector3(x, y, z)));
  }

  /** What `ask` says of the package's x and z at a place. A tilted terrain's are found by a ray, which may miss. */
  #under(x, z, ask) {
    const { elements: matrix } = this.#toWorld();
    const isUpright = Math.hypot(matrix[4], matrix[6]) <= UPRIGHT * Math.abs(matrix[5]);
    const point = isUpright
      ? new Vector3(x, 0, z)
      : this.#cast(new Ray(new Vector3(x, this.bounds.max.y + 1, z), new Vector3(0, -1, 0)), 0, Infinity)
          ?.point;
    if (!point) return undefined;
    this.worldToLocal(point);
    return ask(point.x, point.z);
  }

  /** For a Raycaster. It adds the first hit. */
  raycast({ ray, near, far }, hits) {
    const hit = this.#cast(ray, near, far);
    if (hit) hits.push(hit);
  }

  #cast(ray, near, far) {
    const toLocal = new Matrix4().copy(this.#toWorld()).invert();
    const origin = ray.at(near, new Vector3()).applyMatrix4(toLocal);
    const step = ray
      .at(near + 1, new Vector3())
      .applyMatrix4(toLocal)
      .sub(origin);
    const hit = this.#lookUps.raycast(origin.toArray(), step.toArray(), (far - near) * step.length());
    if (!hit) return null;
    const point = new Vector3(...hit.point).applyMatrix4(this.matrixWorld);
    // As of a Mesh, the normal is in the object's own space.
    const normal = new Vector3(...hit.normal);
    const distance = point.distanceTo(ray.origin);
    return { distance, point, normal, face: { normal }, object: this, lod: hit.lod, material: hit.material };
  }

  #toWorld() {
    this.updateWorldMatrix(true, false);
    return this.matrixWorld;
  }

  #stopDrawing() {
    this.#drawing?.dispose();
    this.#drawing = undefined;
  }

  /** Ends its requests and workers, and frees all that it holds. */
  dispose() {
    this.#disposal.abort();
    this.#stopDrawing();
    this.#loading.close();
    super.dispose?.();
  }
}

function deviceNamed({ devices }, name = devices[0].name) {
  const device = devices.find((one) => one.name === name);
  if (device) return device;
  const names = devices.map((one) => `"${one.name}"`).join(", ");
  throw new RangeError(`The package has no device "${name}". Choose one of ${names}.`);
}
