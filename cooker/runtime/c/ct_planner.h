/* ---- A draw call, and the LOD, unit and skirts of each section -------------------------------------------- */

#define CT_BLOCK_TILES_ 8    /* a side of the square in which a splat batch's tiles lie */
#define CT_PASS_COATS_ 4     /* the most that one pass puts on a tile */
#define CT_BASE_ 0xFFFFFFFFu /* as a coat's splat: it is the tile's base, and has no alpha map */

/* What one pass puts on tile (x, z) of the whole terrain, in order: for ct_get_layer and ct_get_splat. */
typedef struct ct_coats_ {
    uint32_t x, z, count, layers[CT_PASS_COATS_], splats[CT_PASS_COATS_];
} ct_coats_;

/* One draw call. */
typedef struct ct_call_ {
    ct_unit unit;
    int is_far;
    uint32_t pass; /* from 0: the weight texture, or the place among a tile's passes. Later ones are blended */

    const ct_range_ *ranges; /* to be joined into one list */
    uint32_t range_count, index_count;
    uint32_t finest_lod, coarsest_lod;

    /* Of a splat batch; otherwise all 0. The layers lie on `color_page` and the page after it, if there is one.
     * `alpha_page` need not be loaded, or exist, unless a coat has a splat. */
    const ct_coats_ *tiles;
    uint32_t tile_count, color_page, alpha_page;
} ct_call_;

/* `call`, and all that it points to, last only until it returns. */
typedef void (*ct_on_call_)(void *user, const ct_call_ *call);

#define CT_NOTES_ 1024

typedef struct ct_planner_ {
    const ct_package *package;
    const ct_lod_plan_ *plan;
    ct_range_ *ranges;
    ct_on_call_ on_call;
    void *user;
    double lod_ends[CT_MAX_LODS], ring_starts[CT_MAX_RINGS]; /* squared */
    /* What is known of some units, each as (unit + 1) << 8 | LOD: when it is ready, its best, and its floor. */
    uint32_t answers[CT_NOTES_], bests[CT_NOTES_], floors[CT_NOTES_];
    uint32_t skirt_count; /* of the call in the making. They wait at the end of the room for ranges */
} ct_planner_;

static inline uint32_t *ct_note_of_(uint32_t *notes, uint32_t unit) {
    return &notes[((uint32_t)(unit * 0x9E3779B1u) >> 22) % CT_NOTES_];
}

/* Whether a ring's unit over section (x, z) is ready at a LOD. `ready` is seldom asked twice about one unit. */
static inline int ct_can_draw_(ct_planner_ *planner, uint32_t ring, uint32_t x, uint32_t z, uint32_t lod) {
    ct_unit unit = ct_unit_at_(planner->package, ring, x, z);
    uint32_t *answer = ct_note_of_(planner->answers, unit.number);
    if (*answer >> 8 != unit.number + 1)
        *answer = (unit.number + 1) << 8 | ct_unit_ready_(planner->package, planner->plan, &unit);
    return (*answer & 0xFF) <= lod;
}

/* The ring that draws a section, or CT_NONE: its own, or else the nearest outer one that can, or else inner. */
static inline uint32_t ct_drawing_ring_(ct_planner_ *planner, uint32_t x, uint32_t z, double squared, uint32_t lod) {
    uint32_t count = planner->package->ring_count, own = count - 1;
    while (own && squared < planner->ring_starts[own]) own--;
    for (uint32_t ring = own; ring < count; ring++)
        if (ct_can_draw_(planner, ring, x, z, lod)) return ring;
    while (own--)
        if (ct_can_draw_(planner, own, x, z, lod)) return own;
    return CT_NONE;
}

/* The LOD that a squared distance gives in this frame. */
static inline uint32_t ct_lod_at_(const ct_planner_ *planner, double squared) {
    uint32_t lod = planner->package->terrain.lod_count - 1u;
    while (lod > planner->package->device.first_lod && squared < planner->lod_ends[lod - 1]) lod--;
    return lod;
}

/* The finest LOD that a section can come to have, with the parts that are there. A component's sections share it. */
static inline uint32_t ct_floor_(ct_planner_ *planner, uint32_t x, uint32_t z) {
    const ct_package *package = planner->package;
    if (!planner->plan->missing) return 0;
    uint32_t component = ct_unit_at_(package, 0, x, z).number, *known = ct_note_of_(planner->floors, component);
    uint32_t lod = package->terrain.lod_count - 1u;
    if (*known >> 8 == component + 1) return *known & 0xFF;
    for (uint32_t ring = package->ring_count; ring--;) {
        ct_unit unit = ct_unit_at_(package, ring, x, z);
        double squared = ct_distance_squared_(package, &planner->plan->view, unit.first, unit.end);
        uint32_t *best = ct_note_of_(planner->bests, unit.number);
        if (!ct_before_ring_end_(package, ring, squared)) break;
        if (*best >> 8 != unit.number + 1)
            *best = (unit.number + 1) << 8 | ct_best_lod_(package, planner->plan, &unit);
        lod = ct_min_(lod, *best & 0xFF);
    }
    *known = (component + 1) << 8 | lod;
    return lod;
}

/* For each side of a section, the LOD to which its skirt leads; 0 where it has none. */
typedef struct ct_skirts_ {
    uint8_t lods[4];
} ct_skirts_;

static inline ct_skirts_ ct_skirts_of_(ct_planner_ *planner, uint32_t x, uint32_t z, uint32_t lod) {
    const ct_package *package = planner->package;
    const uint32_t neighbours[4][2] = {{x, z - 1}, {x + 1, z}, {x, z + 1}, {x - 1, z}};
    ct_skirts_ skirts = {{0}};
    for (int side = 0; side < 4 && planner->plan->missing && lod + 1 < package->terrain.lod_count; side++) {
        const uint32_t *first = neighbours[side], end[2] = {first[0] + 1, first[1] + 1};
        if (!ct_has_ground_(package, first)) continue;
        uint32_t floor_lod = ct_floor_(planner, first[0], first[1]);
        if (floor_lod <= lod || !ct_get_section(package, floor_lod, first[0], first[1]).index_count) continue;
        if (ct_lod_at_(planner, ct_distance_squared_(package, &planner->plan->view, first, end)) < floor_lod)
            skirts.lods[side] = (uint8_t)floor_lod;
    }
    return skirts;
}

/* Whether a section's box is in view. That takes in the LODs to which its skirts lead. */
static inline int ct_skirted_in_view_(const ct_planner_ *planner, uint32_t x, uint32_t z, uint32_t lod,
                                      ct_skirts_ skirts) {
    const uint32_t first[2] = {x, z}, end[2] = {x + 1, z + 1};
    ct_section section = ct_get_section(planner->package, lod, x, z);
    for (int side = 0; side < 4; side++) {
        if (!skirts.lods[side]) continue;
        ct_section coarse = ct_get_section(planner->package, skirts.lods[side], x, z);
        if (coarse.low < section.low) section.low = coarse.low;
        if (coarse.high > section.high) section.high = coarse.high;
    }
    ct_box_ box = ct_box_of_(planner->package, &planner->plan->view, first, end, section.low, section.high);
    return ct_in_view_(&planner->plan->view, &box, 0);
}
