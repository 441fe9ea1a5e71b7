// The ground's own normal, from the normal map or from beside the heights.

#include "decoded_normal.glsl"
#if !defined(HEIGHT_TEXTURE) || defined(TERRAIN_NORMAL_MAP)
vec2 stored_normal() {
    return SAMPLE(u_normals, v_normal_paint_uv.xy).TWO_CHANNELS;
}
#elif defined(TERRAIN_HEIGHT_MIPS)
vec2 stored_normal() {
    return texture(u_heights, v_normal_paint_uv.xy).ba;
}
#else
vec2 lod_normal(int lod) {
    highp vec4 level = vec4(u_height_levels[lod]);
    highp vec2 texel = level.xy + v_section_index * (level.w + 1.0) + 0.5 + clamp(v_section.xy, 0.0, 1.0) * level.w;
    return textureLod(u_heights, texel / vec2(textureSize(u_heights, 0)), 0.0).ba;
}

// These LODs are no mip chain, so the two that suit the pixel's size are blended here.
vec2 stored_normal() {
    highp vec2 quads = v_section.xy * float(u_height_levels[u_height_lods.x].w);
    highp float across = length(dFdx(quads)), down = length(dFdy(quads));
    float steps = log2(max(max(min(across, down), 0.25 * max(across, down)), 1.0));
    int lod = min(u_height_lods.x + int(steps), u_height_lods.y);
    return mix(lod_normal(lod), lod_normal(min(lod + 1, u_height_lods.y)), fract(steps));
}
#endif

vec3 ground_normal() {
    return decoded_normal(stored_normal());
}
