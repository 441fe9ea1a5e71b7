/* maps PACKAGE NAME: for each "x z mip" on standard input, the map's value there, and the demand of the map's first
 * chunk for a camera on the ground. */
#include "probing.h"

int main(int count, char **words) {
    uint32_t map, mip;
    double x, z, value;
    ct_record record, first;
    if (count != 3) return 2;
    open_for_probing(words[1], NULL);
    check(ct_find_map(&package, words[2], &map));
    check(ct_find(&package, CT_MAP, 0, map, 0, &first));
    uint8_t *chunk = unaligned(package.largest_bytes);
    while (scanf("%lf %lf %u", &x, &z, &mip) == 3) {
        ct_view view = {{x, 0, z}, 0, {{0}}};
        check(ct_find(&package, CT_MAP, ct_component_at(&package, x, z), map, mip, &record));
        check(ct_read(&package, &worker, &record, chunk, package.largest_bytes));
        check(ct_map_value(&package, &record, chunk, mip, x, z, &value));
        printf("%.17g %.17g\n", value, ct_demand_(&package, &view, &first));
    }
    return 0;
}
