/* ---- Planning a frame ------------------------------------------------------------------------------------- */

/* A list of indices outlives so many plans that do not use it: a game may plan shadows or a second eye between. */
#define CT_IDLE_FRAMES_ 8

/* One ct_plan_frame. */
typedef struct ct_painter_ {
    ct_scene *scene;
    ct_view view;
    double section[2];    /* the one that the camera is in, which may lie beside the terrain */
    ct_uniforms uniforms; /* those that all draws share */
    ct_status status;
} ct_painter_;

/* A side of the view is where x or y is w or -w. Only one that passes through the camera culls, so under a parallel
 * projection none does. */
static inline void ct_set_planes_(ct_view *view, const float *matrix) {
    for (int plane = 0; plane < 5; plane++) {
        int row = plane / 2;
        double sign = plane == 4 ? 0 : plane % 2 ? -1 : 1, sums[4];
        for (int k = 0; k < 4; k++) sums[k] = (double)matrix[4 * k + 3] + sign * (double)matrix[4 * k + row];
        if (sums[3] == 0) memcpy(view->planes[plane], sums, sizeof view->planes[plane]);
    }
}

static inline void ct_set_frame_uniforms_(ct_painter_ *painter, const ct_camera *camera, const ct_lod_plan_ *plan) {
    const ct_package *package = &painter->scene->package;
    const ct_terrain *terrain = &package->terrain;
    const ct_light *light = &painter->scene->light;
    ct_uniforms *uniforms = &painter->uniforms;
    memcpy(uniforms->view_projection, camera->view_projection, sizeof camera->view_projection);
    for (int axis = 0; axis < 2; axis++) {
        double size = terrain->section_quads * terrain->cell_size[axis], last = package->ground_sections_[axis] - 1;
        double metres = painter->view.position[2 * axis] - terrain->origin[axis];
        double ground = last + 1;
        if (terrain->ground_size[axis]) ground = (terrain->ground_size[axis] - 1.0) / terrain->section_quads;
        painter->section[axis] = ct_round_down_(metres / size);
        uniforms->camera[2 * axis] = (float)(metres - painter->section[axis] * size);
        uniforms->section_size[axis] = (float)size;
        uniforms->extent[axis] = (float)(last - painter->section[axis]);
        uniforms->extent[2 + axis] = (float)(ground - last);
    }
    uniforms->camera[1] = (float)painter->view.altitude;
    uniforms->height_metres[0] = (float)terrain->height_scale;
    uniforms->height_metres[1] = (float)(terrain->height_offset - camera->position.y);
    uniforms->height_span[0] = package->lowest_;
    uniforms->height_span[1] = package->highest_;
    for (int lod = 0; lod < CT_MAX_LODS; lod++) {
        uniforms->morph[lod][0] = (float)plan->morph_start[lod];
        uniforms->morph[lod][1] = (float)plan->morph_end[lod];
    }
    uniforms->far_distance = terrain->far_distance;
    uniforms->color_tint[0] = terrain->color_tint;
    memcpy(uniforms->sun_direction, light->sun_direction, sizeof light->sun_direction);
    memcpy(uniforms->sun_color, light->sun_color, sizeof light->sun_color);
    memcpy(uniforms->sky_color, light->sky_color, sizeof light->sky_color);
    memcpy(uniforms->haze_color, light->haze_color, sizeof light->haze_color);
    uniforms->haze_density = light->haze_density;
}

static inline uint64_t ct_mix_(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15u;
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 32;
}

/* A hash of where a call's indices come from. Units that draw the same ranges of shared indices share a list. */
static inline uint64_t ct_list_key_(const ct_call_ *call, const ct_holding_ *indices) {
    uint64_t key = ct_mix_(1, indices->key);
    for (const ct_range_ *range = call->ranges; range < call->ranges + call->range_count; range++) {
        key = ct_mix_(ct_mix_(key, (uint64_t)range->first_index << 32 | range->index_count), range->lod);
        if (range->skirt_lod) key = ct_mix_(key, (uint64_t)range->section << 8 | range->skirt_lod * 4u | range->side);
    }
    return key;
}

/* Joins a call's ranges, and has the engine create that list. */
static inline ct_status ct_make_list_(ct_scene *scene, const ct_call_ *call, const ct_holding_ *indices, uint64_t key) {
    const ct_holding_ holding = {key, 0, NULL, CT_INDEX_BUFFER, 0, 0, 0, call->index_count, 0};
    size_t width = scene->package.terrain.index_bytes;
    ct_resource lods, list;
    CT_TRY_(ct_describe_(scene, indices->first_record, indices->level, &lods));
    uint8_t *joined = (uint8_t *)ct_allocate_(&scene->options_, call->index_count * width);
    CT_REQUIRE_(joined, CT_ERROR_MEMORY);
    memset(&list, 0, sizeof list);
    for (const ct_range_ *range = call->ranges; range < call->ranges + call->range_count; range++) {
        const uint8_t *lod = indices->data + lods.levels[range->lod - indices->level].offset;
        size_t bytes = range->index_count * width;
        if (range->skirt_lod) ct_skirt_indices_(&scene->package, &call->unit, range, joined + list.bytes, bytes);
        else memcpy(joined + list.bytes, lod + range->first_index * width, bytes);
        list.bytes += bytes;
    }
    list.type = CT_INDEX_BUFFER;
    list.kind = CT_INDICES;
    list.unit = lods.unit;
    list.data = joined;
    ct_status status = ct_create_(scene, &scene->lists_, holding, &list);
    ct_release_(&scene->options_, joined);
    return status;
}

static inline ct_status ct_set_buffers_(ct_scene *scene, const ct_call_ *call, ct_draw_call *draw) {
    ct_record record;
    ct_find_indices(&scene->package, call->unit.number, call->finest_lod, &record);
    const ct_holding_ *indices = ct_held_(scene, CT_INDICES, record.component, record.index);
    const ct_holding_ *vertices[3] = {ct_held_(scene, CT_GRID, CT_WHOLE, call->unit.ring),
                                      ct_held_(scene, CT_GRID_LODS, CT_WHOLE, call->unit.ring),
                                      ct_held_(scene, CT_VERTICES, call->unit.number, 0)};
    CT_REQUIRE_(indices && indices->level <= call->finest_lod, CT_ERROR_MALFORMED);
    for (int k = 0; k < 3; k++) draw->vertex_buffers[k] = vertices[k] ? vertices[k]->handle : 0;
    uint64_t key = ct_list_key_(call, indices);
    if (!ct_find_holding_(&scene->lists_, key)) CT_TRY_(ct_make_list_(scene, call, indices, key));
    ct_holding_ *list = ct_find_holding_(&scene->lists_, key);
    list->last_frame = scene->frame_number_;
    draw->index_buffer = list->handle;
    draw->index_count = list->index_count;
    draw->index_bytes = scene->package.terrain.index_bytes;
    return CT_OK;
}

static inline ct_status ct_add_draw_(const ct_painter_ *painter, const ct_call_ *call) {
    ct_scene *scene = painter->scene;
    ct_draw_call *draw = (ct_draw_call *)ct_append_(scene, &scene->draws_, sizeof *draw);
    CT_REQUIRE_(draw, CT_ERROR_MEMORY);
    draw->variant = call->unit.ring ? scene->group_variant_ : call->is_far ? scene->far_variant_ : scene->near_variant_;
    draw->unit = call->unit.number;
    draw->finest_lod = call->finest_lod;
    draw->coarsest_lod = call->coarsest_lod;
    draw->uniforms = painter->uniforms;
    draw->uniforms.sections = (float)scene->package.rings[call->unit.ring].sections;
    for (int axis = 0; axis < 2; axis++)
        draw->uniforms.first_section[axis] = (float)(call->unit.first[axis] - painter->section[axis]);
    ct_binder_ binder = {scene, call, &scene->variants[draw->variant], painter->view.position, draw, CT_OK};
    ct_bind_material_(&binder);
    CT_TRY_(binder.status);
    return ct_set_buffers_(scene, call, draw);
}

static inline void ct_paint_call_(void *user, const ct_call_ *call) {
    ct_painter_ *painter = (ct_painter_ *)user;
    if (painter->status == CT_OK) painter->status = ct_add_draw_(painter, call);
}

static inline uint32_t ct_painter_ready_(void *user, uint32_t unit) {
    const ct_painter_ *painter = (const ct_painter_ *)user;
    return ct_ready_lod_(&painter->scene->package, &painter->view, painter->scene->held_, unit);
}

/* Gives the draw calls for a camera, to be drawn in their order. They use what is loaded, and open no crack where a
 * chunk is late. It reads no file, but may have you create and destroy index buffers, and textures of one texel. */
static inline ct_status ct_plan_frame(ct_scene *scene, const ct_camera *camera, ct_frame *frame) {
    const ct_package *package = &scene->package;
    ct_painter_ painter;
    memset(&painter, 0, sizeof painter);
    memset(frame, 0, sizeof *frame);
    painter.scene = scene;
    painter.view = ct_view_from_(scene, camera->position);
    ct_set_planes_(&painter.view, camera->view_projection);
    ct_lod_plan_ plan = ct_plan_lods_(package, &painter.view, ct_painter_ready_, &painter, scene->missing_);
    ct_set_frame_uniforms_(&painter, camera, &plan);
    scene->draws_.count = 0;
    scene->frame_number_++;
    CT_TRY_(ct_list_calls_(package, &plan, scene->ranges_, package->most_ranges_, ct_paint_call_, &painter));
    for (size_t k = scene->lists_.count; k-- > 0;) {
        ct_holding_ *list = ct_holding_at_(&scene->lists_, k);
        if (scene->frame_number_ - list->last_frame > CT_IDLE_FRAMES_) ct_drop_(scene, &scene->lists_, list);
    }
    CT_TRY_(painter.status);
    frame->draws = (const ct_draw_call *)scene->draws_.items;
    frame->count = scene->draws_.count;
    return CT_OK;
}
