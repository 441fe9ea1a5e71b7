/* Opens a package from memory, and prints lines of JSON about the scene.
 *
 *     scene PACKAGE API          what it holds and draws for a camera over the first corner, and a body at the last
 *     scene PACKAGE API hook     the same, with the game's own zstd and zlib
 *     scene PACKAGE API starve   the same, after runs in which one allocation or creation fails, for each in turn
 *     scene PACKAGE API tables   the same, after the tables of formats and uniforms
 */
#include <zlib.h>
#include <zstd.h>

#include "mock_engine.h"

static long until_failure = -1, failures, hook_calls[2];

static int fails(void) {
    if (until_failure-- != 0) return 0;
    failures++;
    return 1;
}

/* A block that the loader passed to free, or took from malloc, would show by its offset. */
static void *allocate(void *user, size_t bytes) { return fails() ? NULL : (char *)malloc(bytes + 16) + 16; }
static void release(void *user, void *memory) { free((char *)memory - 16); }
static ct_handle create(void *user, const ct_resource *resource) { return fails() ? 0 : mock_create(user, resource); }

static ct_status decompress(void *user, ct_codec codec, const void *stored, size_t stored_bytes, void *out,
                            size_t out_bytes) {
    uLongf got = out_bytes;
    ((long *)user)[codec]++;
    if (codec == CT_ZSTD) got = ZSTD_decompress(out, out_bytes, stored, stored_bytes);
    else if (uncompress((Bytef *)out, &got, (const Bytef *)stored, stored_bytes) != Z_OK) return CT_ERROR_MALFORMED;
    return got == out_bytes ? CT_OK : CT_ERROR_MALFORMED;
}

/* It reads a whole plan before it applies any of it, and then goes backwards, as threads might finish. */
static ct_status settle(ct_scene *scene, ct_point camera, const ct_point *body) {
    ct_changes plan;
    ct_status status;
    do {
        status = ct_plan_streaming(scene, camera, body, body != NULL, &plan);
        for (size_t k = 0; k < plan.count; k++) ct_read_change(scene, &plan.changes[k]);
        for (size_t k = plan.count; k-- > 0;) {
            ct_status applied = ct_apply_change(scene, &plan.changes[k]);
            if (status == CT_OK) status = applied;
        }
    } while (status == CT_OK && plan.count);
    return status;
}

static void print_scene(const ct_scene *scene, const ct_frame *frame, ct_point body) {
    double sun, map;
    ct_status lit = ct_sunlight_at(scene, body, &sun), mapped = ct_map_at(scene, "near", body.x, body.z, &map);
    printf("{\"height\":%.17g,\"sun\":%.17g,\"map\":%.17g,\"heightfield_bytes\":%zu,\"hook_calls\":[%ld,%ld],"
           "\"digests\":[",
           ct_height_at(scene, body.x, body.z), lit == CT_OK ? sun : -1, mapped == CT_OK ? map : -1,
           mock_bytes[CT_HEIGHTFIELD], hook_calls[0], hook_calls[1]);
    for (int type = 0; type <= CT_HEIGHTFIELD; type++) printf("%s%u", type ? "," : "", mock_digests[type]);
    printf("],\"body\":[%.17g,%.17g,%.17g],\"draws\":[", body.x, body.y, body.z);
    for (const ct_draw_call *draw = frame->draws; draw < frame->draws + frame->count; draw++) {
        printf("%s{\"index_count\":%u,\"preamble\":\"", draw > frame->draws ? "," : "", draw->index_count);
        for (const char *at = scene->variants[draw->variant].preamble; *at; at++) putchar(*at == '\n' ? ';' : *at);
        printf("\",\"slots\":{");
        for (uint32_t k = 0; k < draw->texture_count; k++)
            printf("%s\"%s\":%u", k ? "," : "", draw->textures[k].name, draw->textures[k].slot);
        printf("}}");
    }
    printf("]}\n");
}

/* After a failure it tries once more, which must work. */
#define RETRIED(call) ((call) == CT_OK || (failures && (call) == CT_OK))

static ct_status use(const void *file, size_t bytes, const ct_options *options, int prints) {
    ct_scene *scene;
    ct_frame frame;
    ct_status status = ct_open_memory(&scene, file, bytes, options);
    if (status != CT_OK) return status;
    const double *origin = scene->package.terrain.origin;
    ct_camera camera = {{origin[0] + 3, ct_height_at(scene, origin[0], origin[1]) + 9, origin[1] + 3}, {0}};
    ct_point body = {ct_ground_end(&scene->package, 0) - 2.3, 0, ct_ground_end(&scene->package, 1) - 3.1};
    assert(RETRIED(settle(scene, camera.position, &body)) && RETRIED(ct_plan_frame(scene, &camera, &frame)));
    body.y = ct_height_at(scene, body.x, body.z) + 1;
    for (size_t k = 0; k < frame.count; k++) mock_draw(&frame.draws[k]);
    if (prints) print_scene(scene, &frame, body);
    assert(RETRIED(settle(scene, camera.position, NULL)) && RETRIED(ct_plan_frame(scene, &camera, &frame)));
    if (prints) print_scene(scene, &frame, body);
    ct_close(scene);
    return CT_OK;
}

static void print_tables(void) {
    char name[64];
    printf("{\"block_bytes\":%zu,\"formats\":[", sizeof(ct_uniforms));
    for (uint32_t k = 0; k < 10 * (CT_ASTC_8X8 + 1); k++)
        printf("%s%u", k ? "," : "", ct_gpu_format((ct_api)(k / 2 % 5), k / 10, k % 2));
    printf("],\"uniforms\":{");
    for (int count = 0; scanf("%63s", name) == 1; count++) {
        const ct_uniform *found = ct_find_uniform(name);
        printf("%s\"%s\":[%u,%u,%u]", count ? "," : "", name, found->offset, found->components, found->count);
    }
    printf("}}\n");
}

int main(int argc, char **argv) {
    static uint8_t file[1 << 22];
    const char *mode = argc > 3 ? argv[3] : "";
    FILE *stream = fopen(argv[1], "rb");
    size_t bytes = fread(file, 1, sizeof file, stream);
    ct_options options = {NULL, (ct_api)atoi(argv[2]), 0, 0, 0, 1, hook_calls, create, mock_destroy,
                          NULL, allocate, release};
    fclose(stream);
    if (!strcmp(mode, "hook")) options.decompress = decompress;
    if (!strcmp(mode, "tables")) print_tables();
    for (long turn = 0; !strcmp(mode, "starve") && failures == turn; turn++) {
        until_failure = turn;
        ct_status status = use(file, bytes, &options, 0);
        assert(status == CT_OK || status == CT_ERROR_MEMORY);
    }
    until_failure = -1;
    ct_status status = use(file, bytes, &options, 1);
    fprintf(stderr, "%s; %ld failures", ct_status_text(status), failures);
    return status != CT_OK;
}
