/* ---- Loading and checking the tables ---------------------------------------------------------------------- */

/* Whether a unit, or the whole terrain, has the finest level of a kind that the device uses. */
static inline int ct_has_(const ct_package *package, uint32_t kind, uint32_t unit, uint32_t index) {
    uint32_t level = ct_ring_level_(package, unit == CT_WHOLE ? 0 : ct_ring_of_(package, unit), kind);
    ct_record record;
    return ct_find(package, kind, unit, index, level, &record) == CT_OK;
}

static inline int ct_names_end_(const ct_package *package, uint32_t kind) {
    for (uint32_t row = 0; row < ct_count(package, kind); row++)
        if (ct_row_(package, kind, row)[63]) return 0;
    return 1;
}

static inline ct_status ct_choose_device_(ct_package *package, const char *name) {
    CT_REQUIRE_(ct_count(package, CT_DEVICES) && ct_names_end_(package, CT_DEVICES), CT_ERROR_MALFORMED);
    for (uint32_t number = 0; number < ct_count(package, CT_DEVICES); number++) {
        ct_device device = ct_get_device(package, number);
        if (name && strcmp(name, device.name)) continue;
        package->device = device;
        CT_REQUIRE_(device.first_lod >= package->terrain.first_lod, CT_ERROR_MALFORMED);
        return device.first_lod < package->terrain.lod_count ? CT_OK : CT_ERROR_MALFORMED;
    }
    return CT_ERROR_ABSENT;
}

static inline ct_status ct_load_lods_(ct_package *package) {
    ct_record record;
    for (uint32_t number = 0; number < package->terrain.lod_count; number++) {
        const uint8_t *at = ct_row_(package, CT_LODS, number);
        ct_lod lod = {ct_u32_(at),      ct_u32_(at + 4),  ct_u32_(at + 8),  ct_u32_(at + 12),
                      ct_f32_(at + 16), ct_f32_(at + 20), ct_f32_(at + 24), ct_f32_(at + 28)};
        uint32_t side = ct_side(package, number), quads = side - package->terrain.sections;
        CT_REQUIRE_(lod.section_quads == ct_quads(package, number) && lod.vertex_count == side * side &&
                        lod.first_vertex == ct_vertices_from_(package, 0, number + 1) &&
                        lod.index_count == 6 * quads * quads,
                    CT_ERROR_MALFORMED);
        CT_REQUIRE_(ct_finite_f32_(at + 16, 4) && lod.morph_start < lod.morph_end, CT_ERROR_MALFORMED);
        CT_REQUIRE_(lod.morph_start >= (number ? package->lods[number - 1].morph_end : 0), CT_ERROR_MALFORMED);
        package->lods[number] = lod;
        if (number < package->device.first_lod) continue;
        CT_REQUIRE_(package->sections_[number].count, CT_ERROR_MALFORMED);
        for (uint32_t ring = 0; ring < package->ring_count; ring++)
            for (uint32_t kind = CT_GRID; kind <= CT_INDICES && number >= package->rings[ring].first_lod; kind++)
                CT_REQUIRE_(ct_find(package, kind, CT_WHOLE, ring, number, &record) == CT_OK, CT_ERROR_MALFORMED);
    }
    return CT_OK;
}

/* The sections' ranges fill a unit's own indices exactly. In shared ones each is whole, unless it is padding. */
static inline int ct_ranges_fit_(const ct_package *package, const ct_unit *unit, const ct_record *indices) {
    uint32_t lod = indices->first_lod, full = 6 * ct_quads(package, lod) * ct_quads(package, lod), at[2];
    int shared = indices->component == CT_WHOLE;
    uint64_t total = 0;
    for (at[1] = unit->first[1]; at[1] < unit->end[1]; at[1]++) {
        for (at[0] = unit->first[0]; at[0] < unit->end[0]; at[0]++) {
            uint32_t count = ct_get_section(package, lod, at[0], at[1]).index_count;
            if (count > full || count % 6) return 0;
            if (shared && count != full && (count || ct_has_ground_(package, at))) return 0;
            total += count;
        }
    }
    return shared || total == (uint64_t)6 * indices->height;
}

/* A unit has its maps, and its geometry at every LOD that the device uses. */
static inline int ct_unit_fits_(const ct_package *package, uint32_t number) {
    const ct_terrain *terrain = &package->terrain;
    ct_unit unit = ct_get_unit(package, number);
    ct_component component = ct_get_component(package, number);
    ct_record record;
    int has_holes = ct_find(package, CT_INDICES, number, 0, terrain->lod_count - 1u, &record) == CT_OK;
    for (uint32_t lod = ct_ring_level_(package, unit.ring, CT_VERTICES); lod < terrain->lod_count; lod++) {
        if (ct_find_heights(package, number, lod, &record) != CT_OK) return 0;
        if (ct_find_indices(package, number, lod, &record) != CT_OK) return 0;
        if (has_holes != (record.component != CT_WHOLE) || !ct_ranges_fit_(package, &unit, &record)) return 0;
    }
    if (!unit.ring && (component.has_holes != has_holes || component.far_index_count != 6 * record.height)) return 0;
    return ((!unit.ring && !terrain->normal_texels) || ct_has_(package, CT_NORMALS, number, 0)) &&
           (!terrain->light_texels || ct_has_(package, CT_LIGHT, number, 0)) &&
           (!terrain->color_texels || ct_has_(package, CT_FAR_COLOR, number, 0));
}

static inline int ct_component_fits_(const ct_package *package, uint32_t number) {
    const ct_terrain *terrain = &package->terrain;
    ct_component component = ct_get_component(package, number);
    uint32_t layers = ct_count(package, CT_LAYERS);
    if (layers < 64 && component.layer_mask >> layers) return 0;
    for (int slot = 0; slot < 16; slot++)
        if (component.slots[slot] != CT_NONE && component.slots[slot] >= layers) return 0;
    for (uint32_t index = 0; index < component.weight_textures; index++)
        if (!ct_has_(package, CT_WEIGHTS, number, index)) return 0;
    if (terrain->material == CT_MATERIAL_MONOCHROME && !ct_has_(package, CT_MONOCHROME, CT_WHOLE, component.palette))
        return 0;
    return (!terrain->shade_cells || ct_has_(package, CT_SHADE, number, 0)) &&
           (terrain->collision_lod == CT_NONE || ct_has_(package, CT_COLLISION, number, 0));
}

/* Every layer, page and splat that a table names is there. */
static inline int ct_materials_fit_(const ct_package *package) {
    uint32_t layers = ct_count(package, CT_LAYERS), material = package->terrain.material;
    uint64_t splats = 0;
    if (!ct_names_end_(package, CT_LAYERS) || !ct_names_end_(package, CT_PHYSICAL_MATERIALS)) return 0;
    if (material != CT_MATERIAL_NONE && !layers) return 0;
    if (material == CT_MATERIAL_SPLATS && !ct_count(package, CT_TILES)) return 0;
    for (uint32_t number = 0; number < layers; number++) {
        ct_layer layer = ct_get_layer(package, number);
        if (layer.physical_material >= package->material_count_) return 0;
        if (material == CT_MATERIAL_SPLATS && !ct_has_(package, CT_COLOR_ATLAS, CT_WHOLE, layer.page)) return 0;
        if (material == CT_MATERIAL_WEIGHTS && !ct_has_(package, CT_LAYER_COLOR, CT_WHOLE, number)) return 0;
        if (layer.has_normal && !ct_has_(package, CT_LAYER_NORMAL, CT_WHOLE, number)) return 0;
        if (layer.features & CT_FEATURE_HEIGHT && !ct_has_(package, CT_LAYER_COLOR_HEIGHT, CT_WHOLE, number)) return 0;
        if (layer.features & CT_FEATURE_SURFACE && !ct_has_(package, CT_LAYER_SURFACE, CT_WHOLE, number)) return 0;
        if (!(layer.height_grain >= 0 && layer.height_grain <= 1)) return 0;
    }
    for (uint32_t number = 0; number < ct_count(package, CT_TILES); number++) {
        ct_tile tile = ct_get_tile(package, number % package->section_counts[0], number / package->section_counts[0]);
        if (tile.base_layer >= layers || tile.first_splat != splats) return 0;
        if (ct_count(package, CT_SPLATS) && !ct_has_(package, CT_ALPHA_ATLAS, CT_WHOLE, tile.alpha_page)) return 0;
        splats += tile.splat_count;
    }
    if (splats != ct_count(package, CT_SPLATS)) return 0;
    for (uint32_t number = 0; number < ct_count(package, CT_SPLATS); number++) {
        ct_splat splat = ct_get_splat(package, number);
        if (splat.layer >= layers || !ct_has_(package, CT_ALPHA_ATLAS, CT_WHOLE, splat.page)) return 0;
    }
    for (uint32_t number = 0; number < ct_count(package, CT_ATLASES); number++) {
        ct_atlas atlas = ct_get_atlas(package, number);
        if (atlas.kind != CT_COLOR_ATLAS && atlas.kind != CT_ALPHA_ATLAS) return 0;
        if (!ct_has_(package, atlas.kind, CT_WHOLE, atlas.page)) return 0;
        if (!ct_power_of_two_(atlas.columns) || !ct_power_of_two_(atlas.rows)) return 0;
        for (int axis = 0; axis < 2 && atlas.kind == CT_ALPHA_ATLAS; axis++) {
            uint32_t end = atlas.ground[2 + axis];
            if (end < atlas.ground[axis] || end > package->section_counts[axis]) return 0;
        }
    }
    return 1;
}

/* The root alone draws all ground. */
static inline int ct_root_suffices_(const ct_package *package) {
    const ct_chunk_set_ root = {NULL, NULL};
    uint32_t ring = package->ring_count - 1;
    int is_far = ring && package->terrain.far_distance > 0;
    for (uint32_t unit = package->rings[ring].first_unit; package->part_count && unit < package->unit_count; unit++)
        if (ct_ready_with_(package, &root, unit, is_far) == CT_NONE) return 0;
    return 1;
}

/* Every component has each of the game's maps, at the size that the table gives. */
static inline int ct_maps_fit_(const ct_package *package) {
    ct_record record;
    for (uint32_t number = 0; number < ct_count(package, CT_MAPS); number++) {
        ct_map map = ct_get_map(package, number);
        if (!ct_finite_f32_(ct_row_(package, CT_MAPS, number) + 64, 1) || map.distance < 0 || map.texels < 2) return 0;
        for (uint32_t component = 0; component < package->component_count; component++) {
            if (ct_find(package, CT_MAP, component, number, 0, &record) != CT_OK) return 0;
            if (record.width != map.texels * package->terrain.sections) return 0;
        }
    }
    return ct_names_end_(package, CT_MAPS);
}

/* This and the next find what every frame would otherwise look for in whole tables. */
static inline void ct_bound_heights_(ct_package *package) {
    package->lowest_ = UINT16_MAX;
    package->highest_ = 0;
    for (uint32_t lod = 0; lod < CT_MAX_LODS; lod++) {
        for (uint32_t row = 0; row < package->sections_[lod].count; row++) {
            const uint8_t *at = ct_row_of_(&package->sections_[lod], row);
            if (ct_u16_(at) < package->lowest_) package->lowest_ = ct_u16_(at);
            if (ct_u16_(at + 2) > package->highest_) package->highest_ = ct_u16_(at + 2);
        }
    }
}

static inline void ct_bound_pages_(ct_package *package) {
    package->color_pages_ = 0;
    while (ct_get_atlas(package, package->color_pages_).kind == CT_COLOR_ATLAS) package->color_pages_++;
    uint32_t pages = ct_min_(ct_count(package, CT_ATLASES) - package->color_pages_, 65536);
    for (uint32_t page = 0; page < pages; page++) {
        ct_unit area = ct_page_area_(package, page);
        uint16_t *ground = package->page_runs_[page / CT_RUN_PAGES_];
        int starts_run = page % CT_RUN_PAGES_ == 0;
        for (int axis = 0; axis < 2; axis++) {
            if (starts_run || area.first[axis] < ground[axis]) ground[axis] = (uint16_t)area.first[axis];
            if (starts_run || area.end[axis] > ground[2 + axis]) ground[2 + axis] = (uint16_t)area.end[axis];
        }
    }
    package->page_run_count_ = (pages + CT_RUN_PAGES_ - 1) / CT_RUN_PAGES_;
}

static inline ct_status ct_load_tables_(ct_package *package, const ct_worker *worker, const char *device_name,
                                        uint8_t *memory) {
    /* The table is sorted by kind, so the device is known before its `sections` come. */
    for (uint32_t number = 0; number < package->record_count; number++) {
        ct_record record = ct_get_record(package, number);
        if (!ct_is_table(record.kind) || !ct_device_loads(&package->device, &record)) continue;
        CT_TRY_(ct_read(package, worker, &record, memory, record.decoded_bytes));
        ct_table_ table = {memory, record.width * record.height, ct_row_bytes_(&record)};
        if (record.kind == CT_SECTIONS) package->sections_[record.first_lod] = table;
        package->tables_[record.kind] = table;
        memory += record.decoded_bytes;
        if (record.kind == CT_DEVICES) CT_TRY_(ct_choose_device_(package, device_name));
    }
    for (uint32_t kind = CT_TERRAIN; kind <= CT_SECTIONS; kind++)
        CT_REQUIRE_(ct_count(package, kind), CT_ERROR_MALFORMED);
    CT_TRY_(ct_load_lods_(package));
    CT_TRY_(ct_load_parts_(package, memory));
    for (uint32_t number = 0; number < package->component_count; number++)
        CT_REQUIRE_(ct_component_fits_(package, number), CT_ERROR_MALFORMED);
    for (uint32_t number = 0; number < package->unit_count; number++)
        CT_REQUIRE_(ct_unit_fits_(package, number), CT_ERROR_MALFORMED);
    ct_bound_heights_(package);
    ct_bound_pages_(package);
    CT_REQUIRE_(ct_materials_fit_(package) && ct_maps_fit_(package), CT_ERROR_MALFORMED);
    return ct_parts_fit_(package) && ct_root_suffices_(package) ? CT_OK : CT_ERROR_MALFORMED;
}

static inline void ct_forget_tables_(ct_package *package) {
    memset(&package->device, 0, sizeof package->device);
    package->device.first_group_ = package->component_count;
    memset(package->lods, 0, sizeof package->lods);
    memset(package->tables_, 0, sizeof package->tables_);
    memset(package->sections_, 0, sizeof package->sections_);
}

/* Chooses the device of that name, or the first for NULL, and reads its tables into `memory`, which must outlive
 * the package. Call it again to change device. After an error no table is loaded. */
static inline ct_status ct_load_tables(ct_package *package, const ct_worker *worker, const char *device_name,
                                       void *memory, size_t memory_bytes) {
    ct_forget_tables_(package);
    CT_REQUIRE_(memory && memory_bytes >= package->tables_bytes, CT_ERROR_MEMORY);
    ct_status status = ct_load_tables_(package, worker, device_name, (uint8_t *)memory);
    if (status != CT_OK) ct_forget_tables_(package);
    return status;
}

/* Follows ct_load_tables. Returns whether the device and the layers ask for TERRAIN_FULL_SHADING; if so, the device
 * uses its textures from then on. */
static inline int ct_use_full_shading_(ct_package *package) {
    ct_device *device = &package->device;
    if (device->plain_shading) return 0;
    device->shades_fully_ = package->terrain.color_tint > 0;
    for (uint32_t number = 0; number < ct_count(package, CT_LAYERS) && number < 64; number++) {
        uint32_t features = ct_get_layer(package, number).features;
        if (features) device->shades_fully_ = 1;
        if (features & CT_FEATURE_HEIGHT) device->height_layers_ |= (uint64_t)1 << number;
    }
    return device->shades_fully_;
}
