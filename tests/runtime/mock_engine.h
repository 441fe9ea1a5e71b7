/* An engine with no GPU. It asserts that each resource is whole, and that no draw reads past what it binds.
 * Its handles are pointers, so the sanitizers see one that is used too late, destroyed twice or never destroyed. */
#include <assert.h>

#include "cooker_terrain.h"

typedef struct mock_object {
    ct_resource_type type;
    size_t bytes;
    uint32_t digest;
    uint8_t *data;
} mock_object;

/* By type, of what lives now. A digest is a sum over the objects, so their order does not count. */
static size_t mock_bytes[CT_HEIGHTFIELD + 1], mock_creations;
static uint32_t mock_digests[CT_HEIGHTFIELD + 1];

static mock_object *mock_of(ct_handle handle) { return (mock_object *)(uintptr_t)handle; }

static ct_handle mock_create(void *user, const ct_resource *resource) {
    mock_object *made = (mock_object *)malloc(sizeof *made);
    const mock_object object = {resource->type, resource->bytes, 0, (uint8_t *)malloc(resource->bytes)};
    (void)user;
    *made = object;
    memcpy(made->data, resource->data, resource->bytes);
    for (size_t at = 0; at < made->bytes; at += 7) made->digest = made->digest * 31 + made->data[at];
    for (const ct_level *level = resource->levels; level < resource->levels + resource->level_count; level++)
        assert((size_t)level->offset + level->bytes <= resource->bytes);
    if (made->type == CT_TEXTURE || made->type == CT_TEXTURE_ARRAY)
        assert(resource->gpu_format && resource->level_count);
    if (made->type == CT_HEIGHTFIELD)
        assert(made->bytes == 4 * resource->heightfield.rows * resource->heightfield.columns);
    mock_bytes[made->type] += made->bytes;
    mock_digests[made->type] += made->digest;
    mock_creations++;
    return (uintptr_t)made;
}

static void mock_destroy(void *user, ct_resource_type type, ct_handle handle) {
    mock_object *object = mock_of(handle);
    (void)user;
    assert(object->type == type);
    mock_bytes[type] -= object->bytes;
    mock_digests[type] -= object->digest;
    free(object->data);
    free(object);
}

static void mock_draw(const ct_draw_call *draw) {
    const mock_object *list = mock_of(draw->index_buffer);
    size_t last = 0;
    assert(list->type == CT_INDEX_BUFFER && list->bytes == (size_t)draw->index_count * draw->index_bytes);
    for (const uint8_t *at = list->data; at < list->data + list->bytes; at += draw->index_bytes) {
        size_t index = draw->index_bytes == 2 ? ct_u16_(at) : ct_u32_(at);
        if (index > last) last = index;
    }
    for (int k = 0; k < 3; k++) {
        const mock_object *vertices = mock_of(draw->vertex_buffers[k]);
        if (vertices) assert(vertices->type == CT_VERTEX_BUFFER && 4 * last < vertices->bytes);
        else assert(k == 2 && !strcmp(draw->textures[0].name, "u_heights"));
    }
    assert(draw->texture_count <= CT_MAX_TEXTURES);
    for (uint32_t k = 0; k < draw->texture_count; k++)
        assert(mock_of(draw->textures[k].texture)->type == draw->textures[k].type);
}
