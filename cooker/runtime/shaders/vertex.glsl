// Placing a vertex. All places are relative to the camera, so they stay precise however large the world is.

// These two change with every frame. An engine that does not keep them in uniforms defines both in its own way.
#ifndef FRAME_CAMERA
#define FRAME_CAMERA u_camera
#define FRAME_MORPH(lod) u_morph[lod]
#endif

struct TerrainVertex {
    vec3 place;  // metres from the camera
    // The others are the varyings of the same names.
    vec4 normal_paint_uv, light_far_uv, section, haze_fade, layers_01, layers_23, coat_columns, coat_rows;
    vec2 section_index;
};

#ifdef HEIGHT_TEXTURE
float fetch_height(vec2 section, vec2 corner, int lod) {
    ivec4 level = u_height_levels[lod];
    ivec2 texel = level.xy + ivec2(section) * (level.w + 1) + ivec2(corner);
    return dot(floor(texelFetch(u_heights, texel, level.z).rg * 255.0 + 0.5), vec2(256.0, 1.0));
}
#endif

// GPUs divide by multiplying with a reciprocal, so quads / quads need not be 1. On a border it must be.
vec2 section_fraction(vec2 section, vec2 corner, float quads) {
    vec2 fraction = max(min(corner / quads, 1.0), step(quads, corner));
#ifdef TERRAIN_EXTENT
    vec2 before_last = step(u_first_section + section, u_extent.xy - 0.5);
    fraction = min(fraction, max(u_extent.zw, before_last));
#endif
    return fraction;
}

// Whole numbers are added first, which is exact: both sides of a border then round alike.
vec2 from_camera(vec2 section, vec2 fraction) {
    return ((u_first_section + section) + fraction) * u_section_size - FRAME_CAMERA.xz;
}

float lod_distance(vec2 ground) {
    return length(vec3(ground, FRAME_CAMERA.y));
}

vec2 map_uv(vec2 section, vec2 fraction, float texels) {
    return (section * texels + 0.5 + fraction * (texels - 1.0)) / (u_sections * texels);
}

// Counted from under the camera, a coordinate is large only far away, where a pixel is large too.
// What mediump rounds off thus stays below a pixel.
vec2 layer_uv(vec2 ground, vec3 layer) {
    return ground * layer.z + layer.xy;
}

// Fills in what the material reads. `value` is the vertex's height, as the heightmap counts it.
void place_layers(inout TerrainVertex placed, float value) {
    vec2 ground = placed.place.xz;
    placed.layers_23 = vec4(0.0);
    placed.coat_columns = vec4(0.0);
    placed.coat_rows = vec4(0.0);
#if defined(FOUR_LAYERS)
    placed.layers_01 = vec4(layer_uv(ground, u_layer_uv[0]), layer_uv(ground, u_layer_uv[1]));
    placed.layers_23 = vec4(layer_uv(ground, u_layer_uv[2]), layer_uv(ground, u_layer_uv[3]));
#elif defined(TERRAIN_SPLAT_BATCH)
    // A coat reaches the fragments as two whole numbers under 256, which survive interpolation in mediump.
    vec4 coats = u_coats[int(dot(mod(placed.section_index, 8.0), vec2(1.0, 8.0)))];
    vec4 slots = mod(coats, 32.0);
    vec4 pages = floor(slots / 16.0);
    placed.coat_columns = mod(floor(coats / 32.0), 32.0) + 32.0 * mod(slots, 4.0) + 128.0 * pages;
    placed.coat_rows = floor(coats / 1024.0) + 64.0 * mod(floor(slots / 4.0), 4.0);
    placed.layers_01 = vec4(layer_uv(ground, u_slot_uv[int(slots.x)]), layer_uv(ground, u_slot_uv[int(slots.y)]));
    placed.layers_23 = vec4(layer_uv(ground, u_slot_uv[int(slots.z)]), layer_uv(ground, u_slot_uv[int(slots.w)]));
#elif defined(TERRAIN_MONOCHROME) || defined(TERRAIN_SPLATS)
    placed.layers_01 = vec4(layer_uv(ground, u_layer_uv[0]), 0.0, 0.0);
#elif defined(TERRAIN_WEIGHTS) || defined(TERRAIN_FAR)
    placed.layers_01 = vec4(ground, placed.place.y, 0.0);
#else
    placed.layers_01 = vec4((value - u_height_span.x) / max(u_height_span.y - u_height_span.x, 1.0));
#endif
}

// Takes the values of a_grid, a_lod and a_heights. With vertex textures, `heights` is not read.
TerrainVertex terrain_vertex(vec4 grid, vec4 lods, vec2 heights) {
    vec2 section = grid.zw;
    int lod = int(lods.x);
    bool has_next = lods.z < lods.y;
    vec2 target_corner = has_next ? floor(grid.xy * 0.5) : grid.xy;
#ifdef HEIGHT_TEXTURE
    heights.x = fetch_height(section, grid.xy, lod);
    heights.y = fetch_height(section, target_corner, has_next ? lod + 1 : lod);
#endif
    vec3 own = vec3(section_fraction(section, grid.xy, lods.y), heights.x);
    vec3 target = vec3(section_fraction(section, target_corner, lods.z), heights.y);

    // LODs are chosen in f64. The morph ends a hair early and starts a hair late, so that f32 cannot disagree.
    vec2 range = FRAME_MORPH(lod);
    float morph = (lod_distance(from_camera(section, own.xy)) - range.x) / (range.y - range.x);
    morph = has_next ? clamp(morph * 1.0002 - 0.0001, 0.0, 1.0) : 0.0;
    vec3 morphed = morph < 1.0 ? own + (target - own) * morph : target;

    vec2 fraction = morphed.xy;
    vec2 ground = from_camera(section, fraction);
    TerrainVertex placed;
    placed.place = vec3(ground.x, morphed.z * u_height_metres.x + u_height_metres.y, ground.y);
    placed.normal_paint_uv = vec4(map_uv(section, fraction, u_map_texels.x), map_uv(section, fraction, u_map_texels.y));
    placed.light_far_uv = vec4(map_uv(section, fraction, u_map_texels.z), map_uv(section, fraction, u_map_texels.w));
    placed.section = vec4(fraction, lods.x, morph);
    placed.section_index = section;
    placed.haze_fade = vec4(placed.place * u_haze_density, 0.0);
#ifdef TERRAIN_FADE
    placed.haze_fade.w = lod_distance(ground) / u_far_distance * 4.0 - 3.0;
#endif
    place_layers(placed, morphed.z);
    return placed;
}
