/* ---- Opening ---------------------------------------------------------------------------------------------- */

/* A ct_source's `read` for a package that is mapped or in memory. `user` is its first byte. */
static inline int ct_read_memory(void *user, uint64_t offset, void *out, size_t bytes) {
    memcpy(out, (const uint8_t *)user + offset, bytes);
    return 1;
}

static inline ct_status ct_read_header_(const ct_source *source, uint8_t *header, size_t *directory_bytes) {
    size_t present = source->file_bytes < CT_HEADER_BYTES_ ? (size_t)source->file_bytes : CT_HEADER_BYTES_;
    uint32_t crc = 0xFFFFFFFFu;
    CT_REQUIRE_(present >= 8, CT_ERROR_MAGIC);
    CT_REQUIRE_(source->read(source->user, 0, header, present), CT_ERROR_READ);
    CT_REQUIRE_(!memcmp(header, "\211TERRAIN", 8), CT_ERROR_MAGIC);
    CT_REQUIRE_(present < 12 || ct_u32_(header + 8) <= CT_VERSION, CT_ERROR_VERSION);
    CT_REQUIRE_(present == CT_HEADER_BYTES_, CT_ERROR_LENGTH);
    for (int k = 0; k < 36; k++) crc = ct_crc_byte_(crc ^ header[k]);
    CT_REQUIRE_(~crc == ct_u32_(header + 36), CT_ERROR_CHECKSUM);
    CT_REQUIRE_(ct_u64_(header + 16) == source->file_bytes, CT_ERROR_LENGTH);
    uint64_t bytes = CT_HEADER_BYTES_ + (uint64_t)ct_u32_(header + 12) * CT_RECORD_BYTES_ + ct_u32_(header + 24);
    CT_REQUIRE_(ct_u32_(header + 8) != 0 && ct_u32_(header + 24) % 8 == 0, CT_ERROR_MALFORMED);
    CT_REQUIRE_(bytes <= source->file_bytes, CT_ERROR_MALFORMED);
    CT_REQUIRE_((size_t)bytes == bytes, CT_ERROR_MEMORY);
    *directory_bytes = (size_t)bytes;
    return CT_OK;
}

/* The memory that ct_open needs, which is never more than the file's length. */
static inline ct_status ct_directory_bytes(const ct_source *source, size_t *bytes) {
    uint8_t header[CT_HEADER_BYTES_];
    *bytes = 0;
    return ct_read_header_(source, header, bytes);
}

static inline ct_terrain ct_parse_terrain_(const uint8_t *at) {
    ct_terrain terrain;
    for (int axis = 0; axis < 2; axis++) {
        terrain.cell_size[axis] = ct_f64_(at + 8 * axis);
        terrain.origin[axis] = ct_f64_(at + 32 + 8 * axis);
        terrain.components[axis] = ct_u32_(at + 68 + 4 * axis);
        terrain.source_size[axis] = ct_u32_(at + 76 + 4 * axis);
        terrain.ground_size[axis] = ct_u32_(at + 112 + 4 * axis);
    }
    terrain.height_scale = ct_f64_(at + 16);
    terrain.height_offset = ct_f64_(at + 24);
    terrain.far_distance = ct_f32_(at + 48);
    for (int axis = 0; axis < 3; axis++) terrain.sun_direction[axis] = ct_f32_(at + 52 + 4 * axis);
    terrain.shade_softness = ct_f32_(at + 64);
    terrain.section_quads = ct_u16_(at + 84);
    terrain.sections = ct_u16_(at + 86);
    terrain.normal_texels = ct_u16_(at + 88);
    terrain.paint_texels = ct_u16_(at + 90);
    terrain.light_texels = ct_u16_(at + 92);
    terrain.color_texels = ct_u16_(at + 94);
    terrain.shade_cells = ct_u16_(at + 96);
    terrain.lod_count = at[98];
    terrain.first_lod = at[99];
    terrain.geometry = at[100];
    terrain.material = at[101];
    terrain.index_bytes = at[102];
    terrain.collision_lod = at[103];
    terrain.normal_mip = at[104];
    terrain.paint_mip = at[105];
    terrain.light_mip = at[106];
    terrain.color_mip = at[107];
    terrain.color_tint = ct_f32_(at + 120);
    terrain.layer_arrays = ct_u32_(at + 124);
    return terrain;
}

static inline int ct_terrain_fits_(const ct_package *package) {
    const ct_terrain *terrain = &package->terrain;
    uint32_t quads = terrain->section_quads;
    if (quads < 7 || quads > 255 || !(ct_power_of_two_(quads) || ct_power_of_two_(quads + 1))) return 0;
    if (!ct_power_of_two_(terrain->sections) || terrain->sections > 32) return 0;
    for (int axis = 0; axis < 2; axis++) {
        uint64_t cells = (uint64_t)terrain->components[axis] * terrain->sections * quads;
        if (!cells || cells > 32768 || terrain->cell_size[axis] <= 0) return 0;
        uint32_t ground = terrain->ground_size[axis];
        if ((terrain->ground_size[0] || terrain->ground_size[1]) && (ground < 2 || ground > cells + 1)) return 0;
    }
    if (terrain->components[0] * terrain->components[1] > 262144 || terrain->height_scale <= 0) return 0;
    if (terrain->first_lod >= terrain->lod_count || terrain->lod_count > CT_MAX_LODS) return 0;
    if (!(quads >> (terrain->lod_count - 1))) return 0;
    if (terrain->geometry > CT_GEOMETRY_BUFFERS || terrain->material > CT_MATERIAL_SPLATS) return 0;
    if (terrain->collision_lod != CT_NONE && terrain->collision_lod >= terrain->lod_count) return 0;
    if (terrain->far_distance < 0 || (terrain->shade_cells && terrain->shade_softness <= 0)) return 0;
    if (!(terrain->color_tint >= 0 && terrain->color_tint <= (terrain->color_texels ? 1 : 0))) return 0;
    if (terrain->index_bytes == 2) return ct_buffer_bytes(package, terrain->first_lod) / 4 <= 65535;
    return terrain->index_bytes == 4;
}

/* Reads a table of at most `most_rows` that the records are checked against. `rows` has room for the longest. */
static inline ct_status ct_read_early_(const ct_package *package, ct_zstd_ *zstd, const ct_record *record,
                                       uint32_t most_rows, uint8_t *rows) {
    uint8_t stored[CT_MAX_RINGS * CT_LONGEST_ROW_BYTES_];
    ct_worker worker = {zstd, stored, sizeof stored};
    CT_REQUIRE_(record->width <= most_rows && record->height == 1 && record->lod_count == 1, CT_ERROR_MALFORMED);
    CT_REQUIRE_(ct_sizes_fit_(package, record), CT_ERROR_MALFORMED);
    return ct_read(package, &worker, record, rows, most_rows * CT_LONGEST_ROW_BYTES_);
}

static inline ct_status ct_load_terrain_(ct_package *package, ct_zstd_ *zstd) {
    uint8_t row[CT_LONGEST_ROW_BYTES_] = {0};
    ct_record record;
    CT_REQUIRE_(ct_find(package, CT_TERRAIN, CT_WHOLE, 0, 0, &record) == CT_OK, CT_ERROR_MALFORMED);
    CT_TRY_(ct_read_early_(package, zstd, &record, 1, row));
    CT_REQUIRE_(ct_finite_f64_(row, 6) && ct_finite_f32_(row + 48, 5), CT_ERROR_MALFORMED);
    const ct_terrain terrain = package->terrain = ct_parse_terrain_(row);
    const ct_ring components = {0, 1, terrain.normal_texels, terrain.first_lod, terrain.normal_mip, terrain.light_mip,
                                terrain.color_mip, terrain.sections, {terrain.components[0], terrain.components[1]}, 0};
    package->rings[package->ring_count++] = components;
    CT_REQUIRE_(ct_terrain_fits_(package), CT_ERROR_MALFORMED);
    package->component_count = terrain.components[0] * terrain.components[1];
    package->unit_count = package->device.first_group_ = package->component_count;
    for (int axis = 0; axis < 2; axis++) {
        uint32_t sections = terrain.components[axis] * terrain.sections, ground = terrain.ground_size[axis];
        package->section_counts[axis] = sections;
        package->ground_sections_[axis] = ground ? (ground - 2) / terrain.section_quads + 1 : sections;
    }
    ct_find(package, CT_PHYSICAL_MATERIALS, CT_WHOLE, 0, 0, &record);
    package->material_count_ = record.width;
    return CT_OK;
}

static inline ct_status ct_add_ring_(ct_package *package, const uint8_t *at) {
    const ct_terrain *terrain = &package->terrain;
    uint32_t number = package->ring_count++, span = ct_u16_(at + 4);
    const ct_ring *before = &package->rings[number - 1];
    ct_ring ring = {ct_f32_(at), span, ct_u16_(at + 6), at[8], at[9], at[10], at[11], span * terrain->sections,
                    {0, 0}, package->unit_count};
    CT_REQUIRE_(ct_finite_f32_(at, 1) && ring.start >= before->start, CT_ERROR_MALFORMED);
    CT_REQUIRE_(ct_power_of_two_(span) && span > before->span && ring.sections <= 256, CT_ERROR_MALFORMED);
    CT_REQUIRE_(ring.first_lod >= terrain->first_lod && ring.first_lod < terrain->lod_count, CT_ERROR_MALFORMED);
    for (int axis = 0; axis < 2; axis++) ring.counts[axis] = (terrain->components[axis] + span - 1) / span;
    package->rings[number] = ring;
    package->unit_count += ring.counts[0] * ring.counts[1];
    return ct_vertices_from_(package, number, ring.first_lod) <= 65535 ? CT_OK : CT_ERROR_MALFORMED;
}

static inline ct_status ct_load_rings_(ct_package *package, ct_zstd_ *zstd) {
    uint8_t rows[(CT_MAX_RINGS - 1) * CT_LONGEST_ROW_BYTES_];
    ct_record record;
    if (ct_find(package, CT_RINGS, CT_WHOLE, 0, 0, &record) == CT_OK) {
        /* A group has no weights, so it can show such layers only as the far field. */
        uint32_t material = package->terrain.material;
        int has_weights = material == CT_MATERIAL_WEIGHTS || material == CT_MATERIAL_MONOCHROME;
        CT_REQUIRE_(!has_weights || package->terrain.far_distance > 0, CT_ERROR_MALFORMED);
        CT_TRY_(ct_read_early_(package, zstd, &record, CT_MAX_RINGS - 1, rows));
    }
    for (uint32_t row = 0; row < record.width; row++)
        CT_TRY_(ct_add_ring_(package, rows + row * ct_row_bytes_(&record)));
    uint32_t widest = package->rings[package->ring_count - 1].sections;
    package->most_ranges_ = (size_t)widest * widest;
    /* Skirts lie only along the four sides of each component. */
    if (package->part_count) package->most_ranges_ += 4 * package->most_ranges_ / package->terrain.sections;
    return CT_OK;
}

static inline ct_status ct_open_(ct_package *package, ct_zstd_ *zstd, uint8_t *memory, size_t memory_bytes) {
    const ct_source *source = &package->source_;
    uint8_t header[CT_HEADER_BYTES_];
    size_t bytes = 0;
    CT_TRY_(ct_read_header_(source, header, &bytes));
    CT_REQUIRE_(memory && memory_bytes >= bytes, CT_ERROR_MEMORY);
    size_t rest = bytes - CT_HEADER_BYTES_;
    CT_REQUIRE_(source->read(source->user, CT_HEADER_BYTES_, memory, rest), CT_ERROR_READ);
    package->record_count = ct_u32_(header + 12);
    package->manifest = (const char *)memory;
    package->manifest_bytes = ct_u32_(header + 24);
    package->records_ = memory + package->manifest_bytes;
    ct_build_crc_(package);
    CT_REQUIRE_(ct_crc_(package, memory, package->manifest_bytes) == ct_u32_(header + 28), CT_ERROR_CHECKSUM);
    CT_REQUIRE_(ct_crc_(package, package->records_, rest - package->manifest_bytes) == ct_u32_(header + 32),
                CT_ERROR_CHECKSUM);
    ct_record parts;
    ct_find(package, CT_PARTS, CT_WHOLE, 0, 0, &parts);
    package->part_count = parts.width;
    CT_REQUIRE_(ct_offsets_fit_(package, bytes), CT_ERROR_MALFORMED);
    CT_TRY_(ct_load_terrain_(package, zstd));
    CT_TRY_(ct_load_rings_(package, zstd));
    return ct_check_records_(package);
}

/* `source` is a package of one file, or the root of one in parts, whose records' offsets then go past its end.
 * `decompress` may be NULL. */
static inline ct_status ct_open_root_(ct_package *package, const ct_source *source, ct_zstd_ *zstd,
                                      ct_decompress decompress, void *user, void *memory, size_t memory_bytes) {
    memset(package, 0, sizeof *package);
    package->source_ = *source;
    package->decompress_ = decompress;
    package->user_ = user;
    ct_status status = ct_open_(package, zstd, (uint8_t *)memory, memory_bytes);
    if (status != CT_OK) memset(package, 0, sizeof *package);
    return status;
}

/* Reads the directory into `memory`, which must outlive the package, and checks every record in it against
 * the terrain. There is nothing to close. After an error the package is all zeros, and finds nothing.
 * `zstd` is a ZSTD_DCtx. A package in parts gives CT_ERROR_PARTS. */
static inline ct_status ct_open(ct_package *package, const ct_source *source, ct_zstd_ *zstd, void *memory,
                                size_t memory_bytes) {
    CT_TRY_(ct_open_root_(package, source, zstd, NULL, NULL, memory, memory_bytes));
    if (!package->part_count) return CT_OK;
    memset(package, 0, sizeof *package);
    return CT_ERROR_PARTS;
}
