/* ---- Shader variants, as docs/shaders.md chooses them ----------------------------------------------------- */

enum {
    CT_WITH_SPIRV_, CT_WITH_EXTENT_, CT_WITH_HEIGHT_MIPS_, CT_WITH_HEIGHT_SHEET_, CT_WITH_NORMAL_MAP_, CT_WITH_LIGHT_,
    CT_WITH_DECODE_SRGB_, CT_WITH_ENCODE_SRGB_, CT_WITH_FAR_, CT_WITH_FADE_, CT_WITH_WEIGHTS_, CT_WITH_MONOCHROME_,
    CT_WITH_SPLAT_BATCH_, CT_WITH_ATLAS_MIPS_, CT_WITH_DETAIL_NORMALS_, CT_WITH_FULL_SHADING_, CT_WITH_LAYER_ARRAYS_,
    CT_WITH_TRIPLANAR_, CT_WITH_DETILE_, CT_WITH_TINT_, CT_DEFINE_COUNT_
};

static inline int ct_defines_(const ct_variant *variant, int define) { return variant->defines_ >> define & 1; }

static inline int ct_has_atlas_mips_(const ct_scene *scene) {
    return scene->options_.api != CT_OPENGL_ES2 || scene->options_.es2_atlas_mips;
}

/* The LODs of sections of 2^n quads do not halve, so they lie side by side in one image. */
static inline int ct_has_height_sheets_(const ct_package *package) { return package->terrain.section_quads % 2 == 0; }

static inline int ct_has_layer_arrays_(const ct_package *package) {
    const ct_terrain *terrain = &package->terrain;
    return terrain->geometry == CT_GEOMETRY_TEXTURES || (package->device.shades_fully_ && terrain->layer_arrays);
}

static inline void ct_add_line_(ct_variant *variant, const char *start, const char *end) {
    size_t length = strlen(variant->preamble);
    snprintf(variant->preamble + length, sizeof variant->preamble - length, "%s%s\n", start, end);
}

static inline ct_variant ct_make_variant_(const ct_scene *scene, int is_group, int is_far) {
    const ct_package *package = &scene->package;
    const ct_terrain *terrain = &package->terrain;
    ct_api api = scene->options_.api;
    uint32_t material = is_far ? (uint8_t)CT_MATERIAL_NONE : terrain->material, features = 0;
    for (uint32_t layer = 0; layer < ct_count(package, CT_LAYERS); layer++)
        features |= ct_get_layer(package, layer).features;
    int fetches = !is_group && terrain->geometry == CT_GEOMETRY_TEXTURES, weights = material == CT_MATERIAL_WEIGHTS;
    int full = weights && package->device.shades_fully_, spirv = api != CT_OPENGL && api != CT_OPENGL_ES2;
    const struct {
        const char *name;
        int is_defined;
    } defines[CT_DEFINE_COUNT_] = {
        {"SPIRV", spirv},
        {"EXTENT", 1},
        {"HEIGHT_MIPS", fetches && !ct_has_height_sheets_(package)},
        {"HEIGHT_SHEET", fetches && ct_has_height_sheets_(package)},
        {"NORMAL_MAP", fetches && terrain->normal_texels},
        {"LIGHT", terrain->light_texels > 0},
        {"DECODE_SRGB", api == CT_OPENGL_ES2},
        {"ENCODE_SRGB", scene->options_.encode_srgb},
        {"FAR", material == CT_MATERIAL_NONE && terrain->color_texels},
        {"FADE", material != CT_MATERIAL_NONE && terrain->far_distance > 0},
        {"WEIGHTS", weights},
        {"MONOCHROME", material == CT_MATERIAL_MONOCHROME},
        {"SPLAT_BATCH", material == CT_MATERIAL_SPLATS},
        {"ATLAS_MIPS", material == CT_MATERIAL_SPLATS && ct_has_atlas_mips_(scene)},
        {"DETAIL_NORMALS", weights && !full && scene->array_layers_[CT_LAYER_NORMAL]},
        {"FULL_SHADING", full},
        {"LAYER_ARRAYS", weights && ct_has_layer_arrays_(package)},
        {"TRIPLANAR", full && features & CT_FEATURE_TRIPLANAR},
        {"DETILE", full && features & CT_FEATURE_DETILE},
        {"TINT", full && terrain->color_tint > 0}};
    ct_variant variant = {{0}, 0};
    ct_add_line_(&variant, "#version ", spirv ? "310 es" : api == CT_OPENGL ? "300 es" : "100");
    for (int define = 0; define < CT_DEFINE_COUNT_; define++) {
        if (!defines[define].is_defined) continue;
        variant.defines_ |= 1u << define;
        ct_add_line_(&variant, "#define TERRAIN_", defines[define].name);
    }
    return variant;
}

/* Returns its number, which is that of an equal one if there is any. */
static inline uint32_t ct_add_variant_(ct_scene *scene, int is_group, int is_far) {
    uint32_t number = 0;
    scene->variants[scene->variant_count] = ct_make_variant_(scene, is_group, is_far);
    while (scene->variants[number].defines_ != scene->variants[scene->variant_count].defines_) number++;
    if (number == scene->variant_count) scene->variant_count++;
    return number;
}

static inline void ct_choose_variants_(ct_scene *scene) {
    int has_far_field = scene->package.terrain.far_distance > 0;
    scene->near_variant_ = ct_add_variant_(scene, 0, 0);
    scene->far_variant_ = ct_add_variant_(scene, 0, has_far_field);
    scene->group_variant_ = ct_add_variant_(scene, scene->package.ring_count > 1, has_far_field);
}
