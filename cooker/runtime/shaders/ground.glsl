// The ground at a pixel, before it is lit.

struct Ground {
    vec3 color;      // unlit, in linear light
    float coverage;  // this pass's share of the pixel
    vec3 normal;
    vec2 light;      // sun visibility, ambient light
#ifdef TERRAIN_FULL_SHADING
    float roughness;
    float occlusion;  // the layers' own; light.y has it already
#endif
};

#include "color.glsl"
#include "normals.glsl"
#ifdef LAYER_ARRAYS
#include "slot_weights.glsl"
#endif

// Each material gives paint(), the colour and coverage of one pass.
#if defined(TERRAIN_FAR)
#include "material_far.glsl"
#elif defined(FULL_LAYERS)
#include "full_shading.glsl"
#elif defined(LAYER_ARRAYS)
#include "material_layer_arrays.glsl"
#elif defined(FOUR_LAYERS)
#include "material_four_layers.glsl"
#elif defined(TERRAIN_MONOCHROME)
#include "material_monochrome.glsl"
#elif defined(ATLASES)
#include "atlases.glsl"
#ifdef TERRAIN_SPLAT_BATCH
#include "material_splat_batch.glsl"
#else
#include "material_splats.glsl"
#endif
#else
#include "material_none.glsl"
#endif

Ground terrain_ground() {
    vec3 normal = ground_normal();
    vec2 finish = vec2(1.0);
#ifdef FULL_LAYERS
    vec4 painted = paint(normal, finish);
#else
    vec4 painted = paint(normal);
#endif
#ifdef TERRAIN_FADE
    painted.rgb = mix(painted.rgb, far_color(), clamp(v_haze_fade.w, 0.0, 1.0));
#endif
#ifdef TERRAIN_LIGHT
    vec2 baked = SAMPLE(u_light, v_light_far_uv.xy).TWO_CHANNELS;
#else
    vec2 baked = vec2(1.0);
#endif
#ifdef TERRAIN_FULL_SHADING
    return Ground(painted.rgb, painted.a, normal, vec2(baked.x, baked.y * finish.y), finish.x, finish.y);
#else
    return Ground(painted.rgb, painted.a, normal, baked);
#endif
}
