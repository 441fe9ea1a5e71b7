/* maps_in_parts PACKAGE NAME: for each "x z" on standard input, the map's value at a body there, or "nan" if the scene
 * says that it is absent. The camera is far away. */
#include "mock_engine.h"

int main(int count, char **words) {
    ct_options options;
    ct_scene *scene;
    ct_changes plan;
    ct_point camera = {-1e6, 0, 0}, body = {0, 0, 0};
    memset(&options, 0, sizeof options);
    options.create = mock_create;
    options.destroy = mock_destroy;
    if (count != 3 || ct_open_file(&scene, words[1], &options) != CT_OK) return 2;
    while (scanf("%lf %lf", &body.x, &body.z) == 2) {
        double value;
        do {
            assert(ct_plan_streaming(scene, camera, &body, 1, &plan) == CT_OK);
            for (size_t k = 0; k < plan.count; k++) assert(ct_apply_change(scene, &plan.changes[k]) == CT_OK);
        } while (plan.count);
        ct_status status = ct_map_at(scene, words[2], body.x, body.z, &value);
        assert(status == CT_OK || (status == CT_ERROR_ABSENT && value == 0));
        if (status == CT_OK) printf("%.17g\n", value);
        else puts("nan");
    }
    ct_close(scene);
    return 0;
}
