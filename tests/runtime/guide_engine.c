/* The least engine that runs the C blocks of docs/integrating.md, which test_programs.py puts in guide.c.
 * It prints the bytes uploaded, and the ground, sunlight and triangles for a camera at x, y, z.
 *
 *     guide_engine PACKAGE DEVICE X Y Z
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "cooker_terrain.h"

static size_t uploaded_bytes, drawn_indices;
static uint32_t widths[256];

static void *engine_allocate(size_t bytes) { return malloc(bytes); }

static void engine_fill_vertex_buffer(const ct_record *record, size_t buffer_bytes, size_t offset, const void *data,
                                      size_t bytes) {
    assert(record && data && offset + bytes <= buffer_bytes);
    uploaded_bytes += bytes;
}

static void engine_create_index_buffer(const ct_record *record, const void *data, size_t bytes) {
    assert(data && bytes == record->decoded_bytes);
    uploaded_bytes += bytes;
}

static void engine_fill_texture(const ct_record *record, uint32_t mip, uint32_t width, uint32_t height,
                                const void *data, size_t bytes) {
    if (!mip) widths[record->kind] = width;
    assert(data && height && width == (widths[record->kind] >> mip ? widths[record->kind] >> mip : 1));
    uploaded_bytes += bytes;
}

static void engine_draw(uint32_t component, uint32_t section, int is_far, const ct_draw *draw) {
    (void)component, (void)section, (void)is_far;
    drawn_indices += draw->index_count;
}

#include "guide.c"

int main(int argc, char **argv) {
    static uint8_t file[1 << 22];
    FILE *stream = argc == 6 ? fopen(argv[1], "rb") : NULL;
    if (!stream) return 2;
    ct_source source = {ct_read_memory, file, fread(file, 1, sizeof file, stream)};
    double x = atof(argv[3]), y = atof(argv[4]), z = atof(argv[5]), ground, sun;
    if (open_terrain(&source, argv[2]) || upload_all() || ground_at(x, z, &ground) || sunlight_at(x, y, z, &sun))
        return 1;
    ct_view view = {{x, y, z}, y - ground, {{0}}};
    draw_terrain(&view);
    printf("%zu %.17g %.17g %zu\n", uploaded_bytes, ground, sun, drawn_indices / 3);
    return 0;
}
