// Weights with vertex textures: up to 16 layers in one pass, from array textures.

vec4 paint(inout vec3 normal) {
    mat4 weights = slot_weights();
    highp vec2 across = dFdx(v_layers_01.xy), down = dFdy(v_layers_01.xy);
    vec3 color = vec3(0.0);
    vec2 tilt = vec2(0.0);
    for (int slot = 0; slot < u_slot_count; slot++) {
        float weight = weights[slot >> 2][slot & 3];
        if (weight == 0.0) continue;
        highp vec3 layer = u_layer_uv[slot];
        highp vec2 uv = v_layers_01.xy * layer.z + layer.xy, dx = across * layer.z, dy = down * layer.z;
        vec2 slices = u_layer_slices[slot];
        color += weight * texel_color(textureGrad(u_layer_colors, vec3(uv, slices.x), dx, dy));
#ifdef TERRAIN_DETAIL_NORMALS
        if (slices.y < 0.0) continue;
        tilt += weight * (textureGrad(u_layer_normals, vec3(uv, slices.y), dx, dy).rg * 2.0 - 1.0);
#endif
    }
#ifdef TERRAIN_DETAIL_NORMALS
    tilt *= 1.0 - clamp(v_haze_fade.w, 0.0, 1.0);
    vec3 east = normalize(vec3(normal.y, -normal.x, 0.0));
    normal = normalize(mat3(east, cross(normal, east), normal) * vec3(tilt, upward(tilt)));
#endif
    return vec4(color, 1.0);
}
