// Monochrome: four greys in one texture, each with its tint.

vec4 paint(inout vec3 normal) {
    vec4 weights = SAMPLE(u_weights[0], v_normal_paint_uv.zw);
    vec4 greys = SAMPLE(u_monochrome, v_layers_01.xy);
    vec3 color = weights.r * to_linear(u_tints[0] * greys.r) + weights.g * to_linear(u_tints[1] * greys.g)
               + weights.b * to_linear(u_tints[2] * greys.b) + weights.a * to_linear(u_tints[3] * greys.a);
    return vec4(color, 1.0);
}
