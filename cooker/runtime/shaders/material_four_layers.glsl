// Weights with vertex buffers: four layers a pass.

vec4 paint(inout vec3 normal) {
    vec4 weights = SAMPLE(u_weights[0], v_normal_paint_uv.zw);
    vec3 color = weights.r * texel_color(SAMPLE(u_layer_colors[0], v_layers_01.xy))
               + weights.g * texel_color(SAMPLE(u_layer_colors[1], v_layers_01.zw))
               + weights.b * texel_color(SAMPLE(u_layer_colors[2], v_layers_23.xy))
               + weights.a * texel_color(SAMPLE(u_layer_colors[3], v_layers_23.zw));
    float coverage = dot(weights, vec4(1.0));
    return vec4(color / max(coverage, 0.001), coverage);
}
