// The built-in light: sun, sky and haze, and the pixel that the target takes.

#ifdef FULL_LAYERS
// The share of the sunlight that is mirrored toward the camera: a GGX lobe with Kelemen's visibility term, for a
// reflectance of 4%. It dies out toward a roughness of 1, which is that of the far field and of a layer with no map.
float highlight(Ground ground) {
    highp vec3 halfway = normalize(u_sun_direction - normalize(v_layers_01.xzy));
    highp float facing = clamp(dot(ground.normal, halfway), 0.0, 1.0), grazing = dot(u_sun_direction, halfway);
    highp float width = max(ground.roughness * ground.roughness, 0.04);
    highp float lobe = width / (facing * facing * (width * width - 1.0) + 1.0);
    return 0.01 * lobe * lobe / max(grazing * grazing, 0.25) * min(4.0 * (1.0 - ground.roughness), 1.0);
}
#endif

// Sun, sky and haze, in linear light.
vec3 terrain_lit(Ground ground) {
    vec3 sun = u_sun_color * (max(dot(ground.normal, u_sun_direction), 0.0) * ground.light.x);
    vec3 sky = u_sky_color * ((0.6 + 0.4 * ground.normal.y) * ground.light.y);
    vec3 color = ground.color * (sun + sky);
#ifdef FULL_LAYERS
    color += sun * highlight(ground);
#endif
    return mix(u_haze_color, color, exp(-dot(v_haze_fade.xyz, v_haze_fade.xyz)));
}

// What the target takes. It is premultiplied by coverage, so that passes add up to the whole pixel.
vec4 terrain_output(vec3 color, float coverage) {
#ifdef TERRAIN_ENCODE_SRGB
    vec3 excess = max(color - 0.75, 0.0);  // rolled off, or sunlit snow would clip to flat white
    color += excess * (0.25 / (excess + 0.25) - 1.0);
    color = min(color * 12.92, 1.055 * pow(max(color, 0.0031308), vec3(1.0 / 2.4)) - 0.055);
#endif
    return vec4(color * coverage, coverage);
}
