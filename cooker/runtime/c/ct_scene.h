/* ---- Opening and closing a scene -------------------------------------------------------------------------- */

/* Follow it with ct_free_worker_. Memory that is lacking shows when a chunk is read, as CT_ERROR_MEMORY. */
static inline ct_worker ct_make_worker_(const ct_scene *scene, size_t scratch_bytes) {
    ct_worker worker = {NULL, ct_allocate_(&scene->options_, scratch_bytes), scratch_bytes};
#ifndef CT_NO_ZSTD
    worker.zstd = ZSTD_createDCtx();
#endif
    return worker;
}

static inline void ct_free_worker_(const ct_scene *scene, const ct_worker *worker) {
    ct_release_(&scene->options_, worker->scratch);
#ifndef CT_NO_ZSTD
    ZSTD_freeDCtx(worker->zstd);
#endif
}

static inline ct_status ct_read_directory_(ct_scene *scene, const ct_source *source) {
    const ct_options *options = &scene->options_;
    size_t bytes;
    CT_TRY_(ct_directory_bytes(source, &bytes));
    scene->directory_ = ct_allocate_(options, bytes);
    ct_worker worker = ct_make_worker_(scene, 0);
    ct_status status = ct_open_root_(&scene->package, source, worker.zstd, options->decompress, options->user,
                                     scene->directory_, bytes);
    ct_free_worker_(scene, &worker);
    return status;
}

static inline ct_status ct_read_tables_(ct_scene *scene) {
    ct_package *package = &scene->package;
    ct_worker worker = ct_make_worker_(scene, package->scratch_bytes);
    scene->tables_ = ct_allocate_(&scene->options_, package->tables_bytes);
    ct_status status = ct_load_tables(package, &worker, scene->options_.device, scene->tables_, package->tables_bytes);
    ct_free_worker_(scene, &worker);
    return status;
}

static inline int ct_is_layer_kind_(uint32_t kind) {
    return kind == CT_LAYER_COLOR || kind == CT_LAYER_NORMAL || kind == CT_LAYER_COLOR_HEIGHT ||
           kind == CT_LAYER_SURFACE;
}

static inline int ct_is_texture_kind_(uint32_t kind) {
    return kind == CT_HEIGHT_TEXTURE || (ct_kind_of_(kind).levels == CT_MIPS_ && kind != CT_MAP);
}

/* Checks that the API takes each texture that the device uses, and notes which layers go into arrays. */
static inline ct_status ct_survey_textures_(ct_scene *scene) {
    const ct_package *package = &scene->package;
    for (uint32_t number = 0; number < package->record_count; number++) {
        ct_record record = ct_get_record(package, number);
        if (!ct_is_texture_kind_(record.kind) || !ct_device_uses_(&package->device, &record)) continue;
        CT_REQUIRE_(ct_gpu_format(scene->options_.api, record.format, record.srgb), CT_ERROR_API);
        if (!ct_is_layer_kind_(record.kind) || !ct_has_layer_arrays_(package)) continue;
        CT_REQUIRE_(record.index < ct_count(package, CT_LAYERS), CT_ERROR_MALFORMED);
        scene->array_layers_[record.kind] |= (uint64_t)1 << record.index;
    }
    return CT_OK;
}

/* Level ground in the sun shows its texture's own brightness, however low the sun is. */
static inline ct_light ct_default_light_(const ct_terrain *terrain) {
    ct_light light = {{-0.55f, 0.62f, 0.56f}, {1.0f, 0.9f, 0.74f}, {0.3f, 0.38f, 0.52f}, {0.56f, 0.68f, 0.82f}, 0};
    const float *baked = terrain->sun_direction;
    if (baked[0] != 0 || baked[1] != 0 || baked[2] != 0) memcpy(light.sun_direction, baked, sizeof light.sun_direction);
    for (int k = 0; k < 3; k++) light.sun_color[k] *= (float)(0.7 / ct_greater_((double)light.sun_direction[1], 0.33));
    return light;
}

static inline ct_status ct_load_scene_(ct_scene *scene, const ct_source *source) {
    ct_package *package = &scene->package;
    const ct_options *options = &scene->options_;
    CT_TRY_(ct_read_directory_(scene, source));
    CT_TRY_(ct_read_tables_(scene));
    if (options->plain_shading || options->api == CT_OPENGL_ES2) package->device.plain_shading = 1;
    ct_use_full_shading_(package);
    CT_TRY_(ct_survey_textures_(scene));
    ct_choose_variants_(scene);
    scene->light = ct_default_light_(&package->terrain);
    scene->held_ = (uint8_t *)ct_allocate_zeros_(options, package->record_count, 1);
    scene->missing_ = (uint8_t *)ct_allocate_(options, package->part_count);
    scene->parts_ = (ct_source *)ct_allocate_zeros_(options, package->part_count, sizeof(ct_source));
    scene->ranges_ = (ct_range_ *)ct_allocate_zeros_(options, package->most_ranges_, sizeof(ct_range_));
    CT_REQUIRE_(scene->held_ && scene->missing_ && scene->parts_ && scene->ranges_, CT_ERROR_MEMORY);
    memset(scene->missing_, 1, package->part_count);
    return CT_OK;
}

/* Destroys all that the scene has had you create, and frees it. NULL is allowed. */
static inline void ct_close(ct_scene *scene) {
    if (!scene) return;
    const ct_options options = scene->options_;
    for (size_t k = 0; k < scene->holdings_.count; k++) ct_destroy_(scene, ct_holding_at_(&scene->holdings_, k));
    for (size_t k = 0; k < scene->lists_.count; k++) ct_destroy_(scene, ct_holding_at_(&scene->lists_, k));
    void *blocks[] = {scene->directory_, scene->tables_, scene->held_, scene->missing_, scene->parts_, scene->paths_,
                      scene->ranges_, scene->holdings_.items, scene->lists_.items, scene->keys_.items,
                      scene->changes_.items, scene->draws_.items, scene};
    for (size_t k = 0; k < sizeof blocks / sizeof *blocks; k++) ct_release_(&options, blocks[k]);
}

/* Opens a package that you read in your own way, from an archive, say. `source` must serve until ct_close. Its parts,
 * if it has any, are missing until ct_set_part. After an error `*scene` is NULL. */
static inline ct_status ct_open_source(ct_scene **scene, const ct_source *source, const ct_options *options) {
    *scene = NULL;
    CT_REQUIRE_(options->create && options->destroy, CT_ERROR_ENGINE);
    ct_scene *made = (ct_scene *)ct_allocate_zeros_(options, 1, sizeof *made);
    CT_REQUIRE_(made, CT_ERROR_MEMORY);
    made->options_ = *options;
    ct_status status = ct_load_scene_(made, source);
    if (status == CT_OK) *scene = made;
    else ct_close(made);
    return status;
}

/* The same for a package that is mapped or in memory. */
static inline ct_status ct_open_memory(ct_scene **scene, const void *package, size_t bytes, const ct_options *options) {
    const ct_source source = {ct_read_memory, (void *)(uintptr_t)package, bytes};
    return ct_open_source(scene, &source, options);
}

/* Says where a part's bytes come from, or with NULL that it is missing. A part that is refused is missing too. */
static inline ct_status ct_set_part(ct_scene *scene, uint32_t number, const ct_source *source) {
    CT_REQUIRE_(number < scene->package.part_count, CT_ERROR_ABSENT);
    scene->missing_[number] = 1;
    if (!source) return CT_OK;
    CT_TRY_(ct_check_part_(&scene->package, number, source));
    scene->parts_[number] = *source;
    scene->missing_[number] = 0;
    return CT_OK;
}

static inline int ct_has_part(const ct_scene *scene, uint32_t number) {
    return number < scene->package.part_count && !scene->missing_[number];
}

/* Reads and decodes any chunk that ct_find gives, from the root or from a part. `out` takes its `decoded_bytes`. */
static inline ct_status ct_read_chunk(const ct_scene *scene, const ct_record *record, void *out, size_t out_bytes) {
    uint32_t part = ct_part_of(&scene->package, record);
    const ct_source *source = ct_has_part(scene, part) ? &scene->parts_[part] : NULL;
    ct_worker worker = ct_make_worker_(scene, (size_t)ct_scratch_for_(record));
    ct_status status = ct_read_part_(&scene->package, &worker, record, source, out, out_bytes);
    ct_free_worker_(scene, &worker);
    return status;
}
