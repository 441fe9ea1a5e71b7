/* Prints a frame's draw calls and demands, for test_frames.py to compare with Python. It is C and C++.
 *
 *     frames PACKAGE DEVICE
 *
 * Each question on stdin is a ct_view, a byte that says whether any unit is late, a byte for each unit with the LOD at
 * which it is ready, a byte for each record that says whether it is held, and one for each part that says whether it is
 * missing. Each answer is a line of JSON.
 */
#include "probing.h"

static uint8_t *ready_lods;
static unsigned asked;

static uint32_t ready(void *user, uint32_t unit) {
    (void)user;
    asked++;
    return ready_lods[unit];
}

static void print_skirt(const ct_call_ *call, const ct_range_ *skirt) {
    uint8_t indices[4 * 3 * (255 + 127)];
    size_t width = package.terrain.index_bytes;
    check(ct_skirt_indices_(&package, &call->unit, skirt, indices, width * skirt->index_count));
    printf("{\"section\":%u,\"lods\":[%u,%u],\"indices\":[", skirt->section, skirt->lod, skirt->skirt_lod);
    for (const uint8_t *at = indices; at < indices + width * skirt->index_count; at += width)
        printf("%u,", width == 2 ? ct_u16_(at) : ct_u32_(at));
    printf("null]},");
}

/* Every list ends with a null, so that every item can end with a comma. */
static void print_call(void *user, const ct_call_ *call) {
    (void)user;
    printf("{\"unit\":%u,\"ring\":%u,\"far\":%d,\"place\":%u,\"index_count\":%u,\"lods\":[%u,%u],"
           "\"color_page\":%u,\"alpha_page\":%u,\"ranges\":[",
           call->unit.number, call->unit.ring, call->is_far, call->pass, call->index_count, call->finest_lod,
           call->coarsest_lod, call->color_page, call->alpha_page);
    const ct_range_ *range = call->ranges, *end = range + call->range_count;
    for (; range < end && !range->skirt_lod; range++)
        printf("[%u,%u,%u],", range->lod, range->first_index, range->index_count);
    printf("null],\"skirts\":[");
    for (; range < end; range++) print_skirt(call, range);
    printf("null],\"coats\":[");
    for (uint32_t k = 0; k < call->tile_count; k++) {
        const ct_coats_ *tile = &call->tiles[k];
        for (uint32_t coat = 0; coat < tile->count; coat++)
            printf("[%u,%u,%u,%u],", tile->x, tile->z, tile->layers[coat], tile->splats[coat]);
    }
    printf("null]},");
}

static void print_listed(void *user, uint32_t number, const ct_record *record, double demand) {
    (void)user;
    printf("[%u,%.17g,%u],", number, demand, record->stored_bytes);
}

static void print_answer(const ct_view *view, int late, const uint8_t *held, ct_range_ *ranges) {
    asked = 0;
    ct_lod_plan_ frame = ct_plan_lods_(&package, view, late ? ready : NULL, NULL, held + package.record_count);
    printf("{\"calls\":[");
    check(ct_list_calls_(&package, &frame, ranges, package.most_ranges_, print_call, NULL));
    printf("null],\"asked\":%u,\"morphs\":[", asked);
    for (uint32_t lod = 0; lod < package.terrain.lod_count; lod++)
        printf("[%.17g,%.17g],", frame.morph_start[lod], frame.morph_end[lod]);
    printf("null],\"demands\":[");
    for (uint32_t number = 0; number < package.record_count; number++) {
        ct_record record = ct_get_record(&package, number);
        double demand = ct_demand_(&package, view, &record);
        if (demand < CT_ENDLESS_) printf("%.17g,", demand);
        else printf("Infinity,");
    }
    printf("null],\"fetched\":[");
    ct_list_chunks_(&package, view, CT_FETCHED_, print_listed, NULL);
    printf("null],\"ready\":[");
    for (uint32_t unit = 0; unit < package.unit_count; unit++) printf("%u,", ct_ready_lod_(&package, view, held, unit));
    printf("null],\"limits\":[%.17g,%.17g,%.17g]}\n", CT_NEEDED_, CT_FETCHED_, CT_KEPT_);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    open_for_probing(argv[1], argv[2]);
    size_t bytes = (size_t)1 + package.unit_count + package.record_count + package.part_count;
    uint8_t *question = unaligned(bytes);
    ct_range_ *ranges = (ct_range_ *)calloc(package.most_ranges_, sizeof *ranges);
    ready_lods = question + 1;
    for (ct_view view; fread(&view, sizeof view, 1, stdin) && fread(question, bytes, 1, stdin);)
        print_answer(&view, question[0], ready_lods + package.unit_count, ranges);
    return 0;
}
