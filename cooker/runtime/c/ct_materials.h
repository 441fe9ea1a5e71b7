/* ---- A draw call's textures, and its material's uniforms, as docs/shaders.md has them --------------------- */

/* A draw call in the making. Its first error is kept in `status`. */
typedef struct ct_binder_ {
    ct_scene *scene;
    const ct_call_ *call;
    const ct_variant *variant;
    const double *position; /* the camera's */
    ct_draw_call *draw;
    ct_status status;
} ct_binder_;

static inline double ct_round_down_(double value) {
    if (!(value > -4e15 && value < 4e15)) return value;
    double whole = (double)(int64_t)value;
    return whole > value ? whole - 1 : whole;
}

/* A texture of one texel that is full in one channel. It is the weights of a component that has one layer, and stands
 * in for any texture that a draw names and does not read. It has no level, so streaming leaves it alone. */
static inline ct_holding_ ct_one_texel_(ct_binder_ *binder, ct_resource_type type, uint32_t channel) {
    ct_scene *scene = binder->scene;
    const ct_holding_ none = {ct_key_(0, type, channel, 0), 0, NULL, type, 0, CT_NONE, 1, 0, 0};
    if (!ct_find_holding_(&scene->holdings_, none.key) && binder->status == CT_OK) {
        uint8_t texel[4] = {0};
        ct_resource resource;
        memset(&resource, 0, sizeof resource);
        texel[channel] = 255;
        resource.type = type;
        resource.kind = CT_WEIGHTS;
        resource.unit = CT_WHOLE;
        resource.data = texel;
        resource.bytes = resource.levels[0].bytes = sizeof texel;
        resource.slice_count = resource.level_count = resource.levels[0].width = resource.levels[0].height = 1;
        ct_describe_texture_(scene, CT_RGBA8, 0, &resource);
        binder->status = ct_create_(scene, &scene->holdings_, none, &resource);
    }
    const ct_holding_ *made = ct_find_holding_(&scene->holdings_, none.key);
    return made ? *made : none;
}

static inline ct_holding_ ct_texture_(ct_binder_ *binder, uint32_t kind, uint32_t unit, uint32_t index) {
    const ct_holding_ *held = ct_held_(binder->scene, kind, unit, index);
    if (held) return *held;
    int is_array = ct_is_layer_kind_(kind) && ct_has_layer_arrays_(&binder->scene->package);
    return ct_one_texel_(binder, is_array ? CT_TEXTURE_ARRAY : CT_TEXTURE, 0);
}

/* Returns the width of the texture's finest mip. */
static inline double ct_bind_(ct_binder_ *binder, const char *name, uint32_t binding, uint32_t element,
                              ct_holding_ texture) {
    const ct_binding bound = {name, binding + element, element, texture.type, texture.handle};
    binder->draw->textures[binder->draw->texture_count++] = bound;
    return texture.width;
}

/* Fills one of `map_texels`. */
static inline void ct_set_map_width_(ct_binder_ *binder, int map, double width) {
    ct_uniforms *uniforms = &binder->draw->uniforms;
    uniforms->map_texels[map] = (float)ct_greater_(1, width / (double)uniforms->sections);
}

static inline void ct_bind_heights_(ct_binder_ *binder) {
    const ct_package *package = &binder->scene->package;
    ct_uniforms *uniforms = &binder->draw->uniforms;
    ct_holding_ heights = ct_texture_(binder, CT_HEIGHT_TEXTURE, binder->call->unit.number, 0);
    ct_bind_(binder, "u_heights", 0, 0, heights);
    ct_set_map_width_(binder, 0, ct_side(package, heights.level));
    uniforms->height_lods[0] = (int32_t)heights.level;
    uniforms->height_lods[1] = package->terrain.lod_count - 1;
    for (uint32_t lod = heights.level; lod < package->terrain.lod_count; lod++) {
        uint32_t entry[4] = {0, 0, 0, ct_quads(package, lod)};
        if (ct_has_height_sheets_(package)) ct_place_in_sheet_(package, heights.level, lod, entry);
        else entry[2] = lod - heights.level;
        memcpy(uniforms->height_levels[lod], entry, sizeof entry);
    }
}

static inline void ct_bind_unit_maps_(ct_binder_ *binder) {
    const ct_variant *variant = binder->variant;
    uint32_t unit = binder->call->unit.number;
    int fetches = ct_defines_(variant, CT_WITH_HEIGHT_MIPS_) || ct_defines_(variant, CT_WITH_HEIGHT_SHEET_);
    for (int map = 0; map < 4; map++) ct_set_map_width_(binder, map, 1);
    if (fetches) ct_bind_heights_(binder);
    if (!fetches || ct_defines_(variant, CT_WITH_NORMAL_MAP_))
        ct_set_map_width_(binder, 0, ct_bind_(binder, "u_normals", 1, 0, ct_texture_(binder, CT_NORMALS, unit, 0)));
    if (ct_defines_(variant, CT_WITH_LIGHT_))
        ct_set_map_width_(binder, 2, ct_bind_(binder, "u_light", 2, 0, ct_texture_(binder, CT_LIGHT, unit, 0)));
    if (ct_defines_(variant, CT_WITH_FAR_) || ct_defines_(variant, CT_WITH_FADE_) ||
        ct_defines_(variant, CT_WITH_TINT_))
        ct_set_map_width_(binder, 3, ct_bind_(binder, "u_far_color", 3, 0, ct_texture_(binder, CT_FAR_COLOR, unit, 0)));
}

/* Splits the camera's place in a layer's repeats into whole ones and the rest. `repeats` may be NULL. */
static inline void ct_set_layer_uv_(const ct_binder_ *binder, const ct_layer *layer, float *uv, float *repeats) {
    const double *origin = binder->scene->package.terrain.origin, *position = binder->position;
    const double metres[3] = {position[0] - origin[0], position[1], position[2] - origin[1]};
    float rest[3];
    for (int axis = 0; axis < 3; axis++) {
        double place = metres[axis] * (double)layer->uv_scale, whole = ct_round_down_(place + 0.5);
        rest[axis] = (float)(place - whole);
        if (repeats) repeats[axis] = (float)(whole - 1024 * ct_round_down_(whole / 1024));
    }
    if (repeats) repeats[3] = rest[1];
    uv[0] = rest[0];
    uv[1] = rest[2];
    uv[2] = layer->uv_scale;
}

/* The layer in a slot. An empty slot has no weight, and borrows the component's last layer. */
static inline uint32_t ct_slot_layer_(const ct_component *component, uint32_t slot) {
    uint32_t last = 0;
    if (component->slots[slot] != CT_NONE) return component->slots[slot];
    while (component->layer_mask >> last > 1) last++;
    return last;
}

/* Binds `count` weight textures from `first` on. The component's last fills the rest. */
static inline void ct_bind_weights_(ct_binder_ *binder, const ct_component *component, uint32_t first, uint32_t count) {
    static const char *const names[] = {"u_weights[0]", "u_weights[1]", "u_weights[2]", "u_weights[3]"};
    uint32_t channel = 0, textures = component->weight_textures;
    while (channel < 3 && component->slots[channel] == CT_NONE) channel++;
    for (uint32_t k = 0; k < count; k++) {
        ct_holding_ weights =
            textures ? ct_texture_(binder, CT_WEIGHTS, binder->call->unit.number, ct_min_(first + k, textures - 1))
                     : ct_one_texel_(binder, CT_TEXTURE, channel);
        ct_bind_(binder, names[k], 4, k, weights);
        if (!k) ct_set_map_width_(binder, 1, weights.width);
    }
}

/* Gives the shader's slots the layers of `count` of the component's, from `first` on. */
static inline void ct_set_slots_(ct_binder_ *binder, const ct_component *component, uint32_t first, uint32_t count) {
    const ct_scene *scene = binder->scene;
    const ct_device *device = &scene->package.device;
    ct_uniforms *uniforms = &binder->draw->uniforms;
    uniforms->slot_count[0] = (int32_t)count;
    for (uint32_t slot = 0; slot < count; slot++) {
        uint32_t number = ct_slot_layer_(component, first + slot);
        uint32_t second_kind = device->shades_fully_ ? CT_LAYER_SURFACE : CT_LAYER_NORMAL;
        ct_layer layer = ct_get_layer(&scene->package, number);
        ct_set_layer_uv_(binder, &layer, uniforms->layer_uv[slot], uniforms->layer_repeats[slot]);
        memcpy(uniforms->tints[slot], layer.tint, sizeof layer.tint);
        uniforms->layer_features[slot][0] = (float)layer.features;
        uniforms->layer_features[slot][1] = layer.height_grain;
        uniforms->layer_slices[slot][0] = (float)ct_slice_of_(scene, ct_layer_color_kind_(device, number), number);
        uniforms->layer_slices[slot][1] = (float)ct_slice_of_(scene, second_kind, number);
    }
}

static inline void ct_bind_layer_arrays_(ct_binder_ *binder, const ct_component *component) {
    const ct_package *package = &binder->scene->package;
    int32_t *own = binder->draw->uniforms.pass_slots;
    uint32_t count = 4 * ct_max_(1, component->weight_textures);
    ct_bind_weights_(binder, component, 0, 4);
    ct_set_slots_(binder, component, 0, count);
    own[0] = 4 * (int32_t)binder->call->pass;
    own[1] = package->terrain.geometry == CT_GEOMETRY_TEXTURES ? (int32_t)count : own[0] + 4;
    uint32_t color_kind = ct_layer_color_kind_(&package->device, 0);
    ct_bind_(binder, "u_layer_colors", 8, 0, ct_texture_(binder, color_kind, CT_WHOLE, 0));
    if (ct_defines_(binder->variant, CT_WITH_FULL_SHADING_))
        ct_bind_(binder, "u_layer_surfaces", 12, 0, ct_texture_(binder, CT_LAYER_SURFACE, CT_WHOLE, 0));
    if (ct_defines_(binder->variant, CT_WITH_DETAIL_NORMALS_))
        ct_bind_(binder, "u_layer_normals", 12, 0, ct_texture_(binder, CT_LAYER_NORMAL, CT_WHOLE, 0));
}

static inline void ct_bind_four_layers_(ct_binder_ *binder, const ct_component *component) {
    static const char *const names[4][2] = {{"u_layer_colors[0]", "u_layer_surfaces[0]"},
                                            {"u_layer_colors[1]", "u_layer_surfaces[1]"},
                                            {"u_layer_colors[2]", "u_layer_surfaces[2]"},
                                            {"u_layer_colors[3]", "u_layer_surfaces[3]"}};
    uint32_t pass = binder->call->pass;
    ct_bind_weights_(binder, component, pass, 1);
    ct_set_slots_(binder, component, 4 * pass, 4);
    for (uint32_t k = 0; k < 4; k++) {
        uint32_t layer = ct_slot_layer_(component, 4 * pass + k);
        uint32_t color_kind = ct_layer_color_kind_(&binder->scene->package.device, layer);
        ct_bind_(binder, names[k][0], 8, k, ct_texture_(binder, color_kind, CT_WHOLE, layer));
        if (ct_defines_(binder->variant, CT_WITH_FULL_SHADING_))
            ct_bind_(binder, names[k][1], 12, k, ct_texture_(binder, CT_LAYER_SURFACE, CT_WHOLE, layer));
    }
}

static inline void ct_bind_monochrome_(ct_binder_ *binder, const ct_component *component) {
    ct_layer first = ct_get_layer(&binder->scene->package, 0);
    ct_bind_weights_(binder, component, 0, 1);
    ct_set_slots_(binder, component, 0, 4);
    ct_set_layer_uv_(binder, &first, binder->draw->uniforms.layer_uv[0], NULL);
    ct_bind_(binder, "u_monochrome", 8, 0, ct_texture_(binder, CT_MONOCHROME, CT_WHOLE, component->palette));
}

/* Where a layer's cell lies in its pair of colour pages, from 0 to 31. */
static inline uint32_t ct_cell_slot_(const ct_package *package, const ct_layer *layer) {
    ct_atlas page = ct_get_atlas(package, layer->page);
    double fraction;
    uint32_t row = ct_split_((double)layer->rectangle[1] * page.rows, 4, &fraction);
    return 16 * (layer->page & 1u) + 4 * row + ct_split_((double)layer->rectangle[0] * page.columns, 4, &fraction);
}

static inline void ct_set_coats_(ct_binder_ *binder, uint32_t alpha_columns) {
    const ct_package *package = &binder->scene->package;
    const ct_call_ *call = binder->call;
    ct_uniforms *uniforms = &binder->draw->uniforms;
    for (const ct_coats_ *tile = call->tiles; tile < call->tiles + call->tile_count; tile++) {
        uint32_t x = tile->x - call->unit.first[0], z = tile->z - call->unit.first[1];
        for (uint32_t k = 0; k < tile->count; k++) {
            ct_layer layer = ct_get_layer(package, tile->layers[k]);
            uint32_t slot = ct_cell_slot_(package, &layer), cell = ct_get_splat(package, tile->splats[k]).cell;
            uint32_t alpha = 32 * (cell % alpha_columns) + 1024 * (2 + cell / alpha_columns);
            ct_set_layer_uv_(binder, &layer, uniforms->slot_uv[slot], NULL);
            uniforms->coats[z % 8 * 8 + x % 8][k] = (float)(slot + (tile->splats[k] == CT_BASE_ ? 1024 : alpha));
        }
    }
}

static inline void ct_bind_splats_(ct_binder_ *binder) {
    const ct_package *package = &binder->scene->package;
    const ct_call_ *call = binder->call;
    ct_uniforms *uniforms = &binder->draw->uniforms;
    for (uint32_t k = 0; k < 2; k++) {
        uint32_t number = call->color_page + k < package->color_pages_ ? call->color_page + k : call->color_page;
        ct_atlas page = ct_get_atlas(package, number);
        double width = ct_bind_(binder, k ? "u_color_pages[1]" : "u_color_pages[0]", 8, k,
                                ct_texture_(binder, CT_COLOR_ATLAS, CT_WHOLE, number));
        uniforms->color_cells[k][0] = 1 / (float)ct_max_(1, page.columns);
        uniforms->color_cells[k][1] = 1 / (float)ct_max_(1, page.rows);
        uniforms->color_cells[k][2] = (float)width * uniforms->color_cells[k][0];
        uniforms->color_cells[k][3] = (float)page.gutter_texels / (float)ct_max_(1, page.cell_texels);
    }
    ct_atlas alphas = ct_get_atlas(package, package->color_pages_ + call->alpha_page);
    uint32_t columns = ct_max_(1, alphas.columns);
    ct_holding_ texture = ct_texture_(binder, CT_ALPHA_ATLAS, CT_WHOLE, call->alpha_page);
    double width = ct_bind_(binder, "u_alpha_atlas", 12, 0, texture);
    uniforms->alpha_size[0] = 1 / (float)columns;
    uniforms->alpha_size[1] = 1 / (float)ct_max_(1, alphas.rows);
    uniforms->alpha_texels[0] = (float)ct_greater_(1, width / columns);
    ct_set_coats_(binder, columns);
}

/* Sets a draw's textures, its blend, and the uniforms that go with them. */
static inline void ct_bind_material_(ct_binder_ *binder) {
    const ct_variant *variant = binder->variant;
    ct_component component = ct_get_component(&binder->scene->package, binder->call->unit.number);
    int has_splats = ct_defines_(variant, CT_WITH_SPLAT_BATCH_);
    binder->draw->blend = !binder->call->pass ? CT_BLEND_OFF : has_splats ? CT_BLEND_OVER : CT_BLEND_ADD;
    ct_bind_unit_maps_(binder);
    if (has_splats) ct_bind_splats_(binder);
    else if (ct_defines_(variant, CT_WITH_MONOCHROME_)) ct_bind_monochrome_(binder, &component);
    else if (ct_defines_(variant, CT_WITH_LAYER_ARRAYS_)) ct_bind_layer_arrays_(binder, &component);
    else if (ct_defines_(variant, CT_WITH_WEIGHTS_)) ct_bind_four_layers_(binder, &component);
}
