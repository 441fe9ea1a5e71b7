// One frame's plan: its units and their draw calls, and the uniforms that follow from the camera.

import { Calls } from "./calls.js";
import { Frame } from "./frame.js";
import { Readiness } from "./readiness.js";

const NEVER = [1e30, 2e30];

const withoutSkirts = (unit) => ({
  ...unit,
  patches: unit.patches.map((patch) => ({ ...patch, skirts: [] })),
});

export class Planner {
  #device;

  constructor(loading) {
    const { terrain, store } = loading;
    Object.assign(this, { loading, terrain, calls: new Calls(terrain) });
    this.readiness = new Readiness(terrain, store);
    this.bestReadiness = new Readiness(terrain, terrain.parts);
  }

  /**
   * For a camera at [x, y, z], from what is held: {position, altitude, section, frame, uniforms}. `section` is
   * the [x, z] of the one under it. The uniforms lack the view's matrix, the light and the haze.
   */
  view(position, { morph = true } = {}) {
    const { terrain, loading } = this;
    const { record, sectionSize, groundSections } = terrain;
    if (this.#device !== loading.scene.device)
      this.readiness.setDevice((this.#device = loading.scene.device));
    const [x, y, z] = position;
    const altitude = y - loading.ground(x, z);
    const frame = new Frame(
      loading.scene,
      position,
      altitude,
      (...unit) => this.readiness.finestLod(...unit),
      (...unit) => this.bestReadiness.finestLod(...unit),
    );
    const fromOrigin = [x - record.origin[0], z - record.origin[1]];
    const section = fromOrigin.map((metres, axis) => Math.floor(metres / sectionSize[axis]));
    const inSection = fromOrigin.map((metres, axis) => metres - section[axis] * sectionSize[axis]);
    const lastSection = groundSections.map((sections) => Math.ceil(sections) - 1);
    const uniforms = {
      u_camera: [inSection[0], altitude, inSection[1]],
      u_section_size: sectionSize,
      u_extent: [
        ...lastSection.map((last, axis) => last - section[axis]),
        ...lastSection.map((last, axis) => groundSections[axis] - last),
      ],
      u_height_metres: [record.height_scale, record.height_offset - y],
      u_height_span: terrain.valueSpan,
      u_morph: frame.morphEnds.flatMap((end, lod) => (morph ? [frame.morphStarts[lod], end] : NEVER)),
      u_far_distance: record.far_distance,
    };
    return { position, altitude, section, frame, uniforms };
  }

  /**
   * The units of `Frame.units` that have something to draw, each with its `calls`, and with the `uniforms` that
   * place it. With no `planes` nothing is culled. With `depthOnly` each unit is one call, as the far field is.
   */
  units({ frame, section }, planes, { omitted = [], skirts = true, depthOnly = false } = {}) {
    return frame
      .units(planes, omitted)
      .map((unit) => (skirts ? unit : withoutSkirts(unit)))
      .map((unit) => {
        const box = unit.ring.box(unit.number);
        const uniforms = {
          u_sections: unit.ring.sections,
          u_first_section: [box[0] - section[0], box[1] - section[1]],
        };
        return { ...unit, uniforms, calls: this.calls.of(depthOnly ? { ...unit, far: true } : unit) };
      })
      .filter(({ calls }) => calls.length);
  }
}
