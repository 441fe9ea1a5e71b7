// The WebGL context that stands in for a package's platform, and what it can do.

import { BlockFormats } from "./runtime/block_formats.js";

/** WebGL 2 for vertex textures and for full shading; otherwise WebGL 1, which is OpenGL ES 2. */
export function createContext(canvas, terrain, settings) {
  const webgl2 = terrain.usesHeightTextures || terrain.devices.some((one) => terrain.shadesFully(one));
  const options = { alpha: false, antialias: settings.smooth, powerPreference: "high-performance" };
  const gl = canvas.getContext(webgl2 ? "webgl2" : "webgl", options);
  if (!gl) throw new Error(`This package needs WebGL ${webgl2 ? 2 : 1}, which this browser does not offer.`);
  if (!webgl2 && terrain.record.index_bytes === 4 && !gl.getExtension("OES_element_index_uint")) {
    throw new Error("This package has 32-bit indices, and this browser lacks OES_element_index_uint.");
  }
  gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
  const derivatives = webgl2 || Boolean(gl.getExtension("OES_standard_derivatives"));
  return {
    gl,
    webgl2,
    formats: new BlockFormats((name) => settings.compressed && gl.getExtension(name), webgl2),
    atlasMips: webgl2 || (derivatives && Boolean(gl.getExtension("EXT_shader_texture_lod"))),
    anisotropy: settings.smooth ? gl.getExtension("EXT_texture_filter_anisotropic") : null,
    largestTexture: gl.getParameter(gl.MAX_TEXTURE_SIZE),
  };
}
