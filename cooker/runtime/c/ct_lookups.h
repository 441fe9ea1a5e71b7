/* ---- Look-ups. They answer around the camera and the bodies that ct_plan_streaming was given. ------------- */

/* The ground's height at x and z, clamped to the ground, with holes ignored. Where its heights are not loaded, this is
 * ct_rough_height. */
static inline double ct_height_at(const ct_scene *scene, double x, double z) {
    ct_record record;
    uint32_t lod;
    double y;
    if (ct_find_ground_(&scene->package, scene->missing_, x, z, &record, &lod) == CT_OK) {
        const ct_holding_ *ground = ct_held_(scene, CT_GROUND, record.component, lod);
        if (ground && ct_ground_height(&scene->package, &record, ground->data, lod, x, z, &y) == CT_OK) return y;
    }
    return ct_rough_height(&scene->package, x, z);
}

/* How much of the baked sun reaches a point, on the ground or in the air: from 0 to 1. Where there is no shade, or it
 * is not loaded, that is 1, with CT_ERROR_ABSENT. */
static inline ct_status ct_sunlight_at(const ct_scene *scene, ct_point at, double *visibility) {
    const ct_holding_ *shade = ct_held_(scene, CT_SHADE, ct_component_at(&scene->package, at.x, at.z), 0);
    *visibility = 1;
    CT_REQUIRE_(shade, CT_ERROR_ABSENT);
    ct_record record = ct_get_record(&scene->package, shade->first_record);
    return ct_sun_visibility(&scene->package, &record, shade->data, at.x, at.y, at.z, visibility);
}

/* The value of one of the game's maps, from 0 to 1. It is loaded as far out as the map's `distance`. Where it is not
 * loaded, or there is no such map, the value is 0, with CT_ERROR_ABSENT. */
static inline ct_status ct_map_at(const ct_scene *scene, const char *name, double x, double z, double *value) {
    uint32_t number;
    *value = 0;
    CT_TRY_(ct_find_map(&scene->package, name, &number));
    const ct_holding_ *map = ct_held_(scene, CT_MAP, ct_component_at(&scene->package, x, z), number);
    CT_REQUIRE_(map, CT_ERROR_ABSENT);
    ct_record record = ct_get_record(&scene->package, map->first_record);
    return ct_map_value(&scene->package, &record, map->data, map->level, x, z, value);
}

/* A view from a point that culls nothing. */
static inline ct_view ct_view_from_(const ct_scene *scene, ct_point at) {
    ct_view view = {{at.x, at.y, at.z}, at.y - ct_height_at(scene, at.x, at.z), {{0}}};
    return view;
}
