// Speckles for ground that has no textures, so that one can see it move past.

uniform float u_grain;

float grain_at_corner(ivec2 corner) {
    uint bits = uint(corner.x) * 374761393u + uint(corner.y) * 668265263u;
    bits = (bits ^ (bits >> 13u)) * 1274126177u;
    return float(bits >> 16u) / 32768.0 - 1.0;
}

// A factor on the colour that is 1 on average. Each size of speckle fades out before it is as small as a pixel.
float grain(vec2 metres) {
    float sum = 0.0;
    vec2 place = 0.5 * metres;
    for (int size = 0; size < 5; size++) {
        ivec2 cell = ivec2(floor(place));
        vec2 along = smoothstep(0.0, 1.0, fract(place));
        float upper = mix(grain_at_corner(cell), grain_at_corner(cell + ivec2(1, 0)), along.x);
        float lower = mix(grain_at_corner(cell + ivec2(0, 1)), grain_at_corner(cell + ivec2(1, 1)), along.x);
        sum += mix(upper, lower, along.y) * (1.0 - smoothstep(0.4, 1.2, length(fwidth(place))));
        place = mat2(vec2(2.16, 1.62), vec2(-1.62, 2.16)) * place;  // finer, and turned so that no grid shows
    }
    return exp2(0.6 * u_grain * sum);
}
