// One frame: the terrain's passes, the sky, and the views over them.

import { Atmosphere } from "./atmosphere.js";
import { Bounds } from "./bounds.js";
import { clamp, length, subtract } from "./camera.js";
import { Collision } from "./collision.js";
import { Geometry } from "./geometry.js";
import { setBlend } from "./gpu.js";
import { LOD_COLORS, unitShade } from "./palette.js";
import { Programs } from "./programs.js";
import { Materials } from "./runtime/materials.js";
import { Planner } from "./runtime/planner.js";

export class Renderer {
  constructor(context, loading, resources, shaders) {
    const [{ gl }, { terrain }] = [context, loading];
    Object.assign(this, { gl, terrain });
    this.planner = new Planner(loading);
    this.programs = new Programs(context, shaders);
    this.materials = new Materials(loading, resources);
    this.geometry = new Geometry(gl, resources);
    this.atmosphere = new Atmosphere(gl, terrain, this.programs);
    this.bounds = new Bounds(gl, terrain, this.programs);
    this.collision = new Collision(gl, loading, this.programs, resources.gpu);
  }

  /** Returns the frame's counts. `collided` lists the components that show their collision instead. */
  draw(camera, settings, collided, marks) {
    const { gl } = this;
    const view = this.plan(camera, settings, this.collision.keep(collided));
    const { units, outlined, uniforms } = view;
    this.geometry.prepare(
      units.flatMap(({ calls }) => calls),
      outlined.flatMap(({ calls }) => calls),
    );
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clearColor(1, 0, 1, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.LEQUAL);
    gl.enable(gl.CULL_FACE);
    // Pushed back a little, so that lines over it win.
    if (settings.wireframe || settings.bounds) gl.enable(gl.POLYGON_OFFSET_FILL);
    gl.polygonOffset(1, 2);
    const counts = this.#drawGround(view);
    setBlend(gl);
    const collision = this.collision.draw(camera.position, uniforms.u_view_projection);
    gl.disable(gl.POLYGON_OFFSET_FILL);
    if (settings.sky) this.atmosphere.drawSky(camera);
    setBlend(gl, "over");
    this.#drawWireframe(view);
    if (settings.bounds) this.bounds.draw(units, camera.position, uniforms.u_view_projection);
    marks?.draw(camera, uniforms.u_view_projection);
    return { ...counts, ...collision };
  }

  /** The units to draw, each with its calls; those to draw as a wireframe; and the frame's uniforms. */
  plan(camera, settings, omitted) {
    const { terrain, planner } = this;
    const view = planner.view(camera.position, settings);
    const { position, altitude } = view;
    const { skirts } = settings;
    const units = planner.units(view, camera.planes, { omitted, skirts });
    const firstPass = (unit) => ({ ...unit, calls: unit.calls.filter(({ pass }) => pass === 0) });
    const outlined = settings.wireframe ? planner.units(view, camera.planes, { skirts }).map(firstPass) : [];
    const nearestInside = position.map((place, axis) => clamp(place, terrain.low[axis], terrain.high[axis]));
    const outside = length(subtract(position, nearestInside));
    const near = Math.max(
      Math.min(0.1, terrain.record.cell_size[0] / 10),
      Math.abs(altitude) / 25,
      outside / 4,
    );
    const uniforms = {
      ...view.uniforms,
      ...this.atmosphere.uniforms(settings.haze, outside),
      u_view_projection: camera.viewProjection(near, 2 * (outside + terrain.span + near)),
      u_lod_colors: LOD_COLORS.flat(),
    };
    return { ...view, settings, units, outlined, uniforms };
  }

  /** Makes a variant current, with the uniforms of a frame and of one unit. */
  #use(view, { ring, number, uniforms }, fragment, defines, map) {
    const program = this.programs.use(["terrain.vert"], fragment, defines);
    if (view.program !== program) program.set(view.uniforms);
    view.program = program;
    program.set({
      ...this.materials.unitUniforms(ring, number, map),
      ...uniforms,
      u_unit_shade: unitShade(ring, ring.box(number)),
    });
    return program;
  }

  #useForGround(view, unit) {
    const defines = [...this.materials.defines(unit), "TERRAIN_ENCODE_SRGB"];
    const shown = view.settings.view;
    if (shown === "shaded") return this.#use(view, unit, ["terrain.frag"], defines);
    const own = ["TERRAIN_NO_MAIN", `VIEW_${shown.toUpperCase()}`];
    // A map is laid out as the light is, so it is read in the light's place.
    const map = shown === "map" ? this.materials.resources.map(unit.number, view.settings.map) : undefined;
    if (map) own.push("TERRAIN_LIGHT", "VIEW_MAP_HELD");
    return this.#use(view, unit, ["terrain.frag", "views.frag"], [...new Set([...defines, ...own])], map);
  }

  #drawGround(view) {
    const { units, settings } = view;
    const components = units.filter(({ ring }) => ring.number === 0);
    const counts = {
      altitude: view.altitude,
      triangles: 0,
      drawCalls: 0,
      components: components.length,
      farComponents: components.filter(({ far }) => far).length,
      groups: units.length - components.length,
      sectionsPerLod: this.terrain.lods.map(() => 0),
    };
    for (const unit of units) {
      const program = this.#useForGround(view, unit);
      for (const call of unit.calls) {
        const { uniforms, layers, blend } = this.materials.pass(unit, call, view.position);
        program.set(uniforms);
        if (settings.view === "layer") {
          program.set({
            u_chosen_slots: Array.from({ length: 16 }, (_, n) => Number(layers[n] === settings.layer)),
            u_chosen_slot: layers.indexOf(settings.layer),
          });
        }
        setBlend(this.gl, blend);
        counts.triangles += this.geometry.drawTriangles(unit, call);
        counts.drawCalls += 1;
      }
      this.planner.calls
        .sectionsPerLod(unit)
        .forEach((sections, lod) => (counts.sectionsPerLod[lod] += sections));
    }
    return counts;
  }

  #drawWireframe(view) {
    for (const unit of view.outlined) {
      const defines = this.materials.geometryDefines(unit.ring);
      this.#use(view, unit, ["portable_frag.glsl", "lines.frag"], defines).set({
        u_line_color: [0.005, 0.01, 0.02, 0.24],
      });
      for (const call of unit.calls) this.geometry.drawEdges(unit, call);
    }
  }
}
