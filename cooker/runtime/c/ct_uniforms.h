/* ---- A draw call's uniforms ------------------------------------------------------------------------------- */

/* The shaders' block TerrainUniforms, byte for byte, so an element of an array takes four numbers.
 * docs/shaders.md says what each means. */
typedef struct ct_uniforms {
    float view_projection[16], camera[3], far_distance, section_size[2], height_metres[2], morph[CT_MAX_LODS][4];
    float extent[4], height_span[2], haze_density, sections, map_texels[4], first_section[4];
    float sun_direction[4], sun_color[4], sky_color[4], haze_color[4];
    int32_t height_levels[CT_MAX_LODS][4], height_lods[2], pass_slots[2], slot_count[4];
    float layer_slices[16][4], layer_uv[16][4], layer_repeats[16][4], layer_features[16][4];
    float color_tint[4], tints[16][4];
    float color_rectangle[4], alpha_cell[4], color_mips[2], alpha_texels[2], alpha_size[4], color_cells[2][4];
    float slot_uv[32][4], coats[64][4];
} ct_uniforms;

/* Where one uniform lies in ct_uniforms: `count` elements of `components` numbers each. */
typedef struct ct_uniform {
    const char *name;
    uint32_t offset, components, count;
} ct_uniform;

/* For OpenGL, which sets uniforms one by one. `name` may end in [0], as glGetActiveUniform gives it.
 * The answer is NULL for a sampler, and for a uniform of your own. */
static inline const ct_uniform *ct_find_uniform(const char *name) {
#define CT_ROW_(field, components, count) {"u_" #field, offsetof(ct_uniforms, field), components, count}
    static const ct_uniform table[] = {
        CT_ROW_(view_projection, 16, 1), CT_ROW_(camera, 3, 1),         CT_ROW_(far_distance, 1, 1),
        CT_ROW_(section_size, 2, 1),     CT_ROW_(height_metres, 2, 1),  CT_ROW_(morph, 2, CT_MAX_LODS),
        CT_ROW_(extent, 4, 1),           CT_ROW_(height_span, 2, 1),    CT_ROW_(haze_density, 1, 1),
        CT_ROW_(sections, 1, 1),         CT_ROW_(map_texels, 4, 1),     CT_ROW_(first_section, 2, 1),
        CT_ROW_(sun_direction, 3, 1),    CT_ROW_(sun_color, 3, 1),      CT_ROW_(sky_color, 3, 1),
        CT_ROW_(haze_color, 3, 1),       CT_ROW_(height_lods, 2, 1),    CT_ROW_(height_levels, 4, CT_MAX_LODS),
        CT_ROW_(pass_slots, 2, 1),       CT_ROW_(slot_count, 1, 1),     CT_ROW_(layer_slices, 2, 16),
        CT_ROW_(layer_uv, 3, 16),        CT_ROW_(layer_repeats, 4, 16), CT_ROW_(layer_features, 2, 16),
        CT_ROW_(color_tint, 1, 1),       CT_ROW_(tints, 3, 16),         CT_ROW_(color_rectangle, 4, 1),
        CT_ROW_(alpha_cell, 4, 1),       CT_ROW_(color_mips, 2, 1),     CT_ROW_(alpha_texels, 1, 1),
        CT_ROW_(alpha_size, 2, 1),       CT_ROW_(color_cells, 4, 2),    CT_ROW_(slot_uv, 3, 32),
        CT_ROW_(coats, 4, 64)};
#undef CT_ROW_
    size_t length = strcspn(name, "[");
    for (const ct_uniform *row = table; row < table + sizeof table / sizeof *table; row++)
        if (strlen(row->name) == length && !memcmp(row->name, name, length)) return row;
    return NULL;
}

/* One uniform's numbers with no gaps between them, as glUniform takes them. */
typedef union ct_uniform_values {
    float floats[256];
    int32_t ints[256];
} ct_uniform_values;

static inline void ct_get_uniform(const ct_uniforms *uniforms, const ct_uniform *uniform, ct_uniform_values *out) {
    size_t bytes = 4 * (size_t)uniform->components;
    for (size_t k = 0; k < uniform->count; k++)
        memcpy((uint8_t *)out + k * bytes, (const uint8_t *)uniforms + uniform->offset + 16 * k, bytes);
}
