/* ---- Checking records ------------------------------------------------------------------------------------- */

static inline int ct_may_be_in_part_(const ct_record *record) {
    int has_ground = record->component != CT_WHOLE || record->kind == CT_ALPHA_ATLAS;
    return has_ground && !ct_is_table(record->kind) && record->stored_bytes;
}

/* The records are sorted, and their chunks lie in the file and add up to the rest of it. Those in parts are checked
 * when that table is loaded. */
static inline int ct_offsets_fit_(const ct_package *package, uint64_t start) {
    uint64_t end = package->source_.file_bytes, total = 0;
    for (uint32_t number = 0; number < package->record_count; number++) {
        ct_record record = ct_get_record(package, number);
        if (number && ct_key_at_(package, number - 1) >= ct_key_at_(package, number)) return 0;
        if (record.offset > end && package->part_count && ct_may_be_in_part_(&record)) continue;
        if (record.offset < start || record.offset > end || record.stored_bytes > end - record.offset) return 0;
        total += record.stored_bytes;
    }
    return total == end - start;
}

/* A record's sizes agree with its format, filter and levels. */
static inline int ct_sizes_fit_(const ct_package *package, const ct_record *record) {
    ct_format_ format = ct_format_of_(record->format);
    uint64_t total = 0;
    ct_level level;
    ct_kind_ kind = ct_kind_of_(record->kind);
    if (record->format >= 32 || !(kind.formats >> record->format & 1) || record->srgb > 1) return 0;
    if (!record->lod_count || record->first_lod + record->lod_count > 16) return 0;
    if (kind.row_bytes && (ct_row_bytes_(record) < kind.row_bytes || ct_row_bytes_(record) > CT_LONGEST_ROW_BYTES_))
        return 0;
    for (uint32_t step = 0; step < record->lod_count; step++) {
        uint64_t bytes = ct_measure_(package, record, step, &level);
        if (bytes > UINT32_MAX) return 0;
        total += bytes;
    }
    if (total != record->decoded_bytes) return 0;
    if (record->filter == CT_FILTER_PLAIN) return record->stored_bytes == total && (total || !record->crc);
    /* A zstd block takes at least 4 bytes and gives at most 128 KiB, and deflate gains less. So a small file cannot ask
     * for gigabytes. */
    if (record->stored_bytes >= total || total > (uint64_t)record->stored_bytes << 15) return 0;
    if (ct_is_predicted_(record)) return *format.parts && record->lod_count == 1;
    return record->filter == CT_FILTER_ZSTD || record->filter == CT_FILTER_DEFLATE;
}

static inline int ct_is_(const ct_record *record, uint32_t width, uint32_t height) {
    return record->width == width && record->height == height;
}

static inline int ct_is_texture_(const ct_record *record) {
    uint32_t longer = record->width > record->height ? record->width : record->height;
    return ct_power_of_two_(record->width) && ct_power_of_two_(record->height) &&
           longer <= 32768u >> record->first_lod && longer >> (record->lod_count - 1);
}

static inline int ct_is_map_(const ct_package *package, const ct_record *record, uint32_t texels) {
    uint32_t side = package->rings[ct_record_ring_(package, record)].sections * texels >> record->first_lod;
    return ct_is_(record, side, side) && ct_is_texture_(record);
}

/* A record has the dimensions that the terrain gives its kind. */
static inline int ct_shape_fits_(const ct_package *package, const ct_record *record) {
    const ct_terrain *terrain = &package->terrain;
    const uint32_t *sections = package->section_counts;
    uint32_t ring = ct_record_ring_(package, record), collision_lod = (uint32_t)terrain->collision_lod + record->index;
    uint32_t side = ct_ring_side_(package, ring, record->first_lod), quads = side - package->rings[ring].sections;
    uint32_t samples = terrain->sections * ct_quads(package, collision_lod) + 1;
    uint32_t probes = terrain->sections * terrain->shade_cells + 1;
    switch (record->kind) {
    case CT_LODS: return ct_is_(record, terrain->lod_count, 1);
    case CT_COMPONENTS: return ct_is_(record, terrain->components[0], terrain->components[1]);
    case CT_CORNERS: return ct_is_(record, sections[0] + 1, sections[1] + 1);
    case CT_SECTIONS:
    case CT_TILES: return ct_is_(record, sections[0], sections[1]);
    case CT_PARTS: return record->height == 1 && record->width <= package->record_count;
    case CT_MAPS:
    case CT_LAYERS: return record->height == 1 && record->width <= 64;
    case CT_PHYSICAL_MATERIALS: return record->height == 1 && record->width <= CT_HOLE;
    case CT_GRID:
    case CT_GRID_LODS: return ct_is_(record, side, side);
    case CT_INDICES:
        return record->format == (terrain->index_bytes == 2 ? CT_UINT16 : CT_UINT32) && record->width == 6 &&
               (record->component == CT_WHOLE ? record->height == quads * quads : record->height <= quads * quads);
    case CT_HEIGHT_TEXTURE:
    case CT_VERTICES: return record->kind == ct_heights_kind_(package, ring) && ct_is_(record, side, side);
    case CT_NORMALS: return ct_is_map_(package, record, package->rings[ring].normal_texels);
    case CT_WEIGHTS: return record->index < 4 && ct_is_map_(package, record, terrain->paint_texels);
    case CT_LIGHT: return ct_is_map_(package, record, terrain->light_texels);
    case CT_FAR_COLOR: return ct_is_map_(package, record, terrain->color_texels);
    case CT_COLLISION: return collision_lod < terrain->lod_count && ct_is_(record, samples, samples);
    case CT_MAP: return record->width == record->height && ct_is_texture_(record);
    case CT_SHADE: return terrain->shade_cells && ct_is_(record, probes, probes);
    default: return ct_is_table(record->kind) ? record->height == 1 : ct_is_texture_(record);
    }
}

/* A record's component, index and levels exist, and it carries on from the record before it in its chain. */
static inline int ct_place_fits_(const ct_package *package, const ct_record *record, const ct_record *before) {
    ct_kind_ kind = ct_kind_of_(record->kind);
    uint32_t end = record->first_lod + (uint32_t)record->lod_count;
    uint32_t units = kind.in_groups ? package->unit_count : package->component_count;
    int shared = record->component == CT_WHOLE;
    if (shared ? kind.owner == CT_OF_COMPONENT_ : kind.owner == CT_OF_TERRAIN_ || record->component >= units) return 0;
    if (kind.index == CT_NO_INDEX_ && record->index) return 0;
    if (kind.index == CT_RING_INDEX_ && record->index >= (shared ? package->ring_count : 1)) return 0;
    if (kind.levels == CT_NO_LEVELS_ && end != 1) return 0;
    if (kind.levels == CT_ONE_LOD_ && record->lod_count != 1) return 0;
    if (kind.levels == CT_ONE_LOD_ || kind.levels == CT_LODS_) {
        if (record->first_lod < package->rings[ct_record_ring_(package, record)].first_lod) return 0;
        if (end > package->terrain.lod_count) return 0;
    }
    if (before->kind != record->kind || before->component != record->component || before->index != record->index)
        return 1;
    if (before->first_lod + before->lod_count != record->first_lod || before->format != record->format) return 0;
    return kind.levels != CT_MIPS_ ||
           ct_is_(record, ct_halved_(before->width, before->lod_count), ct_halved_(before->height, before->lod_count));
}

static inline ct_status ct_check_records_(ct_package *package) {
    uint64_t tables = (uint64_t)package->part_count * sizeof(uint64_t), scratch = 1;
    ct_record before;
    memset(&before, 0, sizeof before);
    for (uint32_t number = 0; number < package->record_count; number++) {
        ct_record record = ct_get_record(package, number);
        if (!ct_is_known(record.kind)) continue;
        CT_REQUIRE_(ct_sizes_fit_(package, &record) && ct_shape_fits_(package, &record), CT_ERROR_MALFORMED);
        CT_REQUIRE_(ct_place_fits_(package, &record, &before), CT_ERROR_MALFORMED);
        if (ct_is_table(record.kind)) tables += record.decoded_bytes;
        if (ct_scratch_for_(&record) > scratch) scratch = ct_scratch_for_(&record);
        if (record.decoded_bytes > package->largest_bytes) package->largest_bytes = record.decoded_bytes;
        before = record;
    }
    package->tables_bytes = (size_t)tables;
    package->scratch_bytes = (size_t)scratch;
    return package->tables_bytes == tables && package->scratch_bytes == scratch ? CT_OK : CT_ERROR_MEMORY;
}
