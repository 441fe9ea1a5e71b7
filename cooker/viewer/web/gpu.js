// Making WebGL's buffers and textures. runtime/resources.js says what it asks of a `gpu`.

import { Format } from "./runtime/format.js";
import { joinedBytes } from "./runtime/resources.js";

const MOST_ANISOTROPY = 8;

export class Gpu {
  constructor(context) {
    Object.assign(this, context, { decodesSrgb: context.webgl2 });
  }

  buffer(use, bytes) {
    const { gl } = this;
    const target = use === "vertices" ? gl.ARRAY_BUFFER : gl.ELEMENT_ARRAY_BUFFER;
    return filledBuffer(gl, target, bytes, use === "joined indices" ? gl.DYNAMIC_DRAW : gl.STATIC_DRAW);
  }

  texture(levels, sampler) {
    const { gl } = this;
    const target = gl.TEXTURE_2D;
    const object = this.#begin(target, sampler, levels.length);
    const { internal, pixels } = this.#describe(levels[0].format, sampler.srgb);
    levels.forEach(({ width, height, data }, mip) => {
      if (pixels) gl.texImage2D(target, mip, internal, width, height, 0, pixels, gl.UNSIGNED_BYTE, data);
      else gl.compressedTexImage2D(target, mip, internal, width, height, 0, data);
    });
    return { object, target };
  }

  array(slices, sampler) {
    const { gl } = this;
    const target = gl.TEXTURE_2D_ARRAY;
    const [top] = slices[0];
    const object = this.#begin(target, sampler, slices[0].length);
    const { internal, pixels } = this.#describe(top.format, sampler.srgb);
    gl.texStorage3D(target, slices[0].length, internal, top.width, top.height, slices.length);
    slices.forEach((levels, slice) =>
      levels.forEach(({ width, height, data }, mip) => {
        if (pixels)
          gl.texSubImage3D(target, mip, 0, 0, slice, width, height, 1, pixels, gl.UNSIGNED_BYTE, data);
        else gl.compressedTexSubImage3D(target, mip, 0, 0, slice, width, height, 1, internal, data);
      }),
    );
    return { object, target };
  }

  deleteBuffer(buffer) {
    this.gl.deleteBuffer(buffer);
  }

  deleteTexture(object) {
    this.gl.deleteTexture(object);
  }

  #begin(target, { repeats, nearest, anisotropic }, levelCount) {
    const { gl, anisotropy } = this;
    const object = gl.createTexture();
    const wrap = repeats ? gl.REPEAT : gl.CLAMP_TO_EDGE;
    const filter = nearest ? gl.NEAREST : gl.LINEAR;
    gl.bindTexture(target, object);
    gl.texParameteri(target, gl.TEXTURE_WRAP_S, wrap);
    gl.texParameteri(target, gl.TEXTURE_WRAP_T, wrap);
    gl.texParameteri(target, gl.TEXTURE_MIN_FILTER, levelCount > 1 ? gl.LINEAR_MIPMAP_LINEAR : filter);
    gl.texParameteri(target, gl.TEXTURE_MAG_FILTER, filter);
    if (this.webgl2) gl.texParameteri(target, gl.TEXTURE_MAX_LEVEL, levelCount - 1);
    if (anisotropy && anisotropic && levelCount > 1) {
      const most = Math.min(MOST_ANISOTROPY, gl.getParameter(anisotropy.MAX_TEXTURE_MAX_ANISOTROPY_EXT));
      gl.texParameterf(target, anisotropy.TEXTURE_MAX_ANISOTROPY_EXT, most);
    }
    return object;
  }

  /** The internal format, and for one without blocks the format of its pixels. */
  #describe(format, srgb) {
    const { gl } = this;
    const internal = this.formats.constant(format, srgb);
    if (internal) return { internal };
    if (!this.webgl2) {
      const pixels = { [Format.r8]: gl.LUMINANCE, [Format.rg8]: gl.LUMINANCE_ALPHA }[format] ?? gl.RGBA;
      return { internal: pixels, pixels };
    }
    if (format === Format.r8) return { internal: gl.R8, pixels: gl.RED };
    if (format === Format.rg8) return { internal: gl.RG8, pixels: gl.RG };
    return { internal: srgb ? gl.SRGB8_ALPHA8 : gl.RGBA8, pixels: gl.RGBA };
  }
}

function filledBuffer(gl, target, bytes, usage) {
  const buffer = gl.createBuffer();
  gl.bindBuffer(target, buffer);
  gl.bufferData(target, bytes, usage);
  return buffer;
}

/** One of the page's own buffers, which holds typed arrays end to end. */
export function makeBuffer(gl, target, pieces) {
  return filledBuffer(gl, target, joinedBytes(pieces), gl.STATIC_DRAW);
}

/** For a pass's `blend`. */
export function setBlend(gl, blend) {
  if (!blend) return gl.disable(gl.BLEND);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, blend === "add" ? gl.ONE : gl.ONE_MINUS_SRC_ALPHA);
}
