// The terrain's shader in Godot's language. The placing and the shading are the cooker's own, which all its runtimes
// share: `cooker runtime` writes them as shared_*.gdshaderinc. materials.gd puts a variant's defines before this file.

#define VERTEX_STAGE
#define FRAGMENT_STAGE
#define FINE highp
#define SAMPLE texture
#define TWO_CHANNELS rg
#define UNIFORM uniform
#define VARYING(number) varying
#define FLAT_VARYING(number) varying flat
#define SAMPLER(number, declaration, state) uniform declaration : AS_##state
#define AS_HEIGHTS filter_linear_mipmap_anisotropic, repeat_disable
#define AS_DATA_MAP filter_linear_mipmap_anisotropic, repeat_disable
#define AS_COLOR_MAP source_color, filter_linear_mipmap_anisotropic, repeat_disable
#define AS_LAYER_COLOR source_color, filter_linear_mipmap_anisotropic, repeat_enable
#define AS_LAYER_DATA filter_linear_mipmap_anisotropic, repeat_enable
// Godot's optimiser of SPIR-V prints an error and gives up at a parameter that is mediump.
#define SAMPLER_PARAMETER(type) type

// This renderer does not decode textures, and takes ALBEDO as sRGB.
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
#define TERRAIN_DECODE_SRGB
#endif

#include "shared_interface.gdshaderinc"

// Each LOD's morph range, and then the camera: x and z from the terrain's corner, and y its altitude.
uniform highp sampler2D u_frame : filter_nearest, repeat_disable;
uniform int u_quads;  // a section side, at LOD 0
uniform int u_last_lod;
uniform int u_first_vertices[8];
#ifndef HEIGHT_TEXTURE
uniform highp sampler2D u_vertices : filter_nearest, repeat_disable;
#endif

varying float v_baked_sun;
varying vec3 v_sun_direction;  // in the view's space

#define FRAME_MORPH(lod) texelFetch(u_frame, ivec2(lod, 0), 0).xy
#define FRAME_CAMERA texelFetch(u_frame, ivec2(8, 0), 0).xyz

#include "shared_vertex.gdshaderinc"
#include "shared_ground.gdshaderinc"
#include "shared_response.gdshaderinc"
#ifdef TERRAIN_GRAIN
#include "grain.gdshaderinc"
#endif

// The mesh has only indices. These count through a unit's LODs, coarsest first, and through each row by row.
TerrainVertex indexed_vertex(int index) {
    int lod = 0;
    while (lod < u_last_lod && index < u_first_vertices[lod]) lod++;
    int quads = max(1, u_quads >> lod);
    int next_quads = lod < u_last_lod ? max(1, quads >> 1) : quads;
    int width = int(u_sections) * (quads + 1);
    int within = index - u_first_vertices[lod];
    ivec2 texel = ivec2(within % width, within / width);
    ivec2 section = texel / (quads + 1);
    vec2 heights = vec2(0.0);
#ifndef HEIGHT_TEXTURE
    vec4 bytes = floor(texelFetch(u_vertices, ivec2(index & 255, index >> 8), 0) * 255.0 + 0.5);
    heights = bytes.xz + 256.0 * bytes.yw;
#endif
    vec4 grid = vec4(vec2(texel - section * (quads + 1)), vec2(section));
    return terrain_vertex(grid, vec4(float(lod), float(quads), float(next_quads), 0.0), heights);
}

void vertex() {
    TerrainVertex placed = indexed_vertex(VERTEX_ID);
    // Whole numbers are added first, which is exact: both sides of a border then round alike.
    VERTEX.xz = ((u_first_section + placed.section_index) + placed.section.xy) * u_section_size;
    VERTEX.y = placed.place.y;
#ifdef TERRAIN_WEIGHTS
    // The layers count from the unit's corner, so their uniforms need not follow the camera.
    placed.layers_01.xy = (placed.section_index + placed.section.xy) * u_section_size;
#endif

    // Godot moves its shadows' samples along this normal.
#if defined(HEIGHT_TEXTURE) && !defined(TERRAIN_NORMAL_MAP)
    ivec4 level = u_height_levels[int(placed.section.z)];
    vec2 texel = placed.section_index * float(level.w + 1) + placed.section.xy * float(level.w) + 0.5;
    NORMAL = decoded_normal(texelFetch(u_heights, level.xy + ivec2(texel), level.z).ba);
#else
    NORMAL = decoded_normal(textureLod(u_normals, placed.normal_paint_uv.xy, 0.0).rg);
#endif

#include "shared_set_varyings.gdshaderinc"
}

void fragment() {
    Ground ground = terrain_ground();
#ifdef TERRAIN_GRAIN
    if (u_grain > 0.0) ground.color *= grain((INV_VIEW_MATRIX * vec4(VERTEX, 1.0)).xz);
#endif
#ifdef TERRAIN_DECODE_SRGB
    ALBEDO = to_srgb(ground.color);
#else
    ALBEDO = ground.color;
#endif
    NORMAL = normalize((VIEW_MATRIX * vec4(MODEL_NORMAL_MATRIX * ground.normal, 0.0)).xyz);
    AO = sky_share(ground);
#ifdef FULL_LAYERS
    ROUGHNESS = ground.roughness;
    SPECULAR = 0.5 * gloss(ground.roughness);
#else
    ROUGHNESS = 1.0;
    SPECULAR = 0.0;
#endif
    v_baked_sun = ground.light.x;
    v_sun_direction = (VIEW_MATRIX * MODEL_MATRIX * vec4(u_sun_direction, 0.0)).xyz;
}

void light() {
    float visible = ATTENUATION;
#ifdef TERRAIN_LIGHT
    // Baked shadows are those of one sun. They fade out for a light that is 5 to 10 degrees off it.
    float is_baked_sun = LIGHT_IS_DIRECTIONAL ? smoothstep(0.985, 0.996, dot(LIGHT, normalize(v_sun_direction))) : 0.0;
    visible = min(visible, mix(max(visible, 1.0), v_baked_sun, is_baked_sun));
#endif
    vec3 incoming = LIGHT_COLOR / PI * (max(dot(NORMAL, LIGHT), 0.0) * visible);
    DIFFUSE_LIGHT += incoming;
#ifdef FULL_LAYERS
    SPECULAR_LIGHT += incoming * (mirrored_share(NORMAL, ROUGHNESS, LIGHT, VIEW) * SPECULAR_AMOUNT);
#endif
}
