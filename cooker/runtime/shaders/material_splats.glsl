// Splats one at a time: one coat of one tile a draw.

FINE vec2 color_uv() {
    return atlas_uv(u_color_rectangle.xy, fract(v_layers_01.xy) * (u_color_rectangle.zw - u_color_rectangle.xy));
}

#ifdef TERRAIN_ATLAS_MIPS
// Mips past the last clean one hold other cells, so the layer's mean colour stands in for them.
vec3 splat_color() {
    float mip = mip_for(v_layers_01.xy, u_color_mips.x);
    vec3 color = texel_color(SAMPLE_MIP(u_color_atlas, color_uv(), min(mip, u_color_mips.y)));
    return mix(color, to_linear(u_tints[0]), clamp((mip - u_color_mips.y - 1.0) / 3.0, 0.0, 1.0));
}
#else
vec3 splat_color() {
    return texel_color(SAMPLE(u_color_atlas, color_uv()));
}
#endif

vec4 paint(inout vec3 normal) {
    float mip = alpha_mip();
    return vec4(splat_color(), u_alpha_cell.z == 0.0 ? 1.0 : cell_alpha(u_alpha_cell, mip));
}
