/* ---- What to load and drop -------------------------------------------------------------------------------- */

/* One ct_plan_streaming. It gathers the keys of all that may have to change, and then looks at each. */
typedef struct ct_streamer_ {
    ct_scene *scene;
    ct_view camera;
    const ct_point *bodies;
    size_t body_count;
    int lists_for_body;
    ct_status status;
} ct_streamer_;

static inline int ct_follows_bodies_(uint32_t kind) {
    return kind == CT_COLLISION || kind == CT_SHADE || kind == CT_MAP;
}

/* From so high up, only the ground straight below has any demand. */
static inline ct_view ct_view_above_(double x, double z) {
    ct_view view = {{x, 0, z}, 1e30, {{0}}};
    return view;
}

/* Above the camera for 0, and else above a body; or above the nearest ground, for one that is beside the terrain. */
static inline ct_view ct_ground_view_(const ct_streamer_ *streamer, size_t number) {
    const ct_package *package = &streamer->scene->package;
    double place[2] = {number ? streamer->bodies[number - 1].x : streamer->camera.position[0],
                       number ? streamer->bodies[number - 1].z : streamer->camera.position[2]};
    for (int axis = 0; axis < 2; axis++)
        place[axis] = ct_lesser_(ct_greater_(place[axis], package->terrain.origin[axis]), ct_ground_end(package, axis));
    return ct_view_above_(place[0], place[1]);
}

static inline void ct_consider_(ct_streamer_ *streamer, uint64_t key) {
    uint64_t *added = (uint64_t *)ct_append_(streamer->scene, &streamer->scene->keys_, sizeof key);
    if (added) *added = key;
    else streamer->status = CT_ERROR_MEMORY;
}

static inline void ct_consider_chunk_(void *user, uint32_t number, const ct_record *record, double demand) {
    ct_streamer_ *streamer = (ct_streamer_ *)user;
    const ct_scene *scene = streamer->scene;
    (void)demand;
    if (scene->held_[number] || (streamer->lists_for_body && !ct_follows_bodies_(record->kind))) return;
    if (record->kind == CT_COLLISION && !scene->options_.collision) return;
    uint32_t index = ct_is_array_(scene, record->kind) ? 0 : record->index;
    ct_consider_(streamer, ct_key_(record->kind, record->component, index, 0));
}

/* The heights that ct_height_at reads for each component inside `outer` that is near a view. */
static inline void ct_consider_ground_(ct_streamer_ *streamer, const ct_view *view, const ct_unit *outer) {
    const ct_package *package = &streamer->scene->package;
    ct_record record;
    uint32_t lod;
    for (ct_unit unit = *outer; ct_next_inside_(package, outer, &unit);) {
        if (!(ct_area_demand_(package, view, &unit, 0, 1) < CT_FETCHED_)) continue;
        ct_consider_ground_(streamer, view, &unit);
        double x = (ct_section_edge(package, 0, unit.first[0]) + ct_section_edge(package, 0, unit.end[0])) / 2;
        double z = (ct_section_edge(package, 1, unit.first[1]) + ct_section_edge(package, 1, unit.end[1])) / 2;
        if (!unit.ring && ct_find_ground_(package, streamer->scene->missing_, x, z, &record, &lod) == CT_OK)
            ct_consider_(streamer, ct_key_(CT_GROUND, record.component, lod, 0));
    }
}

/* This and the next say in `change` what there should be. For the ground, `index` is the LOD. */
static inline void ct_want_ground_(const ct_streamer_ *streamer, ct_change *change) {
    const ct_package *package = &streamer->scene->package;
    ct_unit unit = ct_get_unit(package, change->unit);
    for (size_t number = 0; number <= streamer->body_count; number++) {
        ct_view view = ct_ground_view_(streamer, number);
        change->demand = ct_lesser_(ct_area_demand_(package, &view, &unit, 0, 1), change->demand);
    }
    if (!(change->demand < CT_KEPT_)) return;
    uint64_t key = ct_key_(ct_heights_kind_(package, unit.ring), change->unit, 0, change->index);
    change->first_record_ = ct_first_above_(package, key) - 1;
    change->level = change->index;
}

/* Goes from a chain's coarsest chunk to finer ones, for as long as they are wanted and can be had. */
static inline void ct_want_chain_(const ct_streamer_ *streamer, ct_change *change) {
    const ct_scene *scene = streamer->scene;
    const ct_package *package = &scene->package;
    uint32_t first, number = ct_chain_records_(scene, change, &first);
    while (number-- > first) {
        ct_record record = ct_get_record(package, number);
        if (ct_is_array_(scene, record.kind) && !ct_device_uses_(&package->device, &record)) continue;
        double demand = ct_demand_(package, &streamer->camera, &record);
        for (size_t k = 0; k < streamer->body_count && ct_follows_bodies_(record.kind); k++) {
            ct_view view = ct_view_above_(streamer->bodies[k].x, streamer->bodies[k].z);
            demand = ct_lesser_(ct_demand_(package, &view, &record), demand);
        }
        if (!(demand < (scene->held_[number] ? CT_KEPT_ : CT_FETCHED_))) return;
        if (ct_is_missing_(package, scene->missing_, &record)) return;
        if (!scene->held_[number]) change->demand = ct_lesser_(change->demand, demand);
        change->first_record_ = number;
        change->level = ct_max_(record.first_lod, ct_first_level_(package, &record));
    }
}

static inline ct_status ct_plan_change_(const ct_streamer_ *streamer, uint64_t key) {
    ct_scene *scene = streamer->scene;
    const ct_holding_ *held = ct_find_holding_(&scene->holdings_, key);
    ct_change change = {(uint32_t)(key >> 56), (uint32_t)(key >> 24), (uint16_t)(key >> 8), CT_NONE, CT_ENDLESS_,
                        0, NULL};
    if (change.kind == CT_GROUND) ct_want_ground_(streamer, &change);
    else ct_want_chain_(streamer, &change);
    if (change.level == (held ? held->level : CT_NONE)) return CT_OK;
    if (held && change.level > held->level) change.demand = -1;
    ct_change *added = (ct_change *)ct_append_(scene, &scene->changes_, sizeof change);
    CT_REQUIRE_(added, CT_ERROR_MEMORY);
    *added = change;
    return CT_OK;
}

static inline int ct_compare_keys_(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return a < b ? -1 : a > b;
}

/* Among equals the ground comes first, since the altitude counts from it. A unit's changes then stay together. */
static inline int ct_compare_changes_(const void *first, const void *second) {
    const ct_change *a = (const ct_change *)first, *b = (const ct_change *)second;
    if (a->demand != b->demand) return a->demand < b->demand ? -1 : 1;
    if ((a->kind == CT_GROUND) != (b->kind == CT_GROUND)) return a->kind == CT_GROUND ? -1 : 1;
    if (a->unit != b->unit) return a->unit > b->unit ? -1 : 1;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : (int)a->index - (int)b->index;
}

/* Says what to load and drop for a camera that may face any way: first what frees memory, and then the most urgent.
 * Collision, shade, heights and the game's maps are also loaded around the `bodies`, which may be NULL for none.
 * Nothing changes until ct_apply_change. When there are no changes, all is loaded. */
static inline ct_status ct_plan_streaming(ct_scene *scene, ct_point camera, const ct_point *bodies, size_t body_count,
                                          ct_changes *changes) {
    ct_streamer_ streamer = {scene, ct_view_from_(scene, camera), bodies, body_count, 0, CT_OK};
    ct_unit whole = ct_whole_(&scene->package);
    memset(changes, 0, sizeof *changes);
    scene->keys_.count = scene->changes_.count = 0;
    for (size_t k = 0; k < scene->holdings_.count; k++) {
        const ct_holding_ *holding = ct_holding_at_(&scene->holdings_, k);
        if (holding->level != CT_NONE) ct_consider_(&streamer, holding->key);
    }
    ct_list_chunks_(&scene->package, &streamer.camera, CT_FETCHED_, ct_consider_chunk_, &streamer);
    streamer.lists_for_body = 1;
    for (size_t number = 0; number <= body_count; number++) {
        ct_view view = ct_ground_view_(&streamer, number);
        ct_consider_ground_(&streamer, &view, &whole);
        if (number) ct_list_chunks_(&scene->package, &view, CT_FETCHED_, ct_consider_chunk_, &streamer);
    }
    CT_TRY_(streamer.status);
    uint64_t *keys = (uint64_t *)scene->keys_.items;
    if (keys) qsort(keys, scene->keys_.count, sizeof *keys, ct_compare_keys_);
    for (size_t k = 0; k < scene->keys_.count; k++)
        if (!k || keys[k] != keys[k - 1]) CT_TRY_(ct_plan_change_(&streamer, keys[k]));
    changes->changes = (ct_change *)scene->changes_.items;
    changes->count = scene->changes_.count;
    if (changes->count) qsort(changes->changes, changes->count, sizeof(ct_change), ct_compare_changes_);
    return CT_OK;
}
