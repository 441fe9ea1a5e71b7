// The far field: one baked colour map.

vec4 paint(inout vec3 normal) {
    return vec4(far_color(), 1.0);
}
