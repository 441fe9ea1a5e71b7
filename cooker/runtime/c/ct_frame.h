/* ---- A frame's LOD distances, when chunks may be late or missing ------------------------------------------ */

/* The finest LOD at which a unit can be drawn, or CT_NONE. ct_ready_lod_ works it out from the chunks that are held.
 * Its answers must not change between ct_plan_lods_ and the end of ct_list_calls_. */
typedef uint32_t (*ct_ready_)(void *user, uint32_t unit);

typedef struct ct_lod_plan_ {
    ct_view view;
    /* For the vertex shader, in place of those in `package.lods`. A LOD that ends at 0 or less is not used. */
    double morph_start[CT_MAX_LODS], morph_end[CT_MAX_LODS];
    ct_ready_ ready;
    void *user;
    const uint8_t *missing; /* NULL if no part is */
} ct_lod_plan_;

/* The finest LOD at which a unit is ready with every chunk that is not missing, or CT_NONE. */
static inline uint32_t ct_best_lod_(const ct_package *package, const ct_lod_plan_ *plan, const ct_unit *unit) {
    const ct_chunk_set_ set = {NULL, plan->missing};
    if (!plan->missing) return 0;
    return ct_ready_with_(package, &set, unit->number, ct_is_far_(package, &plan->view, unit));
}

/* Whether a unit at this squared distance is near enough to be fetched. */
static inline int ct_before_ring_end_(const ct_package *package, uint32_t ring, double squared) {
    return ring + 1 == package->ring_count || ct_is_within_(squared, (double)package->rings[ring + 1].start);
}

/* Whatever `ready` says, a unit is ready at no LOD that it lacks. */
static inline uint32_t ct_unit_ready_(const ct_package *package, const ct_lod_plan_ *plan, const ct_unit *unit) {
    uint32_t lod = plan->ready ? plan->ready(plan->user, unit->number) : ct_best_lod_(package, plan, unit);
    if (lod >= package->terrain.lod_count) return CT_NONE;
    return ct_max_(lod, ct_ring_level_(package, unit->ring, CT_VERTICES));
}

/* Lowers `nearest[l]` to the squared distance of ground inside `outer` that can be drawn, but is late at LOD l. */
static inline void ct_find_late_(const ct_package *package, const ct_lod_plan_ *plan, const ct_unit *outer,
                                 uint32_t outer_lod, uint32_t outer_floor, double *nearest) {
    /* From where `outer_lod` is fine enough, or the last LOD is, no answer could shorten anything. */
    uint32_t enough = ct_min_(outer_lod, package->terrain.lod_count - 1u);
    for (ct_unit unit = *outer; enough && ct_next_inside_(package, outer, &unit);) {
        double squared = ct_distance_squared_(package, &plan->view, unit.first, unit.end);
        if (!ct_is_within_(squared, (double)package->lods[enough - 1].morph_end)) continue;
        uint32_t finest = ct_min_(outer_lod, ct_unit_ready_(package, plan, &unit)), floor_lod = outer_floor;
        if (ct_before_ring_end_(package, unit.ring, squared))
            floor_lod = ct_min_(floor_lod, ct_best_lod_(package, plan, &unit));
        if (ct_is_within_(squared, (double)package->rings[unit.ring].start))
            ct_find_late_(package, plan, &unit, finest, floor_lod, nearest);
        else if (finest != CT_NONE && finest > floor_lod)
            for (uint32_t lod = 0; lod < finest; lod++) nearest[lod] = ct_lesser_(nearest[lod], squared);
    }
}

static inline double ct_section_diagonal_(const ct_package *package) {
    double across = ct_section_edge(package, 0, 1) - ct_section_edge(package, 0, 0);
    double down = ct_section_edge(package, 1, 1) - ct_section_edge(package, 1, 0);
    return ct_square_root_(ct_product_(across, across) + ct_product_(down, down));
}

/* Ends each LOD before the nearest ground that lacks it, and keeps the room between LODs that rules out cracks. */
static inline void ct_shorten_lods_(const ct_package *package, ct_lod_plan_ *plan) {
    double nearest[CT_MAX_LODS], diagonal = ct_section_diagonal_(package);
    double *starts = plan->morph_start, *ends = plan->morph_end;
    ct_unit whole = ct_whole_(package);
    for (int lod = 0; lod < CT_MAX_LODS; lod++) nearest[lod] = DBL_MAX;
    ct_find_late_(package, plan, &whole, CT_NONE, CT_NONE, nearest);
    for (int lod = package->terrain.lod_count - 2; lod >= package->device.first_lod; lod--) {
        double metres = ct_square_root_(nearest[lod]);
        if (metres < ends[lod]) ends[lod] = ct_product_(0.999, metres);
        if (starts[lod + 1] < (double)package->lods[lod + 1].morph_start)
            ends[lod] = ct_lesser_(ends[lod], starts[lod + 1] - diagonal);
        if (ends[lod] < (double)package->lods[lod].morph_end)
            starts[lod] = ct_lesser_(starts[lod], ends[lod] - diagonal);
    }
}

/* `ready` is called with `user`, here and by ct_list_calls_; NULL says that no chunk is late. `missing` is as for
 * ct_is_missing_, and must stay as it is until the calls are listed. */
static inline ct_lod_plan_ ct_plan_lods_(const ct_package *package, const ct_view *view, ct_ready_ ready, void *user,
                                         const uint8_t *missing) {
    ct_lod_plan_ plan = {*view, {0}, {0}, ready, user, NULL};
    for (uint32_t part = 0; missing && !plan.missing && part < package->part_count; part++)
        if (missing[part]) plan.missing = missing;
    for (int lod = 0; lod < CT_MAX_LODS; lod++) {
        plan.morph_start[lod] = (double)package->lods[lod].morph_start;
        plan.morph_end[lod] = (double)package->lods[lod].morph_end;
    }
    if (ready) ct_shorten_lods_(package, &plan);
    return plan;
}
