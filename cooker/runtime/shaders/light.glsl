// The built-in light: sun, sky and haze, and the pixel that the target takes.

#include "response.glsl"
// Sun, sky and haze, in linear light.
vec3 terrain_lit(Ground ground) {
    vec3 sun = u_sun_color * (max(dot(ground.normal, u_sun_direction), 0.0) * ground.light.x);
    vec3 sky = u_sky_color * sky_share(ground);
    vec3 color = ground.color * (sun + sky);
#ifdef FULL_LAYERS
    color += sun * mirrored_share(ground.normal, ground.roughness, u_sun_direction, -normalize(v_layers_01.xzy));
#endif
    return mix(u_haze_color, color, exp(-dot(v_haze_fade.xyz, v_haze_fade.xyz)));
}

// What the target takes. It is premultiplied by coverage, so that passes add up to the whole pixel.
vec4 terrain_output(vec3 color, float coverage) {
#ifdef TERRAIN_ENCODE_SRGB
    vec3 excess = max(color - 0.75, 0.0);  // rolled off, or sunlit snow would clip to flat white
    color += excess * (0.25 / (excess + 0.25) - 1.0);
    color = to_srgb(color);
#endif
    return vec4(color * coverage, coverage);
}
