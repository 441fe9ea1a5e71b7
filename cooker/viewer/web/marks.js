// Marks on the terrain: a pin at the place of each finding, and a fence around a component.

import { clamp, subtract } from "./camera.js";
import { element, made } from "./elements.js";
import { setBlend } from "./gpu.js";
import { componentCorners } from "./places.js";
import { Attribute, bindAttributes } from "./programs.js";

const MOST_MARKS = 200;
const POSTS_A_SIDE = 24;
const FENCE_HEIGHT = 0.045; // of a component's side
/** Premultiplied. */
const FAULT_COLOR = [0.62, 0.08, 0.06, 0.62];
const VISITED_COLOR = [0.2, 0.42, 0.58, 0.58];

export class Marks {
  /** The [x, z] of the component that the user has asked to go to. */
  visited = null;
  #marks = [];
  #buffer;

  constructor(gl, lookUps, programs) {
    Object.assign(this, { gl, lookUps, programs, terrain: lookUps.terrain });
  }

  /** Each is a finding's place, with its `severity` and `title`, whether it is `fenced` or `chosen`, and `choose()`. */
  set(marks) {
    this.#marks = marks.filter(({ chosen }, n) => chosen || n < MOST_MARKS);
    const pins = this.#marks.map(({ severity, title, chosen, choose }) => {
      const className = `${severity}${chosen ? " chosen" : ""}`;
      return made("button", { type: "button", tabIndex: -1, className, title, onclick: choose }, "!");
    });
    element("pins").replaceChildren(...pins);
  }

  get isEmpty() {
    return !this.#marks.length;
  }

  draw(camera, viewProjection) {
    this.#marks.forEach(({ metres: [x, z] }, n) => {
      const inView = camera.project([x, this.lookUps.heightAt(x, z), z]);
      const { style } = element("pins").children[n];
      style.display = inView ? "block" : "none";
      if (inView) Object.assign(style, { left: `${50 + 50 * inView[0]}%`, top: `${50 - 50 * inView[1]}%` });
    });
    const faulty = new Map(
      this.#marks.filter(({ fenced }) => fenced).map((one) => [`${one.component}`, one]),
    );
    for (const { component } of faulty.values()) this.#fence(component, FAULT_COLOR, camera, viewProjection);
    if (this.visited) this.#fence(this.visited, VISITED_COLOR, camera, viewProjection);
  }

  #fence(component, color, { position }, viewProjection) {
    const { gl } = this;
    const [[x0, z0], [x1, z1]] = componentCorners(this.terrain, component);
    const height = FENCE_HEIGHT * Math.max(x1 - x0, z1 - z0);
    const strip = [];
    for (let post = 0; post <= 4 * POSTS_A_SIDE; post++) {
      // Each goes from 0 to 1, rests, goes back and rests, a quarter of the way round after the other.
      const [u, v] = [1.5, 2.5].map((middle) => 1.5 - Math.abs(post / POSTS_A_SIDE - middle));
      const [x, z] = [between(x0, x1, u), between(z0, z1, v)];
      const y = this.lookUps.heightAt(x, z);
      for (const rise of [-height / 4, height]) strip.push(...subtract([x, y + rise, z], position));
    }
    this.programs.useOwn("lines").set({ u_view_projection: viewProjection, u_line_color: color });
    bindAttributes(gl, { [Attribute.a_place]: [(this.#buffer ??= gl.createBuffer()), 3, gl.FLOAT] });
    gl.bufferData(gl.ARRAY_BUFFER, Float32Array.from(strip), gl.STREAM_DRAW);
    setBlend(gl, "over");
    gl.disable(gl.CULL_FACE);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, strip.length / 3);
  }
}

const between = (first, last, share) => first + (last - first) * clamp(share, 0, 1);
