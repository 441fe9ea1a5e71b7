// The weights of all 16 slots, four to a column.
mat4 slot_weights() {
    mat4 weights = mat4(0.0);
    weights[0] = texture(u_weights[0], v_normal_paint_uv.zw);
    if (u_slot_count > 4) weights[1] = texture(u_weights[1], v_normal_paint_uv.zw);
    if (u_slot_count > 8) weights[2] = texture(u_weights[2], v_normal_paint_uv.zw);
    if (u_slot_count > 12) weights[3] = texture(u_weights[3], v_normal_paint_uv.zw);
    return weights;
}
