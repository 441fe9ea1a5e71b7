/* ---- Ranges of indices, and skirts ------------------------------------------------------------------------ */

/* Indices in the chunk that ct_find_indices gives for the call's unit and this LOD. Where `skirt_lod` is not 0, the
 * range is a skirt instead, whose indices ct_skirt_indices_ makes. Skirts come after a call's other ranges. */
typedef struct ct_range_ {
    uint32_t lod, first_index, index_count;
    uint8_t skirt_lod, side; /* the coarser LOD to which it leads; and 0 to 3, for -z, +x, +z and -x */
    uint16_t section;        /* counted row by row in the unit */
} ct_range_;

/* The index of vertex `step` along a skirt's side, which runs clockwise as seen from above. */
static inline uint32_t ct_border_index_(const ct_package *package, uint32_t ring, const ct_range_ *skirt, uint32_t lod,
                                        uint32_t step) {
    uint32_t quads = ct_quads(package, lod), sections = package->rings[ring].sections;
    const uint32_t vertices[4][2] = {{step, 0}, {quads, step}, {quads - step, quads}, {0, quads - step}};
    uint32_t column = skirt->section % sections * (quads + 1) + vertices[skirt->side % 4][0];
    uint32_t row = skirt->section / sections * (quads + 1) + vertices[skirt->side % 4][1];
    return (uint32_t)ct_vertices_from_(package, ring, lod + 1) + row * ct_ring_side_(package, ring, lod) + column;
}

static inline uint8_t *ct_put_index_(const ct_package *package, uint8_t *out, uint32_t index) {
    for (int byte = 0; byte < package->terrain.index_bytes; byte++) *out++ = (uint8_t)(index >> 8 * byte);
    return out;
}

/* Writes the `index_count` indices of a skirt of a call's unit, as an `indices` chunk would hold them. */
static inline ct_status ct_skirt_indices_(const ct_package *package, const ct_unit *unit, const ct_range_ *skirt,
                                         void *out, size_t out_bytes) {
    uint32_t fine_quads = ct_quads(package, skirt->lod), coarse_quads = ct_quads(package, skirt->skirt_lod);
    uint8_t *at = (uint8_t *)out;
    CT_REQUIRE_(skirt->skirt_lod && unit->ring < package->ring_count, CT_ERROR_ABSENT);
    CT_REQUIRE_(out && out_bytes >= 3 * (fine_quads + coarse_quads) * package->terrain.index_bytes, CT_ERROR_MEMORY);
    for (uint32_t fine = 0, coarse = 0; fine + coarse < fine_quads + coarse_quads;) {
        uint32_t first = ct_border_index_(package, unit->ring, skirt, skirt->lod, fine), second;
        uint32_t third = ct_border_index_(package, unit->ring, skirt, skirt->skirt_lod, coarse);
        if ((2 * fine + 1) * coarse_quads <= (2 * coarse + 1) * fine_quads)
            second = ct_border_index_(package, unit->ring, skirt, skirt->lod, ++fine);
        else
            second = ct_border_index_(package, unit->ring, skirt, skirt->skirt_lod, ++coarse);
        at = ct_put_index_(package, ct_put_index_(package, ct_put_index_(package, at, first), second), third);
    }
    return CT_OK;
}
