/* ---- Making buffers and textures out of chunks ------------------------------------------------------------ */

static inline int ct_is_atlas_(uint32_t kind) { return kind == CT_COLOR_ATLAS || kind == CT_ALPHA_ATLAS; }

static inline int ct_is_array_(const ct_scene *scene, uint32_t kind) {
    return kind < CT_KIND_COUNT_ && scene->array_layers_[kind];
}

static inline int ct_is_sheet_(const ct_package *package, uint32_t kind) {
    return kind == CT_HEIGHT_TEXTURE && ct_has_height_sheets_(package);
}

/* A layer's slice in the array texture of a kind, or -1. */
static inline int ct_slice_of_(const ct_scene *scene, uint32_t kind, uint32_t layer) {
    int slice = 0;
    for (uint32_t before = 0; before < layer; before++) slice += (int)(scene->array_layers_[kind] >> before & 1);
    return scene->array_layers_[kind] >> layer & 1 ? slice : -1;
}

/* A sheet has its finest LOD at the left, and the others in a column beside it. This gives a LOD's x and y. */
static inline void ct_place_in_sheet_(const ct_package *package, uint32_t finest, uint32_t lod, uint32_t *place) {
    place[0] = lod == finest ? 0 : ct_side(package, finest);
    place[1] = 0;
    for (uint32_t above = finest + 1; above < lod; above++) place[1] += ct_side(package, above);
}

static inline ct_level ct_sheet_size_(const ct_package *package, uint32_t finest) {
    uint32_t end[2], side = ct_side(package, finest), lod_count = package->terrain.lod_count;
    ct_place_in_sheet_(package, finest, lod_count, end);
    ct_level sheet = {side + (finest + 1 < lod_count ? ct_side(package, finest + 1) : 0), ct_max_(side, end[1]), 0, 0};
    sheet.bytes = 4 * sheet.width * sheet.height;
    return sheet;
}

static inline void ct_describe_texture_(const ct_scene *scene, uint32_t format, uint32_t srgb, ct_resource *resource) {
    resource->format = format;
    resource->srgb = srgb;
    resource->gpu_format = ct_gpu_format(scene->options_.api, format, (int)srgb);
    resource->gl_pixel_format = ct_gl_pixel_format(scene->options_.api, format);
    resource->repeats = resource->unit == CT_WHOLE;
    /* Anisotropic taps would reach past an atlas cell's gutter. */
    resource->allows_anisotropy = resource->level_count > 1 && !ct_is_atlas_(resource->kind);
}

/* Lays out the levels of the chain that a record starts, from `finest` on. It sets all but `data`.
 * What the scene keeps for itself is laid out in the same way, and its `type` means nothing. */
static inline ct_status ct_describe_(const ct_scene *scene, uint32_t first_record, uint32_t finest,
                                     ct_resource *resource) {
    const ct_package *package = &scene->package;
    ct_record first = ct_get_record(package, first_record), record;
    uint32_t kind = first.kind, most = ct_is_atlas_(kind) && !ct_has_atlas_mips_(scene) ? 1 : CT_MAX_MIPS;
    uint64_t bytes = 0;
    memset(resource, 0, sizeof *resource);
    resource->kind = kind;
    resource->unit = first.component;
    resource->slice_count = !ct_is_array_(scene, kind);
    for (uint64_t layers = scene->array_layers_[kind]; layers; layers &= layers - 1) resource->slice_count++;
    for (uint32_t number = finest; resource->level_count < most; number++) {
        if (ct_find(package, kind, first.component, first.index, number, &record) != CT_OK) break;
        ct_level *level = &resource->levels[resource->level_count++];
        ct_get_level(package, &record, number, level);
        level->offset = (uint32_t)bytes;
        bytes += (uint64_t)level->bytes * resource->slice_count;
        level->bytes *= resource->slice_count;
    }
    CT_REQUIRE_(resource->level_count, CT_ERROR_MALFORMED);
    CT_REQUIRE_(bytes <= UINT32_MAX, CT_ERROR_MEMORY);
    if (ct_is_sheet_(package, kind)) {
        resource->levels[0] = ct_sheet_size_(package, finest);
        resource->level_count = 1;
        bytes = resource->levels[0].bytes;
    }
    resource->bytes = (size_t)bytes;
    if (ct_is_texture_kind_(kind)) {
        resource->type = ct_is_array_(scene, kind) ? CT_TEXTURE_ARRAY : CT_TEXTURE;
        ct_describe_texture_(scene, first.format, first.srgb, resource);
    } else if (kind == CT_COLLISION) {
        resource->type = CT_HEIGHTFIELD;
        return ct_get_heightfield(package, first.component, &resource->heightfield);
    } else if (kind == CT_GRID || kind == CT_GRID_LODS || kind == CT_VERTICES) {
        resource->type = CT_VERTEX_BUFFER; /* which has its coarsest LOD first */
        for (ct_level *level = resource->levels; level < resource->levels + resource->level_count; level++)
            level->offset = (uint32_t)bytes - level->offset - level->bytes;
    }
    return CT_OK;
}

/* Copies a decoded chunk's levels to their places in one slice of a change's data. */
static inline ct_status ct_place_levels_(const ct_package *package, const ct_change *change,
                                         const ct_resource *resource, uint32_t slice, const ct_record *record,
                                         const uint8_t *chunk) {
    ct_level from;
    for (uint32_t number = ct_max_(change->level, record->first_lod);
         ct_get_level(package, record, number, &from) == CT_OK; number++) {
        if (ct_is_sheet_(package, record->kind)) {
            uint32_t place[2];
            size_t pitch = 4 * (size_t)resource->levels[0].width, row_bytes = 4 * (size_t)from.width;
            ct_place_in_sheet_(package, change->level, number, place);
            for (size_t row = 0; row < from.height; row++)
                memcpy(change->data_ + (place[1] + row) * pitch + 4 * place[0], chunk + from.offset + row * row_bytes,
                       row_bytes);
        } else if (number - change->level < resource->level_count) {
            const ct_level *to = &resource->levels[number - change->level];
            CT_REQUIRE_(from.width == to->width && from.height == to->height, CT_ERROR_MALFORMED);
            memcpy(change->data_ + to->offset + (size_t)slice * from.bytes, chunk + from.offset, from.bytes);
        }
    }
    return CT_OK;
}

/* Reads the chain with that index into one slice. All of an array's chains must have the first one's shape. */
static inline ct_status ct_read_slice_(const ct_scene *scene, const ct_change *change, const ct_resource *resource,
                                       uint32_t slice, uint32_t index) {
    const ct_package *package = &scene->package;
    uint32_t end = change->level + resource->level_count, format = ct_get_record(package, change->first_record_).format;
    ct_record record;
    if (ct_is_sheet_(package, change->kind)) end = package->terrain.lod_count;
    for (uint32_t number = change->level; number < end; number = (uint32_t)record.first_lod + record.lod_count) {
        ct_find(package, change->kind, change->unit, index, number, &record);
        CT_REQUIRE_(record.lod_count && record.format == format, CT_ERROR_MALFORMED);
        uint8_t *chunk = (uint8_t *)ct_allocate_(&scene->options_, record.decoded_bytes);
        ct_status status = chunk ? ct_read_chunk(scene, &record, chunk, record.decoded_bytes) : CT_ERROR_MEMORY;
        if (status == CT_OK) status = ct_place_levels_(package, change, resource, slice, &record, chunk);
        ct_release_(&scene->options_, chunk);
        CT_TRY_(status);
    }
    return CT_OK;
}

static inline ct_status ct_read_data_(const ct_scene *scene, ct_change *change) {
    ct_resource resource;
    if (change->kind == CT_GROUND) {
        ct_record record = ct_get_record(&scene->package, change->first_record_);
        change->data_ = (uint8_t *)ct_allocate_(&scene->options_, record.decoded_bytes);
        return ct_read_chunk(scene, &record, change->data_, record.decoded_bytes);
    }
    CT_TRY_(ct_describe_(scene, change->first_record_, change->level, &resource));
    change->data_ = (uint8_t *)ct_allocate_zeros_(&scene->options_, resource.bytes, 1);
    CT_REQUIRE_(change->data_, CT_ERROR_MEMORY);
    if (!ct_is_array_(scene, change->kind)) return ct_read_slice_(scene, change, &resource, 0, change->index);
    for (uint32_t layer = 0; layer < ct_count(&scene->package, CT_LAYERS); layer++) {
        int slice = ct_slice_of_(scene, change->kind, layer);
        if (slice >= 0) CT_TRY_(ct_read_slice_(scene, change, &resource, (uint32_t)slice, layer));
    }
    return CT_OK;
}

/* The slow half of a change: reading and decoding. Any number of threads may do this while another uses the scene,
 * save that they must not meet ct_set_part, ct_find_parts or ct_close. The change, or one copy of it, must then be
 * applied, which frees its memory. */
static inline ct_status ct_read_change(const ct_scene *scene, ct_change *change) {
    if (change->level == CT_NONE || change->data_) return CT_OK;
    ct_status status = ct_read_data_(scene, change);
    if (status == CT_OK) return CT_OK;
    ct_release_(&scene->options_, change->data_);
    change->data_ = NULL;
    return status;
}

/* Finds the records of a chain, or of all the chains of an array texture: from `*first` to before the result. */
static inline uint32_t ct_chain_records_(const ct_scene *scene, const ct_change *change, uint32_t *first) {
    uint32_t last_index = ct_is_array_(scene, change->kind) ? 0xFFFF : change->index;
    *first = ct_first_above_(&scene->package, ct_key_(change->kind, change->unit, change->index, 0) - 1);
    return ct_first_above_(&scene->package, ct_key_(change->kind, change->unit, last_index, 0xFF));
}

/* Hands the data to the engine, or else keeps it: indices to be joined, and samples for the look-ups. */
static inline ct_status ct_hold_change_(ct_scene *scene, const ct_change *change, uint64_t key) {
    ct_holding_ holding = {key, 0, NULL, CT_INDEX_BUFFER, change->first_record_, change->level, 0, 0, 0};
    ct_resource resource;
    uint32_t kind = change->kind;
    if (kind == CT_INDICES || kind == CT_GROUND || kind == CT_SHADE || kind == CT_MAP) {
        holding.data = change->data_;
        return ct_hold_(scene, &scene->holdings_, &holding);
    }
    ct_describe_(scene, change->first_record_, change->level, &resource);
    resource.data = change->data_;
    ct_status status = ct_create_(scene, &scene->holdings_, holding, &resource);
    ct_release_(&scene->options_, change->data_);
    return status;
}

/* Carries out a change, through `create` and `destroy`. It reads first, unless ct_read_change has. Changes may be
 * applied in any order, late, or not at all. After an error the scene is as it was. */
static inline ct_status ct_apply_change(ct_scene *scene, ct_change *change) {
    uint64_t key = ct_key_(change->kind, change->unit, change->index, 0);
    uint32_t number, end = ct_chain_records_(scene, change, &number);
    if (change->level == CT_NONE) {
        ct_holding_ *old = ct_find_holding_(&scene->holdings_, key);
        if (old) ct_drop_(scene, &scene->holdings_, old);
    } else {
        CT_TRY_(ct_read_change(scene, change));
        ct_status status = ct_hold_change_(scene, change, key);
        change->data_ = NULL;
        CT_TRY_(status);
    }
    for (; number < end; number++) scene->held_[number] = change->level != CT_NONE && number >= change->first_record_;
    return CT_OK;
}
