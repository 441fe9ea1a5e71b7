/* The least engine that runs the C blocks of docs/integrating.md, which test_programs.py puts in guide.c.
 * It asserts that nothing is drawn from a chunk that is not there.
 *
 *     guide_engine PACKAGE DEVICE CHUNKS_A_FRAME
 *
 * For each ct_view on stdin, whose altitude it works out, it streams and draws a frame. It prints the ground, the
 * sunlight (-1 where it is missing), the draw calls, the triangles, the lists joined, and the decoded bytes that it has.
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "cooker_terrain.h"

enum { ROOM = 1 << 14 };

static ct_record chunks[ROOM];
static struct { uint64_t signature; uint32_t index_count; } lists[ROOM];
static size_t chunk_count, list_count, calls, triangles;

static ct_record *chunk_with(uint32_t kind, uint32_t component, uint32_t index, uint32_t level) {
    for (ct_record *one = chunks; one < chunks + chunk_count; one++)
        if (one->kind == kind && one->component == component && one->index == index &&
            level - one->first_lod < one->lod_count)
            return one;
    return NULL;
}

static ct_record *own(const ct_record *record) {
    return chunk_with(record->kind, record->component, record->index, record->first_lod);
}

static void keep(const ct_record *record, const void *data, size_t bytes) {
    assert(data && bytes <= record->decoded_bytes && chunk_count < ROOM);
    if (!own(record)) chunks[chunk_count++] = *record;
}

static void *engine_allocate(size_t bytes) { return malloc(bytes); }
static void engine_create_index_buffer(const ct_record *record, const void *data, size_t bytes) {
    keep(record, data, bytes);
}
static void engine_keep_samples(const ct_record *record, const void *data, size_t bytes) { keep(record, data, bytes); }

static void engine_fill_vertex_buffer(const ct_record *record, size_t buffer_bytes, size_t offset, const void *data,
                                      size_t bytes) {
    assert(offset + bytes <= buffer_bytes);
    keep(record, data, bytes);
}

static void engine_fill_texture(const ct_record *record, uint32_t mip, uint32_t width, uint32_t height,
                                const void *data, size_t bytes) {
    assert(mip >= record->first_lod && width && height);
    keep(record, data, bytes);
}

static void engine_drop(const ct_record *record) {
    ct_record *found = own(record);
    assert(found);
    *found = chunks[--chunk_count];
}

static void engine_set_frame_uniforms(const ct_view *view, const double *morph_start, const double *morph_end) {
    assert(view && morph_start[0] < morph_end[0]);
}

static uint32_t *list_length(uint64_t signature) {
    for (size_t k = 0; k < list_count; k++)
        if (lists[k].signature == signature) return &lists[k].index_count;
    return NULL;
}

static int engine_has_list(uint64_t signature) { return list_length(signature) != NULL; }

static void engine_append_to_list(uint64_t signature, const ct_record *indices, uint32_t first, uint32_t count) {
    assert(own(indices) && first + count <= 6 * indices->height && list_count < ROOM);
    if (!list_length(signature)) lists[list_count++].signature = signature;
    *list_length(signature) += count;
}

static void engine_append_indices(uint64_t signature, const void *indices, uint32_t count) {
    assert(indices);
    *list_length(signature) += count;
}

static ct_source parts[ROOM];

static const ct_source *engine_part_source(uint32_t part) { return &parts[part]; }

static int engine_open_part(uint32_t part, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return 0;
    void *bytes = malloc(1 << 16);
    const ct_source source = {ct_read_memory, bytes, fread(bytes, 1, 1 << 16, file)};
    parts[part] = source;
    return !fclose(file);
}

static void count_call(const ct_call_ *call) {
    uint32_t unit = call->unit.number;
    for (uint32_t lod = call->finest_lod; lod <= call->coarsest_lod; lod++) {
        assert(chunk_with(CT_VERTICES, unit, 0, lod) || chunk_with(CT_HEIGHT_TEXTURE, unit, 0, lod));
        assert(chunk_with(CT_GRID, CT_WHOLE, call->unit.ring, lod));
    }
    calls++;
    triangles += call->index_count / 3;
}

static void engine_draw_range(const ct_call_ *call, const ct_record *indices, uint32_t first) {
    assert(own(indices) && first + call->index_count <= 6 * indices->height);
    count_call(call);
}

static void engine_draw_list(const ct_call_ *call, uint64_t signature) {
    assert(*list_length(signature) == call->index_count);
    count_call(call);
}

#include "guide.c"

int main(int argc, char **argv) {
    static uint8_t file[1 << 22];
    FILE *opened = argc == 4 ? fopen(argv[1], "rb") : NULL;
    if (!opened) return 2;
    ct_source source = {ct_read_memory, file, fread(file, 1, sizeof file, opened)};
    if (open_terrain(&source, argv[2]) || look_for_parts(argv[1])) return 1;
    start_streaming();
    for (ct_view view; fread(&view, sizeof view, 1, stdin);) {
        double x = view.position[0], y = view.position[1], z = view.position[2], ground, sun = -1;
        size_t lists_before = list_count, bytes = 0;
        ct_status lit = sunlight_at(x, y, z, &sun);
        if (ground_at(x, z, &ground) || (lit != CT_OK && lit != CT_ERROR_MISSING)) return 1;
        view.altitude = y - ground;
        calls = triangles = 0;
        if (stream(&view, (uint32_t)atoi(argv[3])) || draw_terrain(&view)) return 1;
        for (size_t k = 0; k < chunk_count; k++) bytes += chunks[k].decoded_bytes;
        printf("%.17g %.17g %zu %zu %zu %zu\n", ground, sun, calls, triangles, list_count - lists_before, bytes);
    }
    return 0;
}
