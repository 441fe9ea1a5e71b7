// How the camera moves when it orbits, flies or walks. No move takes it under the ground.

import { add, clamp, length, mix, scale, subtract } from "./camera.js";
import { placeCamera } from "./framing.js";
import { onGround } from "./places.js";

const STEEPEST = Math.PI / 2 - 0.002;
const TURN_PER_VIEW = 2.6; // radians for a drag of the canvas's height
const EYE_METRES = 1.8; // unless the budget has a camera_height
const WALKED_METRES = 5; // a second
const FLIGHT_MILLISECONDS = 700;

function turned(direction, yaw, pitch) {
  const reach = length(direction);
  const heading = Math.atan2(direction[0], -direction[2] || 0) + yaw;
  const slope = clamp(Math.asin(clamp(direction[1] / reach, -1, 1)) + pitch, -STEEPEST, STEEPEST);
  return scale(
    [Math.sin(heading) * Math.cos(slope), Math.sin(slope), -Math.cos(heading) * Math.cos(slope)],
    reach,
  );
}

function highestRim(terrain) {
  const [across, down] = terrain.groundSections.map(Math.ceil);
  const top = (x, z) => terrain.section(x, z, terrain.devices[0].first_lod, "high");
  let value = 0;
  for (let x = 0; x < across; x++) value = Math.max(value, top(x, 0), top(x, down - 1));
  for (let z = 0; z < down; z++) value = Math.max(value, top(0, z), top(across - 1, z));
  return terrain.metres(value);
}

export class Moves {
  /** {from, to, start}, while it is on its way to a place. */
  #flight = null;

  /** `viewer` gives settings, camera, terrain, loading, lookUps, groundUnder(point) and set(changes). */
  constructor(viewer) {
    const { terrain } = viewer;
    Object.assign(this, { viewer, terrain, rim: highestRim(terrain) });
    this.clearance = Math.min(1, ...terrain.record.cell_size) / 2;
    this.eye = terrain.manifest.lens?.camera_height || EYE_METRES;
  }

  get #mode() {
    return this.viewer.settings.controls;
  }

  #ground([x, , z]) {
    return this.viewer.loading.ground(x, z);
  }

  /** Beside the terrain it rises to the highest rim, from under which one would see the ground's back. */
  #floor(position) {
    const [x, z] = onGround(this.terrain, position[0], position[2]);
    const [outside, ground] = [Math.hypot(position[0] - x, position[2] - z), this.#ground(position)];
    return ground + Math.max(0, this.rim - ground) * Math.min(1, (8 * outside) / this.terrain.span);
  }

  /** The distance that sets the pace of a move. */
  get #reach() {
    const { camera, target } = this.viewer.settings;
    if (this.#mode === "walk") return WALKED_METRES;
    if (this.#mode === "orbit") return length(subtract(target, camera));
    const [x, z] = onGround(this.terrain, camera[0], camera[2]);
    return Math.max(length(subtract(camera, [x, this.#ground(camera), z])), 20 * this.clearance);
  }

  /** The level direction in which the camera looks. */
  get #ahead() {
    const { right } = this.viewer.camera;
    return [right[2], 0, -right[0]];
  }

  /** Where a camera that is put at `camera` ends up. */
  #allowed(camera) {
    if (this.#mode !== "walk") {
      return [camera[0], Math.max(camera[1], this.#floor(camera) + this.clearance), camera[2]];
    }
    const [x, z] = onGround(this.terrain, camera[0], camera[2]);
    return [x, this.#ground(camera) + this.eye, z];
  }

  #place(asked, target) {
    const camera = this.#allowed(asked);
    const carried = this.#mode === "orbit" ? target : add(target, subtract(camera, asked));
    this.#flight = null;
    this.viewer.set({ camera, target: carried });
  }

  #shift(step) {
    const { camera, target } = this.viewer.settings;
    this.#place(add(camera, step), add(target, step));
  }

  /**
   * For when the ground under the camera has become known, or has changed. Returns whether the camera moved.
   * A bookmark's stays unless it is buried, and then comes up as far as it was above its target.
   */
  mendHeight(isBookmark) {
    const { camera, target } = this.viewer.settings;
    if (this.#flight) return false;
    if (this.#mode === "walk") {
      const isOff = String(this.#allowed(camera)) !== String(camera);
      if (isOff) this.#place(camera, target);
      return isOff;
    }
    const depth = (isBookmark ? this.#ground(camera) : this.#floor(camera)) - camera[1];
    if (depth > 0) this.#shift([0, depth + (isBookmark ? Math.max(this.eye, camera[1] - target[1]) : 0), 0]);
    return depth > 0;
  }

  /** A walk starts on the ground in the middle of the view, or else at `otherwise`, and looks a little down. */
  startWalking(otherwise) {
    const feet = this.viewer.groundUnder([0, 0])?.point ?? otherwise;
    this.#place(feet, add(feet, turned(scale(this.#ahead, 4 * WALKED_METRES), 0, -0.06)));
  }

  /** By shares of the canvas's height, as is `pan`. */
  turn(across, down) {
    const { camera, target } = this.viewer.settings;
    const rate = this.#mode === "orbit" ? TURN_PER_VIEW : TURN_PER_VIEW / 2;
    const toward = turned(subtract(target, camera), across * rate, -down * rate);
    if (this.#mode === "orbit") this.#place(subtract(target, toward), target);
    else this.#place(camera, add(camera, toward));
  }

  /** A flight slides across the view. The others slide over the ground, and follow its height. */
  pan(across, down) {
    const { right, up, tangent } = this.viewer.camera;
    const { target } = this.viewer.settings;
    const ahead = this.#mode === "fly" ? up : this.#ahead;
    const step = scale(add(scale(right, -across), scale(ahead, down)), 2 * tangent * this.#reach);
    if (this.#mode === "orbit") step[1] = this.#ground(add(target, step)) - this.#ground(target);
    this.#shift(step);
  }

  /** An orbit closes in on the ground under a point of the view, and then turns around the ground ahead. */
  zoom(factor, point) {
    const { viewer } = this;
    if (this.#mode !== "orbit") return this.travel([0, 0, 2 * (1 - factor)]);
    const { camera, target } = viewer.settings;
    const pivot = (viewer.groundUnder(point) ?? viewer.groundUnder([0, 0]))?.point ?? target;
    const distance = length(subtract(camera, pivot));
    const [least, most] = [(4 * this.clearance) / distance, (8 * this.terrain.span) / distance];
    const share = clamp(factor, Math.min(1, least), Math.max(1, most));
    this.#place(mix(pivot, camera, share), mix(pivot, target, share));
    const ahead = viewer.groundUnder([0, 0]);
    if (ahead?.distance > 0) viewer.set({ target: ahead.point });
  }

  /** Right, up and forward, by the seconds for which such keys are held. */
  travel(amounts) {
    const { right, forward } = this.viewer.camera;
    const axes = [right, [0, 1, 0], this.#mode === "fly" ? forward : this.#ahead];
    this.#shift(axes.map((axis, n) => scale(axis, amounts[n] * this.#reach)).reduce(add));
  }

  /** A walk goes to the ground under a point of the view. The others look at it, and go half the way. */
  approach(point) {
    const { camera, target } = this.viewer.settings;
    const hit = this.viewer.groundUnder(point)?.point;
    if (!hit) return;
    if (this.#mode === "walk") this.#place(hit, add(hit, subtract(target, camera)));
    else this.#place(mix(camera, hit, 0.5), hit);
  }

  /** Sets out for [x, z]. Any other move ends the flight. */
  flyTo(to) {
    const { viewer } = this;
    const isInstant = matchMedia("(prefers-reduced-motion: reduce)").matches;
    viewer.set({ controls: this.#mode === "walk" ? "orbit" : this.#mode });
    this.#flight = { from: { ...viewer.settings }, to, start: isInstant ? -Infinity : performance.now() };
  }

  get isFlying() {
    return this.#flight !== null;
  }

  stopFlight() {
    this.#flight = null;
  }

  /** It is called once a frame. The flight lasts until the ground at its end has arrived, and is known. */
  stepFlight() {
    const [{ viewer }, flight] = [this, this.#flight];
    if (!flight) return;
    const [x, z] = flight.to;
    const end = placeCamera(this.terrain, [x, viewer.lookUps.heightAt(x, z), z], viewer.camera);
    const time = Math.min(1, (performance.now() - flight.start) / FLIGHT_MILLISECONDS);
    const share = time * time * (3 - 2 * time);
    this.#place(mix(flight.from.camera, end.camera, share), mix(flight.from.target, end.target, share));
    const isOver = flight.hasArrived && (viewer.loading.settled || viewer.loading.error);
    if (!isOver) this.#flight = { ...flight, hasArrived: time === 1 };
  }
}
