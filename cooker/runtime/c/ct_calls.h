/* ---- A frame's draw calls --------------------------------------------------------------------------------- */

/* Finds sections in a unit's indices. They are asked for in rising order, so that own indices are summed once. */
typedef struct ct_cursor_ {
    int has_holes;
    uint32_t places[CT_MAX_LODS], starts[CT_MAX_LODS];
} ct_cursor_;

static inline ct_range_ ct_section_range_(const ct_package *package, const ct_unit *unit, ct_cursor_ *cursor,
                                         uint32_t lod, uint32_t x, uint32_t z) {
    uint32_t side = package->rings[unit->ring].sections, place = (z - unit->first[1]) * side + x - unit->first[0];
    ct_range_ range = {lod, 0, ct_get_section(package, lod, x, z).index_count, 0, 0, (uint16_t)place};
    for (uint32_t *at = &cursor->places[lod]; cursor->has_holes && *at < place; ++*at)
        cursor->starts[lod] +=
            ct_get_section(package, lod, unit->first[0] + *at % side, unit->first[1] + *at / side).index_count;
    range.first_index = cursor->has_holes ? cursor->starts[lod] : place * range.index_count;
    return range;
}

static inline void ct_add_range_(ct_planner_ *planner, ct_call_ *call, ct_range_ range, ct_skirts_ skirts) {
    ct_range_ *last = call->range_count ? &planner->ranges[call->range_count - 1] : NULL;
    if (last && last->lod == range.lod && last->first_index + last->index_count == range.first_index)
        last->index_count += range.index_count;
    else
        planner->ranges[call->range_count++] = range;
    for (uint8_t side = 0; side < 4; side++) {
        if (!skirts.lods[side]) continue;
        uint32_t triangles = ct_quads(planner->package, range.lod) + ct_quads(planner->package, skirts.lods[side]);
        const ct_range_ skirt = {range.lod, 0, 3 * triangles, skirts.lods[side], side, range.section};
        planner->ranges[planner->package->most_ranges_ - ++planner->skirt_count] = skirt;
    }
}

/* Moves the skirts that wait to the end of a call's ranges. */
static inline void ct_add_skirts_(ct_planner_ *planner, ct_call_ *call) {
    for (; planner->skirt_count; planner->skirt_count--)
        planner->ranges[call->range_count++] = planner->ranges[planner->package->most_ranges_ - planner->skirt_count];
}

/* Sums up a call's ranges, and hands it on. */
static inline void ct_emit_(const ct_planner_ *planner, ct_call_ call) {
    call.ranges = planner->ranges;
    call.finest_lod = CT_MAX_LODS;
    for (const ct_range_ *range = call.ranges; range < call.ranges + call.range_count; range++) {
        call.index_count += range->index_count;
        call.finest_lod = ct_min_(call.finest_lod, range->lod);
        call.coarsest_lod = ct_max_(call.coarsest_lod, ct_max_(range->lod, range->skirt_lod));
    }
    planner->on_call(planner->user, &call);
}

/* A visible tile on its way through its passes. */
typedef struct ct_tile_pass_ {
    ct_range_ range;
    ct_skirts_ skirts;
    ct_coats_ coats; /* of the present pass; none once that is drawn */
    uint32_t coats_done, color_page, alpha_page;
} ct_tile_pass_;

/* Takes as many of a tile's remaining coats as one pass can. */
static inline void ct_next_pass_(const ct_package *package, ct_tile_pass_ *pass) {
    ct_coats_ *coats = &pass->coats;
    ct_tile tile = ct_get_tile(package, coats->x, coats->z);
    for (; coats->count < CT_PASS_COATS_ && pass->coats_done <= tile.splat_count; pass->coats_done++) {
        uint32_t number = pass->coats_done ? tile.first_splat + pass->coats_done - 1 : CT_BASE_;
        ct_splat splat = ct_get_splat(package, number);
        uint32_t layer = number == CT_BASE_ ? tile.base_layer : splat.layer;
        uint32_t alpha_page = number == CT_BASE_ ? tile.alpha_page : splat.page;
        uint32_t color_page = ct_get_layer(package, layer).page & ~1u;
        if (coats->count && (color_page != pass->color_page || alpha_page != pass->alpha_page)) return;
        pass->color_page = color_page;
        pass->alpha_page = alpha_page;
        coats->layers[coats->count] = layer;
        coats->splats[coats->count++] = number;
    }
}

/* Draws the tiles of one block: all their first passes, a call for each choice of pages; then the second, and so on. */
static inline void ct_emit_block_(ct_planner_ *planner, ct_call_ call, ct_tile_pass_ *passes, uint32_t count) {
    ct_coats_ tiles[CT_BLOCK_TILES_ * CT_BLOCK_TILES_];
    call.tiles = tiles;
    for (int more = 1; more; call.pass++) {
        more = 0;
        for (uint32_t k = 0; k < count; k++) ct_next_pass_(planner->package, &passes[k]);
        for (uint32_t first = 0; first < count; first++) {
            if (!passes[first].coats.count) continue;
            call.range_count = call.tile_count = 0;
            call.color_page = passes[first].color_page;
            call.alpha_page = passes[first].alpha_page;
            for (ct_tile_pass_ *one = passes + first; one < passes + count; one++) {
                if (!one->coats.count || one->color_page != call.color_page || one->alpha_page != call.alpha_page)
                    continue;
                ct_add_range_(planner, &call, one->range, one->skirts);
                tiles[call.tile_count++] = one->coats;
                one->coats.count = 0;
            }
            ct_add_skirts_(planner, &call);
            ct_emit_(planner, call);
            more = 1;
        }
    }
}

/* Goes through a rectangle of a unit's sections, row by row. Each visible one that the unit draws is added to the
 * call's ranges, or, if there are `passes`, becomes one of those. Returns whether an inner ring draws any. */
static inline int ct_gather_(ct_planner_ *planner, ct_call_ *call, const ct_unit *area, ct_tile_pass_ *passes) {
    const ct_package *package = planner->package;
    const ct_view *view = &planner->plan->view;
    double above = ct_product_(view->altitude, view->altitude);
    uint32_t last_lod = package->terrain.lod_count - 1u;
    ct_record own;
    ct_cursor_ cursor = {ct_find(package, CT_INDICES, call->unit.number, 0, last_lod, &own) == CT_OK, {0}, {0}};
    int inner = 0, all_visible = 0;
    for (uint32_t z = area->first[1]; z < area->end[1]; z++) {
        double down = ct_gap_squared_(package, view, 1, z, z + 1);
        for (uint32_t x = area->first[0], run_end = x; x < area->end[0]; x++) {
            if (x == run_end) { /* one box settles the culling for most runs of 16 sections */
                run_end = ct_min_(x + 16, area->end[0]);
                const uint32_t first[2] = {x, z}, end[2] = {run_end, z + 1};
                ct_box_ box = ct_box_of_(package, view, first, end, package->lowest_, package->highest_);
                if (!ct_in_view_(view, &box, 0)) {
                    x = run_end - 1;
                    continue;
                }
                all_visible = ct_in_view_(view, &box, 1);
            }
            double squared = ct_gap_squared_(package, view, 0, x, x + 1) + down + above;
            uint32_t lod = ct_lod_at_(planner, squared);
            if (lod < last_lod) lod = ct_max_(lod, ct_floor_(planner, x, z));
            uint32_t ring = ct_drawing_ring_(planner, x, z, squared, lod);
            if (ring < call->unit.ring) inner = 1;
            if (ring != call->unit.ring) continue;
            ct_skirts_ skirts = ct_skirts_of_(planner, x, z, lod);
            if (!all_visible && !ct_skirted_in_view_(planner, x, z, lod, skirts)) continue;
            ct_range_ range = ct_section_range_(package, &call->unit, &cursor, lod, x, z);
            if (!range.index_count) continue;
            if (passes) {
                const ct_tile_pass_ pass = {range, skirts, {x, z, 0, {0}, {0}}, 0, 0, 0};
                passes[call->tile_count++] = pass;
            } else {
                ct_add_range_(planner, call, range, skirts);
            }
        }
    }
    return inner;
}

/* Makes a near unit's splat batches. Returns whether an inner ring draws any of its sections. */
static inline int ct_plan_tiles_(ct_planner_ *planner, ct_call_ call) {
    ct_tile_pass_ passes[CT_BLOCK_TILES_ * CT_BLOCK_TILES_];
    const ct_unit *unit = &call.unit;
    int inner = 0;
    for (uint32_t z = unit->first[1]; z < unit->end[1]; z += CT_BLOCK_TILES_) {
        for (uint32_t x = unit->first[0]; x < unit->end[0]; x += CT_BLOCK_TILES_) {
            ct_unit block = {unit->number, unit->ring, {x, z},
                             {ct_min_(x + CT_BLOCK_TILES_, unit->end[0]), ct_min_(z + CT_BLOCK_TILES_, unit->end[1])}};
            call.tile_count = 0;
            if (ct_gather_(planner, &call, &block, passes)) inner = 1;
            ct_emit_block_(planner, call, passes, call.tile_count);
        }
    }
    return inner;
}

/* Makes a unit's own calls. Returns whether units inside it may have any. */
static inline int ct_plan_unit_(ct_planner_ *planner, const ct_unit *unit) {
    const ct_package *package = planner->package;
    const ct_view *view = &planner->plan->view;
    ct_box_ box = ct_box_of_(package, view, unit->first, unit->end, package->lowest_, package->highest_);
    ct_call_ call;
    uint32_t passes = 1;
    if (!ct_in_view_(view, &box, 0)) return 0;
    memset(&call, 0, sizeof call);
    call.unit = *unit;
    call.is_far = ct_is_far_(package, view, unit);
    if (!call.is_far && package->terrain.material == CT_MATERIAL_SPLATS) return ct_plan_tiles_(planner, call);
    if (!call.is_far && package->terrain.geometry == CT_GEOMETRY_BUFFERS)
        passes = ct_max_(1, ct_get_component(package, unit->number).weight_textures);
    int inner = ct_gather_(planner, &call, unit, NULL);
    ct_add_skirts_(planner, &call);
    for (; call.range_count && call.pass < passes; call.pass++) ct_emit_(planner, call);
    return inner;
}

static inline void ct_plan_inside_(ct_planner_ *planner, const ct_unit *outer) {
    for (ct_unit unit = *outer; ct_next_inside_(planner->package, outer, &unit);)
        if (ct_plan_unit_(planner, &unit)) ct_plan_inside_(planner, &unit);
}

/* Calls `on_call` with `user` for each of a frame's draw calls, in an order in which they may be drawn.
 * `ranges` is memory to work in, with room for the package's `most_ranges_`. */
static inline ct_status ct_list_calls_(const ct_package *package, const ct_lod_plan_ *plan, ct_range_ *ranges,
                                      size_t range_room, ct_on_call_ on_call, void *user) {
    ct_planner_ planner = {package, plan, ranges, on_call, user, {0}, {0}, {0}, {0}, {0}, 0};
    ct_unit whole = ct_whole_(package);
    CT_REQUIRE_(ct_count(package, CT_SECTIONS), CT_ERROR_ABSENT);
    CT_REQUIRE_(ranges && range_room >= package->most_ranges_, CT_ERROR_MEMORY);
    for (int lod = 0; lod < CT_MAX_LODS; lod++) {
        double end = ct_greater_(plan->morph_end[lod], 0);
        planner.lod_ends[lod] = end * end;
    }
    for (uint32_t ring = 0; ring < package->ring_count; ring++)
        planner.ring_starts[ring] = (double)package->rings[ring].start * (double)package->rings[ring].start;
    ct_plan_inside_(&planner, &whole);
    return CT_OK;
}
