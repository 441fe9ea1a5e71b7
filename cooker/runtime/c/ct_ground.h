/* ---- The ground ------------------------------------------------------------------------------------------- */

/* Splits a position into one of `count` cells and the fraction across it. Outside, and NaN, go to an end. */
static inline uint32_t ct_split_(double position, uint32_t count, double *fraction) {
    if (!(position > 0) || !count) position = 0;
    if (position > count) position = count;
    uint32_t cell = (uint32_t)position;
    if (cell >= count) cell = count ? count - 1 : 0;
    *fraction = position - cell;
    return cell;
}

/* The component under a place, the section in it, the fraction across that, and its cells that are not padding. */
typedef struct ct_place_ {
    uint32_t component, section[2], ground_cells[2];
    double fraction[2];
} ct_place_;

static inline ct_place_ ct_locate_(const ct_package *package, double x, double z) {
    const ct_terrain *terrain = &package->terrain;
    ct_place_ place = {0, {0, 0}, {0, 0}, {0, 0}};
    for (int axis = 0; axis < 2 && package->component_count; axis++) {
        double cells = ((axis ? z : x) - terrain->origin[axis]) / terrain->cell_size[axis];
        uint32_t section = ct_split_(cells / terrain->section_quads, package->ground_sections_[axis],
                                     &place.fraction[axis]);
        uint32_t left = terrain->ground_size[axis] - 1 - section * terrain->section_quads;
        place.ground_cells[axis] = terrain->ground_size[axis] ? ct_min_(left, terrain->section_quads)
                                                              : terrain->section_quads;
        place.component += section / terrain->sections * (axis ? terrain->components[0] : 1);
        place.section[axis] = section % terrain->sections;
    }
    return place;
}

/* With `steps` across a section: the step that holds a place, and how far along it the place is. A step that
 * straddles the ground's edge ends there. */
static inline uint32_t ct_step_(const ct_package *package, const ct_place_ *place, int axis, uint32_t steps,
                                double *along) {
    uint32_t quads = ct_quads(package, 0), ground = place->ground_cells[axis] * steps; /* in steps times `quads` */
    uint32_t step = ct_split_(place->fraction[axis] * steps, (ground + quads - 1) / quads, along);
    uint32_t left = ground - step * quads;
    if (left && left < quads) *along = ct_lesser_(1, *along * quads / left);
    return step;
}

/* The component under a world x and z, or the nearest one that has ground. */
static inline uint32_t ct_component_at(const ct_package *package, double x, double z) {
    return ct_locate_(package, x, z).component;
}

static inline ct_unit ct_unit_over_(const ct_package *package, const ct_place_ *place, uint32_t ring) {
    ct_unit component = ct_get_unit(package, place->component);
    return ct_unit_at_(package, ring, component.first[0], component.first[1]);
}

/* The chunk and the LOD from which the altitude at a world x and z counts, for ct_ground_height: the component's at the
 * device's first LOD, or where that is missing, the root's. `missing` is as for ct_is_missing_, or NULL. */
static inline ct_status ct_find_ground_(const ct_package *package, const uint8_t *missing, double x, double z,
                                       ct_record *record, uint32_t *lod) {
    ct_place_ place = ct_locate_(package, x, z);
    *lod = package->device.first_lod;
    CT_TRY_(ct_find_heights(package, place.component, *lod, record));
    if (!ct_is_missing_(package, missing, record)) return CT_OK;
    uint32_t unit = ct_unit_over_(package, &place, package->ring_count - 1).number;
    for (; *lod < package->terrain.lod_count; ++*lod)
        if (ct_find_heights(package, unit, *lod, record) == CT_OK && ct_in_root_(package, record)) return CT_OK;
    return CT_ERROR_MISSING;
}

/* `corners` is [z][x]. The quad is cut from [0][0] to [1][1]. */
static inline double ct_on_triangle_(double corners[2][2], double x, double z) {
    if (x >= z) return corners[0][0] + x * (corners[0][1] - corners[0][0]) + z * (corners[1][1] - corners[0][1]);
    return corners[0][0] + z * (corners[1][0] - corners[0][0]) + x * (corners[1][1] - corners[1][0]);
}

/* The height in metres of a LOD's unmorphed triangles, holes ignored, at x and z clamped to the ground.
 * `record` and `decoded` are the chunk that ct_find_ground_ gives, or that ct_find_heights gives for any unit there. */
static inline ct_status ct_ground_height(const ct_package *package, const ct_record *record, const void *decoded,
                                         uint32_t lod, double x, double z, double *y) {
    ct_place_ place = ct_locate_(package, x, z);
    uint32_t quads = ct_quads(package, lod), vertex[2];
    double along[2], corners[2][2];
    ct_level level;
    CT_REQUIRE_(record->kind == CT_HEIGHT_TEXTURE || record->kind == CT_VERTICES, CT_ERROR_ABSENT);
    CT_REQUIRE_(package->ring_count, CT_ERROR_ABSENT);
    ct_unit unit = ct_unit_over_(package, &place, ct_record_ring_(package, record));
    CT_REQUIRE_(record->component == unit.number, CT_ERROR_ABSENT);
    CT_TRY_(ct_get_level(package, record, lod, &level));
    for (int axis = 0; axis < 2; axis++) {
        uint32_t section = ct_first_section(package, place.component, axis) + place.section[axis] - unit.first[axis];
        vertex[axis] = section * (quads + 1) + ct_step_(package, &place, axis, quads, &along[axis]);
    }
    for (uint32_t k = 0; k < 4; k++) {
        size_t element = (size_t)(vertex[1] + k / 2) * level.width + vertex[0] + k % 2;
        const uint8_t *at = (const uint8_t *)decoded + level.offset + 4 * element;
        corners[k / 2][k % 2] = record->kind == CT_VERTICES ? ct_u16_(at) : at[0] << 8 | at[1];
    }
    *y = ct_metres(package, ct_on_triangle_(corners, along[0], along[1]));
    return CT_OK;
}

/* The same from the `corners` table alone, for ground whose heights have not streamed in. */
static inline double ct_rough_height(const ct_package *package, double x, double z) {
    ct_place_ place = ct_locate_(package, x, z);
    uint32_t column = ct_first_section(package, place.component, 0) + place.section[0];
    uint32_t row = ct_first_section(package, place.component, 1) + place.section[1];
    double along[2], corners[2][2];
    for (int axis = 0; axis < 2; axis++) ct_step_(package, &place, axis, 1, &along[axis]);
    for (uint32_t k = 0; k < 4; k++) corners[k / 2][k % 2] = ct_get_corner(package, column + k % 2, row + k / 2);
    return ct_metres(package, ct_on_triangle_(corners, along[0], along[1]));
}

/* 0 in the terrain's shadow to 1 in the sun. `record` and `decoded` are the CT_SHADE chunk of
 * ct_component_at(x, z). */
static inline ct_status ct_sun_visibility(const ct_package *package, const ct_record *record, const void *decoded,
                                          double x, double y, double z, double *visibility) {
    const ct_terrain *terrain = &package->terrain;
    ct_place_ place = ct_locate_(package, x, z);
    uint32_t probe[2];
    double along[2], shadow = 0;
    CT_REQUIRE_(record->kind == CT_SHADE && record->component == place.component, CT_ERROR_ABSENT);
    for (int axis = 0; axis < 2; axis++)
        probe[axis] = place.section[axis] * terrain->shade_cells +
                      ct_step_(package, &place, axis, terrain->shade_cells, &along[axis]);
    for (uint32_t k = 0; k < 4; k++) {
        size_t element = (size_t)(probe[1] + k / 2) * record->width + probe[0] + k % 2;
        double weight = (k % 2 ? along[0] : 1 - along[0]) * (k / 2 ? along[1] : 1 - along[1]);
        shadow += weight * (double)ct_f32_((const uint8_t *)decoded + 4 * element);
    }
    double lit = 0.5 + (y - shadow) / (2 * (double)terrain->shade_softness);
    *visibility = lit > 1 ? 1 : lit > 0 ? lit : 0;
    return CT_OK;
}

/* Through memory, since GCC 12 at -O2 drops the rounding from a vectorized cast to float and back. */
static inline float ct_as_float_(double value) {
    volatile float rounded = (float)value;
    return rounded;
}

/* What PhysX needs beside a component's CT_COLLISION chunk, for the chosen device. */
static inline ct_status ct_get_heightfield(const ct_package *package, uint32_t component, ct_heightfield *field) {
    const ct_terrain *terrain = &package->terrain;
    uint32_t quads = ct_quads(package, (uint32_t)terrain->collision_lod + package->device.collision_index);
    memset(field, 0, sizeof *field);
    CT_REQUIRE_(terrain->collision_lod != CT_NONE && component < package->component_count, CT_ERROR_ABSENT);
    field->rows = field->columns = terrain->sections * quads + 1;
    field->height_scale = ct_as_float_(terrain->height_scale);
    field->position[1] = ct_as_float_(ct_metres(package, 32768));
    /* Each field spans its borders as float holds them. Kilometres out, the exact spacing lets rays through. */
    for (int axis = 0; axis < 2; axis++) {
        uint32_t first = ct_first_section(package, component, axis);
        float start = ct_as_float_(ct_section_edge(package, axis, first));
        float end = ct_as_float_(ct_section_edge(package, axis, first + terrain->sections));
        field->position[2 * axis] = start;
        float scale = ct_as_float_(((double)end - (double)start) / (field->rows - 1));
        *(axis ? &field->column_scale : &field->row_scale) = scale;
    }
    return CT_OK;
}
