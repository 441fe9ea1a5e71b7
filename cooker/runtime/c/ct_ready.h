/* ---- What can be drawn from a set of chunks --------------------------------------------------------------- */

/* Those that `held` marks; without that, those that are not in `missing` parts; and without either, the root's. */
typedef struct ct_chunk_set_ {
    const uint8_t *held, *missing;
} ct_chunk_set_;

static inline int ct_set_has_(const ct_package *package, const ct_chunk_set_ *set, uint32_t number) {
    if (set->held) return set->held[number];
    ct_record record = ct_get_record(package, number);
    return set->missing ? !ct_is_missing_(package, set->missing, &record) : ct_in_root_(package, &record);
}

/* The finest level of a buffer or texture that the set has with all coarser ones; CT_NONE if there is none. */
static inline uint32_t ct_level_in_(const ct_package *package, const ct_chunk_set_ *set, uint32_t kind, uint32_t unit,
                                    uint32_t index) {
    uint64_t key = ct_key_(kind, unit, index, 0xFF);
    uint32_t level = CT_NONE, number = ct_first_above_(package, key);
    while (number-- && ct_key_at_(package, number) >> 8 == key >> 8 && ct_set_has_(package, set, number)) {
        ct_record record = ct_get_record(package, number);
        level = ct_max_(record.first_lod, ct_first_level_(package, &record));
    }
    return level;
}

static inline int ct_holds_(const ct_package *package, const ct_chunk_set_ *set, uint32_t kind, uint32_t unit,
                            uint32_t index) {
    return ct_level_in_(package, set, kind, unit, index) != CT_NONE;
}

/* Whether some mip is held of each page that a unit's tiles read. */
static inline int ct_holds_pages_(const ct_package *package, const ct_chunk_set_ *set, const ct_unit *unit) {
    uint64_t layers = 0;
    uint32_t held_page = CT_WHOLE;
    for (uint32_t z = unit->first[1]; z < unit->end[1]; z++) {
        for (uint32_t x = unit->first[0]; x < unit->end[0]; x++) {
            ct_tile tile = ct_get_tile(package, x, z);
            layers |= (uint64_t)1 << tile.base_layer;
            for (uint32_t k = 0; k < tile.splat_count; k++) {
                ct_splat splat = ct_get_splat(package, tile.first_splat + k);
                if (splat.page != held_page && !ct_holds_(package, set, CT_ALPHA_ATLAS, CT_WHOLE, splat.page))
                    return 0;
                held_page = splat.page;
                layers |= (uint64_t)1 << splat.layer;
            }
        }
    }
    for (uint32_t number = 0; layers; number++, layers >>= 1)
        if (layers & 1 && !ct_holds_(package, set, CT_COLOR_ATLAS, CT_WHOLE, ct_get_layer(package, number).page))
            return 0;
    return 1;
}

/* The same for each texture that a unit reads only when it is near. */
static inline int ct_holds_paint_(const ct_package *package, const ct_chunk_set_ *set, const ct_unit *unit) {
    ct_component component = ct_get_component(package, unit->number);
    uint32_t material = package->terrain.material;
    if (material == CT_MATERIAL_SPLATS) return ct_holds_pages_(package, set, unit);
    for (uint32_t index = 0; index < component.weight_textures; index++)
        if (!ct_holds_(package, set, CT_WEIGHTS, unit->number, index)) return 0;
    if (material == CT_MATERIAL_MONOCHROME) return ct_holds_(package, set, CT_MONOCHROME, CT_WHOLE, component.palette);
    for (uint32_t number = 0; number < ct_count(package, CT_LAYERS); number++) {
        if (!(component.layer_mask >> number & 1)) continue;
        uint32_t second = ct_layer_surface_kind_(package, number);
        if (!ct_holds_(package, set, ct_layer_color_kind_(&package->device, number), CT_WHOLE, number)) return 0;
        if (second && !ct_holds_(package, set, second, CT_WHOLE, number)) return 0;
    }
    return 1;
}

/* The finest LOD at which a unit is ready with a set of chunks, or CT_NONE. */
static inline uint32_t ct_ready_with_(const ct_package *package, const ct_chunk_set_ *set, uint32_t number,
                                      int is_far) {
    const ct_terrain *terrain = &package->terrain;
    ct_unit unit = ct_get_unit(package, number);
    ct_record indices;
    uint32_t lod = ct_level_in_(package, set, ct_heights_kind_(package, unit.ring), number, 0);
    if (lod == CT_NONE || ct_find_indices(package, number, lod, &indices) != CT_OK) return CT_NONE;
    if (package->rings[unit.ring].normal_texels && !ct_holds_(package, set, CT_NORMALS, number, 0)) return CT_NONE;
    if (terrain->light_texels && !ct_holds_(package, set, CT_LIGHT, number, 0)) return CT_NONE;
    if (terrain->color_texels && !ct_holds_(package, set, CT_FAR_COLOR, number, 0)) return CT_NONE;
    if (!is_far && !ct_holds_paint_(package, set, &unit)) return CT_NONE;
    lod = ct_max_(lod, ct_level_in_(package, set, CT_INDICES, indices.component, indices.index));
    lod = ct_max_(lod, ct_level_in_(package, set, CT_GRID, CT_WHOLE, unit.ring));
    return ct_max_(lod, ct_level_in_(package, set, CT_GRID_LODS, CT_WHOLE, unit.ring));
}
