/* Uses every part of the loader on damaged copies of a package. Built with ASan and UBSan.
 *
 *     damage whole PACKAGE           as it is
 *     damage cut PACKAGE             truncated at every length
 *     damage flip PACKAGE COUNT      one bit changed
 *     damage forge PACKAGE COUNT     a few fields changed, and every checksum made right again
 *     damage forge PACKAGE COUNT DIR   the same, and each one that is refused is written into DIR
 *
 * It prints how often each ct_status came out. Every buffer is exactly as long as the loader asked, and starts at
 * an odd address, so that the sanitizers see a stray byte. Of a package in parts, it takes the root alone.
 */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "mock_engine.h"

static ZSTD_DCtx *zstd;
static ct_package intact;
static uint8_t *original, *file;
static size_t file_bytes, readable_bytes;
static volatile double sink;

static uint32_t draw(size_t below) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((state >> 33) % below);
}

static uint8_t *take(size_t bytes) {
    assert(bytes < 1 << 24);
    return (uint8_t *)malloc(bytes + 1) + 1;
}

static void give(void *memory) { free((uint8_t *)memory - 1); }

static int read_checked(void *user, uint64_t offset, void *out, size_t bytes) {
    const ct_source *source = (const ct_source *)user;
    assert(offset <= source->file_bytes && bytes <= source->file_bytes - offset);
    return offset + bytes <= readable_bytes && ct_read_memory(file, offset, out, bytes);
}

/* A part that is all zeros. */
static int read_blank(void *user, uint64_t offset, void *out, size_t bytes) {
    const ct_source *source = (const ct_source *)user;
    assert(offset <= source->file_bytes && bytes <= source->file_bytes - offset);
    memset(out, 0, bytes);
    return 1;
}

/* Whatever the root says, nothing outside a part's file is read. */
static void use_part(const ct_package *package, const ct_worker *worker, const ct_record *record, uint8_t *out) {
    uint32_t number = ct_part_of(package, record), nearby[2];
    ct_source source = {read_blank, &source, ct_get_part(package, number).file_bytes};
    char path[64];
    assert(number < package->part_count && ct_check_part_(package, number, &source) != CT_OK);
    sink = ct_read_part_(package, worker, record, &source, out, record->decoded_bytes);
    if (ct_part_path(package, number, "a.terrain", path, sizeof path) == CT_OK) assert(strlen(path) == 47);
    sink = ct_parts_at(package, draw(99), draw(99), draw(2) ? (double)draw(99) : (double)NAN, nearby, 2);
}

static double anywhere(const ct_package *package, int axis) {
    const double odd[] = {NAN, INFINITY, -INFINITY, 1e300, -1e300};
    return draw(8) ? ct_section_edge(package, axis, draw(package->section_counts[axis] + 2)) - draw(3) : odd[draw(5)];
}

static ct_status use_chunk(const ct_package *package, const ct_worker *worker, const ct_record *record) {
    uint8_t *out = take(record->decoded_bytes);
    ct_status status = ct_read(package, worker, record, out, record->decoded_bytes);
    if (record->decoded_bytes)
        assert(ct_read(package, worker, record, out, record->decoded_bytes - 1) == CT_ERROR_MEMORY);
    for (uint32_t step = 0; status == CT_OK && step < record->lod_count; step++) {
        uint32_t number = record->first_lod + step;
        double x = anywhere(package, 0), z = anywhere(package, 1), answer = 0;
        ct_level level;
        assert(ct_get_level(package, record, number, &level) == CT_OK);
        assert((uint64_t)level.offset + level.bytes <= record->decoded_bytes);
        ct_ground_height(package, record, out, number, x, z, &answer);
        ct_sun_visibility(package, record, out, x, 0, z, &answer);
        sink = answer;
    }
    if (status == CT_ERROR_MISSING) use_part(package, worker, record, out);
    give(out);
    return status == CT_ERROR_MISSING ? CT_OK : status;
}

/* What a game holds, and claims to, for one frame. */
typedef struct game {
    const ct_package *package;
    ct_view view;
    uint8_t *held, *missing;
    int is_honest;
} game;

static void hold_most(void *user, uint32_t number, const ct_record *record, double demand) {
    game *my = (game *)user;
    assert(!my->held[number] && demand == ct_demand_(my->package, &my->view, record));
    my->held[number] = draw(16) != 0;
}

static uint32_t ready(void *user, uint32_t unit) {
    const game *my = (const game *)user;
    assert(unit < my->package->unit_count);
    return my->is_honest ? ct_ready_lod_(my->package, &my->view, my->held, unit) : draw(8) ? draw(5) : draw(1000);
}

static void use_skirt(const ct_package *package, const ct_call_ *call, const ct_range_ *skirt) {
    size_t width = package->terrain.index_bytes, bytes = width * skirt->index_count;
    uint8_t *indices = take(bytes);
    ct_record heights;
    assert(call->range_count > 1);
    assert(ct_skirt_indices_(package, &call->unit, skirt, indices, bytes - 1) == CT_ERROR_MEMORY);
    assert(ct_skirt_indices_(package, &call->unit, skirt, indices, bytes) == CT_OK);
    assert(ct_find_heights(package, call->unit.number, skirt->skirt_lod, &heights) == CT_OK);
    for (const uint8_t *at = indices; at < indices + bytes; at += width)
        assert((width == 2 ? ct_u16_(at) : ct_u32_(at)) < ct_vertices_from_(package, call->unit.ring, skirt->lod));
    give(indices);
}

static void use_call(void *user, const ct_call_ *call) {
    const ct_package *package = ((const game *)user)->package;
    uint32_t unit = call->unit.number, material = package->terrain.material;
    ct_record record;
    assert(call->range_count && call->tile_count <= CT_BLOCK_TILES_ * CT_BLOCK_TILES_);
    for (const ct_range_ *range = call->ranges; range < call->ranges + call->range_count; range++) {
        assert(ct_find_heights(package, unit, range->lod, &record) == CT_OK);
        assert(ct_find(package, CT_GRID, CT_WHOLE, call->unit.ring, range->lod, &record) == CT_OK);
        assert(ct_find_indices(package, unit, range->lod, &record) == CT_OK);
        if (range->skirt_lod) use_skirt(package, call, range);
        else assert((uint64_t)range->first_index + range->index_count <= 6u * record.height);
    }
    if (!call->is_far && (material == CT_MATERIAL_WEIGHTS || material == CT_MATERIAL_MONOCHROME))
        assert(unit < package->component_count && call->pass < 4);
    for (const ct_coats_ *tile = call->tiles; call->tile_count && tile < call->tiles + call->tile_count; tile++) {
        assert(tile->count && tile->count <= CT_PASS_COATS_);
        for (uint32_t k = 0; k < tile->count; k++) {
            assert(tile->layers[k] < ct_count(package, CT_LAYERS));
            assert(tile->splats[k] == CT_BASE_ || tile->splats[k] < ct_count(package, CT_SPLATS));
        }
    }
}

/* Streams and draws a frame. It must be safe, too, with a package that was refused. */
static void use_frame(const ct_package *package) {
    const double odd[] = {NAN, INFINITY, -1e300};
    game my = {package, {{anywhere(package, 0), 10, anywhere(package, 1)}, 0, {{draw(2), 0, draw(2)}}},
               take(package->record_count), take(package->part_count), draw(2) != 0};
    ct_range_ *ranges = (ct_range_ *)malloc(package->most_ranges_ * sizeof *ranges);
    my.view.altitude = draw(16) ? draw(100) : odd[draw(3)];
    memset(my.held, 0, package->record_count);
    ct_list_chunks_(package, &my.view, CT_KEPT_, hold_most, &my);
    for (uint32_t part = 0; part < package->part_count; part++) my.missing[part] = draw(2) != 0;
    ct_record ground;
    uint32_t lod;
    sink = ct_find_ground_(package, my.missing, my.view.position[0], my.view.position[2], &ground, &lod);
    ct_lod_plan_ frame = ct_plan_lods_(package, &my.view, draw(3) ? ready : NULL, &my, my.missing);
    if (ct_list_calls_(package, &frame, ranges, package->most_ranges_, use_call, &my) == CT_OK)
        assert(ct_list_calls_(package, &frame, ranges, package->most_ranges_ - 1, use_call, &my) == CT_ERROR_MEMORY);
    sink = ct_ready_lod_(package, &my.view, my.held, draw(package->unit_count + 2));
    free(ranges);
    give(my.held);
    give(my.missing);
}

/* What an engine would index with, unchecked, must be in range. */
static void use_tables(const ct_package *package) {
    ct_view view = {{anywhere(package, 0), 10, anywhere(package, 1)}, draw(200), {{1, 0, 1}}};
    uint32_t layers = ct_count(package, CT_LAYERS);
    sink = ct_rough_height(package, view.position[0], view.position[2]);
    for (uint32_t number = 0; number < package->component_count; number++) {
        ct_draw draws[CT_MAX_SECTIONS];
        ct_heightfield field;
        ct_record record;
        ct_plan_component(package, &view, number, draws);
        for (uint32_t k = 0; k < package->terrain.sections * package->terrain.sections; k++) {
            assert(ct_find_indices(package, number, draws[k].lod, &record) == CT_OK);
            assert((uint64_t)draws[k].first_index + draws[k].index_count <= 6u * record.height);
        }
        assert(ct_find_heights(package, number, ct_component_lod(package, &view, number), &record) == CT_OK);
        if (ct_get_heightfield(package, number, &field) == CT_OK) {
            assert(ct_find(package, CT_COLLISION, number, 0, 0, &record) == CT_OK);
            assert(record.decoded_bytes == 4 * field.rows * field.columns);
        }
        ct_component component = ct_get_component(package, number);
        for (int slot = 0; slot < 16; slot++)
            assert(component.slots[slot] == CT_NONE || component.slots[slot] < layers);
        sink = ct_component_is_far(package, &view, number);
    }
    for (uint32_t k = 0; k < ct_count(package, CT_TILES); k++) {
        ct_tile tile = ct_get_tile(package, k % package->section_counts[0], k / package->section_counts[0]);
        assert(tile.base_layer < layers);
        assert((uint64_t)tile.first_splat + tile.splat_count <= ct_count(package, CT_SPLATS));
    }
    for (uint32_t k = 0; k < 8; k++) {
        assert(strlen(ct_get_layer(package, k).name) < 64 && strlen(ct_get_device(package, k).name) < 64);
        assert(strlen(ct_get_physical_material(package, k)) < 64);
        sink = ct_get_splat(package, k).cell + ct_get_atlas(package, k).cells_used;
    }
}

static ct_status use_package(ct_package *package) {
    ct_worker worker = {zstd, take(package->scratch_bytes), package->scratch_bytes};
    uint8_t *tables = take(package->tables_bytes);
    ct_status status = ct_load_tables(package, &worker, NULL, tables, package->tables_bytes);
    if (status == CT_OK && ct_count(package, CT_DEVICES) > 1) {
        char name[64];
        use_frame(package);
        strcpy(name, ct_get_device(package, 1).name);
        status = ct_load_tables(package, &worker, name, tables, package->tables_bytes);
    }
    if (status == CT_OK) use_tables(package);
    use_frame(package);
    /* Chunks must be safe to read even where the tables were refused. */
    for (uint32_t number = 0; number < package->record_count; number++) {
        ct_record record = ct_get_record(package, number);
        ct_status read = ct_is_known(record.kind) ? use_chunk(package, &worker, &record) : CT_OK;
        if (status == CT_OK) status = read;
    }
    give(tables);
    give(worker.scratch);
    return status;
}

/* Streams all that a camera wants, and draws it. */
static void use_scene(const ct_source *source) {
    ct_options options = {NULL, CT_OPENGL, 0, 0, 0, 1, NULL, mock_create, mock_destroy, NULL, NULL, NULL};
    ct_scene *scene;
    ct_changes plan;
    ct_frame frame;
    double answer;
    if (ct_open_source(&scene, source, &options) != CT_OK) return;
    const ct_camera camera = {{anywhere(&scene->package, 0), draw(300), anywhere(&scene->package, 1)}, {0}};
    const ct_point body = {anywhere(&scene->package, 0), 0, anywhere(&scene->package, 1)};
    assert(ct_plan_streaming(scene, camera.position, &body, 1, &plan) == CT_OK);
    for (size_t k = 0; k < plan.count; k++)
        if (draw(40)) sink = ct_apply_change(scene, &plan.changes[k]);
    sink = ct_plan_frame(scene, &camera, &frame);
    for (size_t k = 0; k < frame.count; k++) mock_draw(&frame.draws[k]);
    sink = ct_sunlight_at(scene, body, &answer) + ct_height_at(scene, body.x, body.z);
    ct_close(scene);
}

static void attempt(size_t stated_bytes, size_t present_bytes, unsigned *counts) {
    static ct_package package;
    ct_source source = {read_checked, &source, stated_bytes};
    size_t bytes;
    readable_bytes = present_bytes;
    ct_status status = ct_directory_bytes(&source, &bytes);
    if (status == CT_OK) {
        uint8_t *directory = take(bytes);
        status = ct_open_root_(&package, &source, zstd, NULL, NULL, directory, bytes);
        if (status == CT_OK) status = use_package(&package);
        else use_tables(&package), use_frame(&package);
        give(directory);
    }
    if (status == CT_OK) use_scene(&source);
    counts[status]++;
}

static void put(uint8_t *at, uint64_t value, size_t bytes) {
    for (size_t k = 0; k < bytes; k++) at[k] = (uint8_t)(value >> 8 * k);
}

static void seal_header(void) { put(file + 36, ct_crc_(&intact, file, 36), 4); }

static void seal(void) {
    uint64_t table = 40 + (uint64_t)ct_u32_(file + 24), end = table + (uint64_t)40 * ct_u32_(file + 12);
    if (end <= file_bytes) {
        for (uint8_t *at = file + table; at < file + end; at += 40) {
            uint64_t offset = ct_u64_(at + 24), bytes = ct_u32_(at + 32);
            if (offset <= file_bytes && bytes <= file_bytes - offset)
                put(at + 20, ct_crc_(&intact, file + offset, (size_t)bytes), 4);
        }
        put(file + 28, ct_crc_(&intact, file + 40, (size_t)table - 40), 4);
        put(file + 32, ct_crc_(&intact, file + table, (size_t)(end - table)), 4);
    }
    seal_header();
}

/* Aims at the header, a record, a table or any chunk, with a value near the old one or at an edge. */
static void forge(void) {
    const uint32_t edges[] = {0, 1, 2, 8, 127, 128, 255, 0x7FFF, 0xFFFF, 0x7F800000, 0x7FFFFFFF, 0xFFFFFFFF};
    uint32_t target = draw(10), number = draw(target < 4 || target > 7 ? intact.record_count : 16);
    ct_record record = ct_get_record(&intact, number);
    size_t bytes = (size_t)1 << draw(3), at = (size_t)record.offset + draw(record.stored_bytes + 1);
    if (target < 4) at = target ? 40 + intact.manifest_bytes + 40 * number + draw(40) : 8 + draw(20);
    at -= (at - (target < 4 ? 0 : (size_t)record.offset)) % bytes;
    if (at + 4 > file_bytes) return;
    uint32_t near = ct_u32_(file + at) + draw(5) - 2;
    put(file + at, draw(2) ? near : draw(2) ? edges[draw(12)] : draw(0x7FFFFFFF), bytes);
}

static void save(const char *folder, int number) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.terrain", folder, number);
    FILE *stream = fopen(path, "wb");
    assert(stream && fwrite(file, 1, file_bytes, stream) == file_bytes && !fclose(stream));
}

int main(int argc, char **argv) {
    unsigned counts[CT_ERROR_ENGINE + 1] = {0};
    FILE *stream = argc >= 3 ? fopen(argv[2], "rb") : NULL;
    if (!stream || fseek(stream, 0, SEEK_END)) return 2;
    file_bytes = (size_t)ftell(stream);
    original = take(file_bytes);
    file = take(file_bytes);
    rewind(stream);
    if (fread(original, 1, file_bytes, stream) != file_bytes) return 2;
    fclose(stream);
    memcpy(file, original, file_bytes);
    zstd = ZSTD_createDCtx();

    ct_source source = {ct_read_memory, original, file_bytes};
    uint8_t *directory = take(file_bytes);
    if (!strcmp(argv[1], "whole")) attempt(file_bytes, file_bytes, counts);
    else assert(ct_open_root_(&intact, &source, zstd, NULL, NULL, directory, file_bytes) == CT_OK);

    for (size_t length = 0; !strcmp(argv[1], "cut") && length < file_bytes; length++) {
        attempt(length, length, counts);
        if (length % 61 == 0) attempt(file_bytes, length, counts); /* it shrinks while it is open */
        put(file + 16, length, 8);
        seal_header();
        attempt(length, length, counts);
        memcpy(file, original, 40);
    }
    for (int left = argc > 3 ? atoi(argv[3]) : 0; left > 0; left--) {
        if (!strcmp(argv[1], "flip")) {
            file[draw(file_bytes)] ^= (uint8_t)(1 << draw(8));
        } else {
            for (uint32_t edits = 1 + draw(2); edits; edits--) forge();
            seal();
        }
        unsigned accepted = counts[CT_OK];
        attempt(file_bytes, file_bytes, counts);
        if (argc > 4 && counts[CT_OK] == accepted) save(argv[4], left);
        memcpy(file, original, file_bytes);
    }
    for (int status = 0; status <= CT_ERROR_ENGINE; status++) printf("%u\n", counts[status]);
    give(directory);
    give(file);
    give(original);
    ZSTD_freeDCtx(zstd);
    return 0;
}
