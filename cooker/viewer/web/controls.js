// Mouse, touch and keys, turned into camera moves.

import { add, clamp, length, scale, subtract } from "./camera.js";

const STEEPEST = Math.PI / 2 - 0.002;
const TURN_PER_VIEW = 2.6; // radians for a drag of the canvas's height
const KEYS = {
  KeyW: [0, 0, 1],
  ArrowUp: [0, 0, 1],
  KeyS: [0, 0, -1],
  ArrowDown: [0, 0, -1],
  KeyD: [1, 0, 0],
  ArrowRight: [1, 0, 0],
  KeyA: [-1, 0, 0],
  ArrowLeft: [-1, 0, 0],
  KeyE: [0, 1, 0],
  KeyQ: [0, -1, 0],
};

function turned(direction, yaw, pitch) {
  const reach = length(direction);
  const heading = Math.atan2(direction[0], -direction[2] || 0) + yaw;
  const slope = clamp(Math.asin(clamp(direction[1] / reach, -1, 1)) + pitch, -STEEPEST, STEEPEST);
  return scale(
    [Math.sin(heading) * Math.cos(slope), Math.sin(slope), -Math.cos(heading) * Math.cos(slope)],
    reach,
  );
}

export class Controls {
  #pointers = new Map();
  #held = new Set();
  #fast = false;
  #stepped = 0;

  /** `viewer` gives settings, camera, terrain, lookUps, ground(x, z) and set(changes). */
  constructor(canvas, viewer) {
    Object.assign(this, { canvas, viewer });
    this.clearance = Math.min(...viewer.terrain.record.cell_size) / 2;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.focus();
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, [event.clientX, event.clientY]);
    });
    canvas.addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) {
      canvas.addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.#zoom(Math.exp(clamp(event.deltaY * (event.deltaMode ? 0.04 : 0.0012), -0.5, 0.5)));
      },
      { passive: false },
    );
    canvas.addEventListener("dblclick", (event) => this.#focus(event));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("keydown", (event) => this.#key(event, true));
    addEventListener("keyup", (event) => this.#key(event, false));
    addEventListener("blur", () => this.#held.clear());
  }

  get #orbits() {
    return this.viewer.settings.controls === "orbit";
  }

  /** The distance that sets the pace of a move. */
  get #reach() {
    const { camera, target } = this.viewer.settings;
    if (this.#orbits) return length(subtract(target, camera));
    const { low, high } = this.viewer.terrain;
    const [x, z] = [0, 2].map((axis) => clamp(camera[axis], low[axis], high[axis]));
    return Math.max(length(subtract(camera, [x, this.viewer.ground(x, z), z])), 20 * this.clearance);
  }

  /** Moves the camera, but never into the ground. */
  #place(camera, target) {
    const { low, high } = this.viewer.terrain;
    const over = [0, 2].every((axis) => camera[axis] >= low[axis] && camera[axis] <= high[axis]);
    const lift = [
      0,
      over ? Math.max(0, this.viewer.ground(camera[0], camera[2]) + this.clearance - camera[1]) : 0,
      0,
    ];
    this.viewer.set({ camera: add(camera, lift), target: this.#orbits ? target : add(target, lift) });
  }

  #shift(step) {
    const { camera, target } = this.viewer.settings;
    this.#place(add(camera, step), add(target, step));
  }

  #turn(across, down) {
    const { camera, target } = this.viewer.settings;
    const rate = this.#orbits ? TURN_PER_VIEW : TURN_PER_VIEW / 2;
    const toward = turned(subtract(target, camera), across * rate, -down * rate);
    if (this.#orbits) this.#place(subtract(target, toward), target);
    else this.#place(camera, add(camera, toward));
  }

  /** An orbit slides over the ground and follows its height; a flight slides across the view. */
  #pan(across, down) {
    const { right, up, tangent } = this.viewer.camera;
    const ahead = this.#orbits ? [right[2], 0, -right[0]] : up;
    const step = scale(add(scale(right, -across), scale(ahead, down)), 2 * tangent * this.#reach);
    const [x, , z] = this.viewer.settings.target;
    if (this.#orbits) step[1] = this.viewer.ground(x + step[0], z + step[2]) - this.viewer.ground(x, z);
    this.#shift(step);
  }

  #zoom(factor) {
    const { forward } = this.viewer.camera;
    if (!this.#orbits) return this.#shift(scale(forward, (1 - factor) * 2 * this.#reach));
    const { target } = this.viewer.settings;
    const reach = clamp(this.#reach * factor, 4 * this.clearance, 8 * this.viewer.terrain.span);
    this.#place(subtract(target, scale(forward, reach)), target);
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = [event.clientX, event.clientY];
    const [across, down] = subtract(now, before).map((pixels) => pixels / this.canvas.clientHeight);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.#pointers.set(event.pointerId, now);
    if (other) {
      const spread = (point) => Math.max(1, Math.hypot(...subtract(point, other)));
      this.#pan(across / 2, down / 2);
      this.#zoom(spread(before) / spread(now));
    } else if (event.shiftKey || event.buttons & 6) this.#pan(across, down);
    else this.#turn(across, down);
  }

  /** Looks at the ground under the pointer, and goes half the way there. */
  #focus(event) {
    const { camera, lookUps } = this.viewer;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const ray = camera.ray((2 * event.offsetX) / width - 1, 1 - (2 * event.offsetY) / height);
    const hit = lookUps.raycast(camera.position, ray);
    if (hit) this.#place(scale(add(camera.position, hit.point), 0.5), hit.point);
  }

  #key(event, down) {
    this.#fast = event.shiftKey;
    if (!down) return this.#held.delete(event.code);
    const forPanel = event.target.closest?.("select") || event.ctrlKey || event.metaKey || event.altKey;
    if (forPanel || !KEYS[event.code]) return;
    event.preventDefault();
    if (!this.#held.size) this.#stepped = performance.now();
    this.#held.add(event.code);
    this.viewer.requestFrame();
  }

  /** Moves on for the keys that are held. It is called once a frame. */
  step() {
    if (!this.#held.size) return;
    const now = performance.now();
    const seconds = Math.min(0.1, (now - this.#stepped) / 1000);
    this.#stepped = now;
    const { right, forward } = this.viewer.camera;
    const axes = [right, [0, 1, 0], this.#orbits ? [right[2], 0, -right[0]] : forward];
    const moves = [...this.#held].flatMap((code) =>
      KEYS[code].map((amount, axis) => scale(axes[axis], amount)),
    );
    this.#shift(scale(moves.reduce(add), seconds * this.#reach * (this.#fast ? 4 : 1)));
  }
}
