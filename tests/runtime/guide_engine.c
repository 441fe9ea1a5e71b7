/* The least engine that runs the C blocks of docs/integrating.md, which test_programs.py puts in guide.c.
 *
 *     guide_engine PACKAGE DEVICE
 *
 * For each ct_camera on stdin it streams and draws a frame. It prints the ground, the sunlight, the draw calls, the
 * triangles, the objects created, and the bytes of vertices and textures that it has.
 */
#include "mock_engine.h"

static size_t calls, triangles;
static const ct_draw_call *bound;

#define engine_create mock_create
#define engine_destroy mock_destroy

static void engine_build_program(uint32_t number, const char *preamble) {
    assert(number < CT_MAX_VARIANTS && !strncmp(preamble, "#version", 8));
}

static void engine_use_program(uint32_t number, ct_blend blend) { assert(number < CT_MAX_VARIANTS); }
static void engine_bind_texture(const char *name, uint32_t slot, ct_handle texture) { assert(mock_of(texture)->bytes); }

static void engine_set_uniforms(const ct_uniforms *uniforms) {
    bound = (const ct_draw_call *)(const void *)((const char *)uniforms - offsetof(ct_draw_call, uniforms));
}

static void engine_draw(const ct_handle *vertex_buffers, ct_handle indices, uint32_t count, uint32_t index_bytes) {
    mock_draw(bound);
    calls++;
    triangles += count / 3;
}

#include "guide.c"

int main(int argc, char **argv) {
    ct_status status = argc == 3 ? open_terrain(argv[1], argv[2]) : CT_ERROR_ABSENT;
    for (ct_camera camera; status == CT_OK && fread(&camera, sizeof camera, 1, stdin);) {
        double sun;
        calls = triangles = mock_creations = 0;
        status = stream_terrain(&camera);
        if (status == CT_OK) status = draw_terrain(&camera);
        if (ct_sunlight_at(scene, camera.position, &sun) != CT_OK) sun = -1;
        printf("%.17g %.17g %zu %zu %zu %zu\n", ct_height_at(scene, camera.position.x, camera.position.z), sun, calls,
               triangles, mock_creations,
               mock_bytes[CT_VERTEX_BUFFER] + mock_bytes[CT_TEXTURE] + mock_bytes[CT_TEXTURE_ARRAY]);
    }
    ct_close(scene);
    if (status != CT_OK) fputs(ct_status_text(status), stderr);
    return status != CT_OK;
}
