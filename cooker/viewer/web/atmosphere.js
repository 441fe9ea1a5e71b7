// The sun, the sky and the haze. Colours are in linear light.

import { scale } from "./camera.js";
import { makeBuffer } from "./gpu.js";
import { Attribute, bindAttributes } from "./programs.js";

const DEFAULT_SUN = [-0.55, 0.62, 0.56];
const SUN_TINT = [1.0, 0.9, 0.74];
const SKY_LIGHT = [0.3, 0.38, 0.52];
const HAZE = [0.56, 0.68, 0.82];
const ZENITH = [0.11, 0.28, 0.68];

export class Atmosphere {
  constructor(gl, terrain, programs) {
    Object.assign(this, { gl, terrain, programs });
    this.sun = terrain.record.sun_direction.some(Boolean) ? terrain.record.sun_direction : DEFAULT_SUN;
    this.triangle = makeBuffer(gl, gl.ARRAY_BUFFER, [Float32Array.of(-1, -1, 3, -1, -1, 3)]);
  }

  /** `outside` is the camera's distance from the terrain's box: the haze thins, so that it never hides it all. */
  uniforms(haze, outside) {
    return {
      u_sun_direction: this.sun,
      // Level ground in the sun then shows its texture's own brightness, however low the sun is.
      u_sun_color: scale(SUN_TINT, 0.7 / Math.max(this.sun[1], 0.33)),
      u_sky_color: SKY_LIGHT,
      u_haze_color: HAZE,
      u_haze_density: haze ? 0.4 / (Math.max(this.terrain.span, 2000) + 3 * outside) : 0,
    };
  }

  /** Fills what nothing else has covered. */
  drawSky(camera) {
    const { gl } = this;
    this.programs.useOwn("sky").set({
      u_rays: [
        scale(camera.right, camera.tangent * camera.aspect),
        scale(camera.up, camera.tangent),
        camera.forward,
      ].flat(),
      u_sun_direction: this.sun,
      u_haze_color: HAZE,
      u_zenith_color: ZENITH,
    });
    bindAttributes(gl, { [Attribute.a_place]: [this.triangle, 2, gl.FLOAT] });
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }
}
