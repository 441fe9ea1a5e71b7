/* ---- Streaming -------------------------------------------------------------------------------------------- */

#define CT_NEEDED_ 1.0      /* a chunk of less demand is needed now, in some direction */
#define CT_FETCHED_ 1.21    /* fetch those of less, the least first, and among equals by `offset` */
#define CT_KEPT_ 1.33       /* drop those of this much or more */
#define CT_ENDLESS_ DBL_MAX /* the demand of a chunk that is never wanted */

/* From where a map with `steps` between its texels, a section side, is fine enough for the device's screen. */
static inline double ct_sharp_(const ct_package *package, uint32_t steps) {
    const ct_terrain *terrain = &package->terrain;
    double side = terrain->section_quads * ct_greater_(terrain->cell_size[0], terrain->cell_size[1]);
    return package->device.screen_height ? side / steps * package->device.screen_height * 0.2165 : CT_ENDLESS_;
}

/* The distance from which nothing finer than a level is needed. */
static inline double ct_takeover_(const ct_package *package, uint32_t kind, uint32_t ring, uint32_t level) {
    const ct_terrain *terrain = &package->terrain;
    const uint32_t by_bias[] = {0, 0, package->rings[ring].normal_texels, terrain->paint_texels, terrain->light_texels,
                                terrain->color_texels};
    uint32_t bias = ct_kind_of_(kind).bias, texels = ct_halved_(by_bias[bias], level);
    if (bias != CT_BY_FIRST_LOD_) return texels < 2 ? CT_ENDLESS_ : ct_sharp_(package, texels - 1);
    if (level - 1 >= terrain->lod_count - 1u || level > CT_MAX_LODS) return CT_ENDLESS_;
    double end = (double)package->lods[level - 1].morph_end;
    if (kind != CT_HEIGHT_TEXTURE || terrain->normal_texels) return end;
    return ct_greater_(end, ct_sharp_(package, ct_quads(package, level)));
}

static inline double ct_ring_end_(const ct_package *package, uint32_t ring) {
    return ring + 1 < package->ring_count ? (double)package->rings[ring + 1].start : CT_ENDLESS_;
}

/* Of a unit's chunk or an alpha page's. */
static inline double ct_reach_(const ct_package *package, const ct_record *record) {
    ct_kind_ kind = ct_kind_of_(record->kind);
    uint32_t ring = ct_record_ring_(package, record);
    if (kind.levels == CT_NO_LEVELS_) return 0;
    if (record->kind == CT_MAP)
        return ct_lesser_((double)ct_get_map(package, record->index).distance, ct_ring_end_(package, ring));
    double reach = ct_takeover_(package, record->kind, ring, (uint32_t)record->first_lod + record->lod_count);
    if (kind.bias == CT_BY_PAINT_MIP_ && package->terrain.far_distance > 0)
        reach = ct_lesser_(reach, (double)package->terrain.far_distance);
    if (record->component != CT_WHOLE) reach = ct_lesser_(reach, ct_ring_end_(package, ring));
    return reach > (double)package->rings[ring].start ? reach : 0;
}

/* The demand that an area makes for a reach. With `nearby`, the ground around the camera counts at any altitude. */
static inline double ct_area_demand_(const ct_package *package, const ct_view *view, const ct_unit *area, double reach,
                                     int nearby) {
    double around = 32 * ct_greater_(package->terrain.cell_size[0], package->terrain.cell_size[1]);
    if (!ct_has_ground_(package, area->first)) return CT_ENDLESS_;
    if (reach >= CT_ENDLESS_) return 0;
    double level = ct_level_squared_(package, view, area->first, area->end), demand = CT_ENDLESS_;
    if (reach > 0) demand = (level + ct_product_(view->altitude, view->altitude)) / (reach * reach);
    return nearby ? ct_lesser_(demand, level / (around * around)) : demand;
}

/* How far a camera is from wanting a chunk, on the chosen device. Only its position and altitude count. */
static inline double ct_demand_(const ct_package *package, const ct_view *view, const ct_record *record) {
    uint32_t levels = ct_kind_of_(record->kind).levels;
    int shared = record->component == CT_WHOLE;
    if (!ct_device_uses_(&package->device, record)) return CT_ENDLESS_;
    if (shared && record->kind != CT_ALPHA_ATLAS) return 0;
    ct_unit area = shared ? ct_page_area_(package, record->index) : ct_get_unit(package, record->component);
    int nearby = !area.ring && (levels == CT_LODS_ || levels == CT_NO_LEVELS_ || record->kind == CT_MAP);
    return ct_area_demand_(package, view, &area, ct_reach_(package, record), nearby);
}

/* `number` is the record's, as ct_get_record takes it. */
typedef void (*ct_on_chunk_)(void *user, uint32_t number, const ct_record *record, double demand);

typedef struct ct_lister_ {
    const ct_package *package;
    const ct_view *view;
    double limit;
    ct_on_chunk_ on_chunk;
    void *user;
} ct_lister_;

/* Lists the records from one key to before another. */
static inline void ct_list_between_(const ct_lister_ *lister, uint64_t first_key, uint64_t end_key) {
    const ct_package *package = lister->package;
    uint32_t number = ct_first_above_(package, first_key - 1);
    for (; number < package->record_count && ct_key_at_(package, number) < end_key; number++) {
        ct_record record = ct_get_record(package, number);
        double demand = ct_demand_(package, lister->view, &record);
        if (demand < lister->limit) lister->on_chunk(lister->user, number, &record, demand);
    }
}

/* Lists the chunks of one unit, or the shared ones but for the alpha pages. */
static inline void ct_list_own_(const ct_lister_ *lister, uint32_t unit) {
    for (uint32_t kind = 0; kind < CT_KIND_COUNT_; kind++) {
        uint32_t others = unit == CT_WHOLE ? CT_OF_COMPONENT_ : CT_OF_TERRAIN_;
        if (ct_is_known(kind) && !ct_is_table(kind) && kind != CT_ALPHA_ATLAS && ct_kind_of_(kind).owner != others)
            ct_list_between_(lister, ct_key_(kind, unit, 0, 0), ct_key_(kind, unit, 0xFFFF, 0xFF));
    }
}

/* No alpha page reaches into the far field, so most runs of them are passed over. */
static inline void ct_list_pages_(const ct_lister_ *lister) {
    const ct_package *package = lister->package;
    double reach = package->terrain.far_distance > 0 ? (double)package->terrain.far_distance : CT_ENDLESS_;
    uint64_t first_key = ct_key_(CT_ALPHA_ATLAS, CT_WHOLE, 0, 0), run_keys = ct_key_(0, 0, CT_RUN_PAGES_, 0);
    for (uint32_t run = 0; run < package->page_run_count_; run++) {
        const uint16_t *ground = package->page_runs_[run];
        const ct_unit area = {CT_WHOLE, 0, {ground[0], ground[1]}, {ground[2], ground[3]}};
        if (ct_area_demand_(package, lister->view, &area, reach, 0) < lister->limit)
            ct_list_between_(lister, first_key + run * run_keys, first_key + (run + 1) * run_keys);
    }
}

/* No chunk of a ring reaches past the ring's end, so most units, and all inside them, are passed over. */
static inline void ct_list_inside_(const ct_lister_ *lister, const ct_unit *outer) {
    const ct_package *package = lister->package;
    for (ct_unit unit = *outer; ct_next_inside_(package, outer, &unit);) {
        double start = (double)package->rings[unit.ring].start, end = ct_ring_end_(package, unit.ring);
        if (ct_area_demand_(package, lister->view, &unit, end, 1) < lister->limit) ct_list_own_(lister, unit.number);
        if (ct_area_demand_(package, lister->view, &unit, start, 1) < lister->limit) ct_list_inside_(lister, &unit);
    }
}

/* Calls `on_chunk` with `user` once for each chunk whose demand is under `limit`, in no set order. Tables are left
 * out, since ct_load_tables has read them. */
static inline void ct_list_chunks_(const ct_package *package, const ct_view *view, double limit, ct_on_chunk_ on_chunk,
                                  void *user) {
    ct_lister_ lister = {package, view, limit, on_chunk, user};
    ct_unit whole = ct_whole_(package);
    ct_list_own_(&lister, CT_WHOLE);
    ct_list_pages_(&lister);
    ct_list_inside_(&lister, &whole);
}

/* The finest LOD at which a unit is ready for a view, or CT_NONE: what a ct_ready_ answers. `held` has a byte for
 * each record, which is not 0 if its chunk is held. */
static inline uint32_t ct_ready_lod_(const ct_package *package, const ct_view *view, const uint8_t *held,
                                    uint32_t number) {
    const ct_chunk_set_ set = {held, NULL};
    ct_unit unit = ct_get_unit(package, number);
    return ct_ready_with_(package, &set, number, ct_is_far_(package, view, &unit));
}
