/* ---- Finding chunks --------------------------------------------------------------------------------------- */

/* Record `number` of `record_count`; zeros beyond them. */
static inline ct_record ct_get_record(const ct_package *package, uint32_t number) {
    ct_record record;
    memset(&record, 0, sizeof record);
    if (number >= package->record_count) return record;
    const uint8_t *at = package->records_ + (size_t)number * CT_RECORD_BYTES_;
    record.kind = at[0];
    record.format = at[1];
    record.filter = at[2];
    record.srgb = at[3];
    record.component = ct_u32_(at + 4);
    record.index = ct_u16_(at + 8);
    record.first_lod = at[10];
    record.lod_count = at[11];
    record.width = ct_u32_(at + 12);
    record.height = ct_u32_(at + 16);
    record.crc = ct_u32_(at + 20);
    record.offset = ct_u64_(at + 24);
    record.stored_bytes = ct_u32_(at + 32);
    record.decoded_bytes = ct_u32_(at + 36);
    return record;
}

static inline uint64_t ct_key_(uint64_t kind, uint64_t component, uint64_t index, uint64_t level) {
    return kind << 56 | component << 24 | index << 8 | level;
}

static inline uint64_t ct_key_at_(const ct_package *package, uint32_t number) {
    const uint8_t *at = package->records_ + (size_t)number * CT_RECORD_BYTES_;
    return ct_key_(at[0], ct_u32_(at + 4), ct_u16_(at + 8), at[10]);
}

/* The number of the first record whose key is above this one, or else `record_count`. */
static inline uint32_t ct_first_above_(const ct_package *package, uint64_t key) {
    uint32_t low = 0, high = package->record_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ct_key_at_(package, middle) <= key) low = middle + 1;
        else high = middle;
    }
    return low;
}

/* The record of the chunk that holds a level (a LOD or a mip; 0 for kinds with neither). For CT_COLLISION,
 * index 0 stands for the chosen device's own. */
static inline ct_status ct_find(const ct_package *package, uint32_t kind, uint32_t component, uint32_t index,
                                uint32_t level, ct_record *record) {
    if (kind == CT_COLLISION && !index) index = package->device.collision_index;
    uint64_t key = ct_key_(kind, component, index, level);
    uint32_t after = ct_first_above_(package, key);
    memset(record, 0, sizeof *record);
    CT_REQUIRE_(kind <= 0xFF && index <= 0xFFFF && level <= 0xFF, CT_ERROR_ABSENT);
    CT_REQUIRE_(after && ct_key_at_(package, after - 1) >> 8 == key >> 8, CT_ERROR_ABSENT);
    ct_record found = ct_get_record(package, after - 1);
    CT_REQUIRE_(level - found.first_lod < found.lod_count, CT_ERROR_ABSENT);
    *record = found;
    return CT_OK;
}

/* A unit's own indices if it has holes, or else the shared ones of its ring. */
static inline ct_status ct_find_indices(const ct_package *package, uint32_t unit, uint32_t lod, ct_record *record) {
    if (ct_find(package, CT_INDICES, unit, 0, lod, record) == CT_OK) return CT_OK;
    return ct_find(package, CT_INDICES, CT_WHOLE, ct_ring_of_(package, unit), lod, record);
}

static inline uint32_t ct_heights_kind_(const ct_package *package, uint32_t ring) {
    return ring || package->terrain.geometry == CT_GEOMETRY_BUFFERS ? CT_VERTICES : CT_HEIGHT_TEXTURE;
}

/* A unit's `height_texture` or `vertices`, whichever it has. */
static inline ct_status ct_find_heights(const ct_package *package, uint32_t unit, uint32_t lod, ct_record *record) {
    return ct_find(package, ct_heights_kind_(package, ct_ring_of_(package, unit)), unit, 0, lod, record);
}

/* The ring whose units a chunk serves; 0 for one that serves them all. */
static inline uint32_t ct_record_ring_(const ct_package *package, const ct_record *record) {
    if (record->component != CT_WHOLE) return ct_ring_of_(package, record->component);
    return ct_kind_of_(record->kind).index == CT_RING_INDEX_ && record->index < package->ring_count ? record->index : 0;
}

/* Gives the size in bytes of a chunk's `step`th level, which a hostile record can push past 32 bits. */
static inline uint64_t ct_measure_(const ct_package *package, const ct_record *record, uint32_t step,
                                   ct_level *level) {
    ct_format_ format = ct_format_of_(record->format);
    level->width = step ? ct_halved_(record->width, step) : record->width;
    level->height = step ? ct_halved_(record->height, step) : record->height;
    if (ct_kind_of_(record->kind).levels == CT_LODS_)
        level->width = level->height =
            ct_ring_side_(package, ct_record_ring_(package, record), record->first_lod + step);
    uint64_t blocks = (((uint64_t)level->width + format.side - 1) / format.side) *
                      (((uint64_t)level->height + format.side - 1) / format.side);
    return blocks > UINT32_MAX ? blocks : blocks * (ct_is_table(record->kind) ? ct_row_bytes_(record) : format.bytes);
}

/* Where a level lies in its decoded chunk, and its size. */
static inline ct_status ct_get_level(const ct_package *package, const ct_record *record, uint32_t number,
                                     ct_level *level) {
    uint32_t before = 0;
    memset(level, 0, sizeof *level);
    CT_REQUIRE_(ct_is_known(record->kind) && number - record->first_lod < record->lod_count, CT_ERROR_ABSENT);
    for (uint32_t step = 0; step <= number - record->first_lod; step++) {
        before += level->bytes;
        level->bytes = (uint32_t)ct_measure_(package, record, step, level);
    }
    level->offset = record->kind == CT_VERTICES ? record->decoded_bytes - before - level->bytes : before;
    return CT_OK;
}

/* The byte at which a whole `grid`, `grid_lods` or `vertices` chunk goes in its vertex buffer. */
static inline size_t ct_buffer_offset(const ct_package *package, const ct_record *record) {
    uint32_t coarser = (uint32_t)record->first_lod + record->lod_count;
    return (size_t)(4 * ct_vertices_from_(package, ct_record_ring_(package, record), coarser));
}

/* The size of such a buffer for a component, holding `lod` and all that are coarser. */
static inline size_t ct_buffer_bytes(const ct_package *package, uint32_t lod) {
    return (size_t)(4 * ct_vertices_from_(package, 0, lod));
}

/* The finest level of a kind that a device uses. */
static inline uint32_t ct_finest_level(const ct_device *device, uint32_t kind) {
    const uint8_t by_bias[] = {0, device->first_lod, device->normal_mip, device->paint_mip, device->light_mip,
                               device->color_mip};
    return by_bias[ct_kind_of_(kind).bias];
}

static inline uint32_t ct_ring_level_(const ct_package *package, uint32_t ring, uint32_t kind) {
    const ct_ring *of = &package->rings[ring];
    const uint8_t by_bias[] = {0, of->first_lod, of->normal_mip, package->terrain.paint_mip, of->light_mip,
                               of->color_mip};
    return ct_max_(by_bias[ct_kind_of_(kind).bias], ct_finest_level(&package->device, kind));
}

/* The finest level that the chosen device uses of the buffer or texture to which a chunk belongs. */
static inline uint32_t ct_first_level_(const ct_package *package, const ct_record *record) {
    return ct_ring_level_(package, ct_record_ring_(package, record), record->kind);
}

/* The kind of texture from which a device takes a layer's colour. */
static inline uint32_t ct_layer_color_kind_(const ct_device *device, uint32_t layer) {
    return layer < 64 && device->height_layers_ >> layer & 1 ? CT_LAYER_COLOR_HEIGHT : CT_LAYER_COLOR;
}

/* Whether a device may need a chunk, wherever its camera goes. */
static inline int ct_device_uses_(const ct_device *device, const ct_record *record) {
    if (record->kind == CT_COLLISION) return record->index == device->collision_index;
    if (record->kind == CT_LAYER_COLOR || record->kind == CT_LAYER_COLOR_HEIGHT)
        return record->kind == ct_layer_color_kind_(device, record->index);
    if (record->kind == CT_LAYER_NORMAL) return !device->plain_shading;
    if (record->kind == CT_LAYER_SURFACE) return device->shades_fully_;
    return ct_is_known(record->kind) &&
           (uint32_t)(record->first_lod + record->lod_count) > ct_finest_level(device, record->kind);
}

/* The same for an engine that holds the whole terrain and draws components alone: nothing of a group,
   and none of the game's maps, which such an engine would take for textures. */
static inline int ct_device_loads(const ct_device *device, const ct_record *record) {
    if (!ct_device_uses_(device, record) || record->kind == CT_MAP) return 0;
    if (record->component != CT_WHOLE) return record->component < device->first_group_;
    return ct_kind_of_(record->kind).index != CT_RING_INDEX_ || !record->index;
}
