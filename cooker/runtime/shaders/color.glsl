// Colours: from a texture's encoding to linear light.

// Within 1.4 8-bit steps of the sRGB curve, and it spares three pow() for each texture read.
vec3 to_linear(vec3 srgb) {
    return srgb * (0.04734 + srgb * (0.54901 + srgb * 0.40365));
}

vec3 to_srgb(vec3 color) {
    return min(color * 12.92, 1.055 * pow(max(color, 0.0031308), vec3(1.0 / 2.4)) - 0.055);
}

vec3 texel_color(vec4 texel) {
#ifdef TERRAIN_DECODE_SRGB
    return to_linear(texel.rgb);
#else
    return texel.rgb;
#endif
}

#ifdef FAR_COLOR
vec3 far_color() {
    return texel_color(SAMPLE(u_far_color, v_light_far_uv.zw));
}
#endif
