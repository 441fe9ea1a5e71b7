// How the ground answers light, whichever engine gives that light.

// The share of the sky's light that reaches the ground.
float sky_share(Ground ground) {
    return (0.6 + 0.4 * ground.normal.y) * ground.light.y;
}

#ifdef FULL_LAYERS
// Mirroring dies out toward a roughness of 1, which is that of the far field and of a layer with no map.
float gloss(float roughness) {
    return min(4.0 * (1.0 - roughness), 1.0);
}

// The share of a light that is mirrored toward the eye: a GGX lobe with Kelemen's visibility term, for a
// reflectance of 4%.
float mirrored_share(vec3 normal, float roughness, highp vec3 to_light, highp vec3 to_eye) {
    highp vec3 halfway = normalize(to_light + to_eye);
    highp float facing = clamp(dot(normal, halfway), 0.0, 1.0), grazing = dot(to_light, halfway);
    highp float width = max(roughness * roughness, 0.04);
    highp float lobe = width / (facing * facing * (width * width - 1.0) + 1.0);
    return 0.01 * lobe * lobe / max(grazing * grazing, 0.25) * gloss(roughness);
}
#endif
