// Fits the cooker's shader functions, which are in glsl.js, into three.js's own materials. Those then do all that
// concerns the scene: lights, shadows, environment, fog, clipping, tone mapping and colour space.

import { REVISION } from "three";
import * as shared from "./glsl.js";

const MAIN = "void main() {";

const VERTEX_HEAD = /* glsl */ `
#define VERTEX_STAGE
${shared.dialect}
invariant gl_Position;
${shared.inputs}
${shared.attributes}
${shared.vertex}
${shared.decodedNormal}
uniform vec4 u_lod;  // stands in for a_lod in a draw with one LOD, and is otherwise 0

// three.js moves its shadows' samples along this normal, by a light's normalBias.
#if defined(LAMBERT) && defined(USE_SHADOWMAP)
#ifndef HAS_NORMAL
#define HAS_NORMAL
#endif
#if defined(HEIGHT_TEXTURE) && !defined(TERRAIN_NORMAL_MAP)
vec3 vertex_normal(TerrainVertex placed) {
    ivec4 level = u_height_levels[int(placed.section.z)];
    vec2 texel = placed.section_index * float(level.w + 1) + placed.section.xy * float(level.w) + 0.5;
    return decoded_normal(texelFetch(u_heights, level.xy + ivec2(texel), level.z).ba);
}
#else
uniform mediump sampler2D u_normals;
vec3 vertex_normal(TerrainVertex placed) {
    return decoded_normal(textureLod(u_normals, placed.normal_paint_uv.xy, 0.0).rg);
}
#endif
#else
vec3 vertex_normal(TerrainVertex placed) {
    return vec3(0.0, 1.0, 0.0);
}
#endif
`;

// The last two hide the attributes that three.js would read.
const VERTEX_START = /* glsl */ `
#ifdef HEIGHT_TEXTURE
    vec2 a_heights = vec2(0.0);
#endif
    TerrainVertex placed = terrain_vertex(a_grid, u_lod.y > 0.0 ? u_lod : a_lod, a_heights);
${shared.setVaryings}
    vec3 position = placed.place;
    vec3 normal = vertex_normal(placed);
`;

const FRAGMENT_HEAD = /* glsl */ `
#define FRAGMENT_STAGE
${shared.dialect}
${shared.inputs}
${shared.ground}
${shared.response}
uniform mat4 modelViewMatrix;
uniform mat3 normalMatrix;
uniform float u_least_alpha;  // 1 in a first pass, which must hide what lies behind the canvas

#ifdef TERRAIN_LIGHT
// Baked shadows are those of one sun. They fade out for a light that is 5 to 10 degrees off it.
void bake_shadow(Ground ground, inout IncidentLight light) {
    vec3 sun = normalize(mat3(modelViewMatrix) * u_sun_direction);
    light.color *= mix(1.0, ground.light.x, smoothstep(0.985, 0.996, dot(light.direction, sun)));
}
#define getDirectionalLightInfo(from, light) getDirectionalLightInfo(from, light); bake_shadow(ground, light)
#define getSunLightInfo(from, light) getSunLightInfo(from, light); bake_shadow(ground, light)
#endif

#ifdef FULL_LAYERS
// A Lambert material sums no specular light, so the highlight goes with the diffuse.
void add_direct(Ground ground, IncidentLight light, vec3 normal, vec3 to_eye, vec3 color, inout ReflectedLight sum) {
    float mirrored = mirrored_share(normal, ground.roughness, light.direction, to_eye);
    sum.directDiffuse += saturate(dot(normal, light.direction)) * light.color * BRDF_Lambert(color + mirrored);
}
#undef RE_Direct
#define RE_Direct(light, place, normal, eye, coat, own, sum) add_direct(ground, light, normal, eye, own.diffuseColor, sum)
#endif
`;

/** What follows each of these chunks of three.js's. */
const FRAGMENT_STEPS = {
  color_fragment: "diffuseColor.rgb *= ground.color;",
  normal_fragment_begin: "normal = normalize(normalMatrix * ground.normal);",
  aomap_fragment: "reflectedLight.indirectDiffuse *= ground.light.y;",
  fog_fragment:
    "gl_FragColor = vec4(gl_FragColor.rgb * ground.coverage, max(ground.coverage, u_least_alpha));",
};

function around(source, mark, before, after) {
  if (!source.includes(mark)) {
    const fix = "Use three.js r188, and keep that line in any onBeforeCompile.";
    throw new Error(`The terrain needs "${mark}" in the shaders of three.js r${REVISION}. ${fix}`);
  }
  return source.replace(mark, () => [before, mark, after].join("\n"));
}

/** Makes a material draw one variant of the terrain. It keeps any `onBeforeCompile` that it has. */
export function fitToTerrain(material, defines, uniforms) {
  const [ownHook, ownKey] = [material.onBeforeCompile, material.customProgramCacheKey()];
  material.defines = { ...material.defines, ...Object.fromEntries(defines.map((name) => [name, ""])) };
  material.customProgramCacheKey = () => `terrain ${ownKey}`;
  material.onBeforeCompile = (shader, renderer) => {
    ownHook.call(material, shader, renderer);
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = around(shader.vertexShader, MAIN, VERTEX_HEAD, VERTEX_START);
    if (!material.isMeshLambertMaterial) return;
    shader.fragmentShader = Object.entries(FRAGMENT_STEPS).reduce(
      (source, [chunk, step]) => around(source, `#include <${chunk}>`, "", step),
      around(shader.fragmentShader, MAIN, FRAGMENT_HEAD, "Ground ground = terrain_ground();"),
    );
  };
  return material;
}
