// The uniforms. For SPIR-V they are one block, which is the same in both stages of every variant.
// Otherwise a stage declares little more than it reads, since OpenGL ES 2 has room for few.

#ifdef TERRAIN_SPIRV
#define SLOT_ROOM 16
layout(std140, set = 0, binding = 0) uniform TerrainUniforms {
#else
#define SLOT_ROOM SLOTS
#endif

#if defined(TERRAIN_SPIRV) || defined(VERTEX_STAGE)
UNIFORM highp mat4 u_view_projection;  // of a camera that stands at 0, 0, 0
UNIFORM highp vec3 u_camera;           // x and z: metres from the corner of the camera's section; y: its altitude
UNIFORM highp float u_far_distance;
UNIFORM highp vec2 u_section_size;     // metres
UNIFORM highp vec2 u_height_metres;    // height_scale, and height_offset minus the camera's y
UNIFORM highp vec2 u_morph[8];         // each LOD's morph_start and morph_end
UNIFORM highp vec4 u_extent;           // the last section with ground minus the camera's; its fraction that is ground
UNIFORM highp vec2 u_height_span;      // the terrain's least and greatest value
UNIFORM highp float u_haze_density;    // a metre
UNIFORM highp float u_sections;        // a unit side
UNIFORM highp vec4 u_map_texels;       // a section side, at the finest loaded mip: normals, weights, light, far_color
UNIFORM highp vec2 u_first_section;    // the unit's first section minus the camera's, in whole sections
#endif

#if defined(TERRAIN_SPIRV) || defined(FRAGMENT_STAGE)
UNIFORM mediump vec3 u_sun_direction;  // toward the sun
UNIFORM mediump vec3 u_sun_color;      // these three in linear light
UNIFORM mediump vec3 u_sky_color;
UNIFORM mediump vec3 u_haze_color;
#endif

#if defined(TERRAIN_SPIRV) || defined(HEIGHT_TEXTURE)
UNIFORM highp ivec4 u_height_levels[8];  // where each LOD lies in u_heights: x, y, mip; and its quads
UNIFORM mediump ivec2 u_height_lods;     // the first and last LOD in u_heights
#endif

#if defined(TERRAIN_SPIRV) || defined(LAYER_ARRAYS)
UNIFORM mediump ivec2 u_pass_slots;  // the first slot whose weight this pass covers, and the one past its last
UNIFORM mediump int u_slot_count;
UNIFORM mediump vec2 u_layer_slices[16];  // each slot's slice of the colours, and of the surfaces or normals
#endif

#if defined(TERRAIN_SPIRV) || defined(LAYER_ARRAYS) || defined(FULL_LAYERS)
#define READS_LAYER_UV
#elif defined(VERTEX_STAGE) && (defined(FOUR_LAYERS) || defined(TERRAIN_MONOCHROME) || defined(TERRAIN_SPLATS))
#define READS_LAYER_UV
#endif
#ifdef READS_LAYER_UV
UNIFORM highp vec3 u_layer_uv[SLOT_ROOM];  // the layer's u and v under the camera, less whole repeats; its uv_scale
#endif

#if defined(TERRAIN_SPIRV) || (defined(FRAGMENT_STAGE) && defined(FULL_LAYERS))
UNIFORM highp vec4 u_layer_repeats[SLOT_ROOM];   // the camera's whole repeats along x, y and z; and the rest along y
UNIFORM highp vec2 u_layer_features[SLOT_ROOM];  // its features and its height_grain
UNIFORM mediump float u_color_tint;
#endif

#if defined(TERRAIN_TINT) || defined(TERRAIN_MONOCHROME) || defined(TERRAIN_SPLATS)
#define READS_TINTS
#endif
#if defined(TERRAIN_SPIRV) || (defined(FRAGMENT_STAGE) && defined(READS_TINTS))
UNIFORM mediump vec3 u_tints[SLOT_ROOM];  // each layer's tint, sRGB
#endif

#if defined(TERRAIN_SPIRV) || (defined(FRAGMENT_STAGE) && defined(TERRAIN_SPLATS))
UNIFORM FINE vec4 u_color_rectangle;  // the layer's rectangle
UNIFORM FINE vec4 u_alpha_cell;       // all 0 for a base
UNIFORM mediump vec2 u_color_mips;    // texels a repeat, and last_clean_mip, both counted at the finest loaded mip
#endif

#if defined(TERRAIN_SPIRV) || (defined(FRAGMENT_STAGE) && defined(ATLASES))
UNIFORM mediump float u_alpha_texels;  // a cell side, at the finest loaded mip
#endif

#if defined(TERRAIN_SPIRV) || (defined(FRAGMENT_STAGE) && defined(TERRAIN_SPLAT_BATCH))
UNIFORM FINE vec2 u_alpha_size;      // of a cell, in UV
UNIFORM FINE vec4 u_color_cells[2];  // of each page: a cell's size in UV, its loaded texels, its gutter's share
#endif

#if defined(TERRAIN_SPIRV) || (defined(VERTEX_STAGE) && defined(TERRAIN_SPLAT_BATCH))
UNIFORM highp vec3 u_slot_uv[32];  // as u_layer_uv, for each cell of the two colour pages
UNIFORM highp vec4 u_coats[64];    // four for each of 8 x 8 tiles: slot + 32 * alpha column + 1024 * alpha row code
#endif

#ifdef TERRAIN_SPIRV
};
#endif
