/* ---- A scene's memory, and what it holds ------------------------------------------------------------------ */

static inline void *ct_allocate_(const ct_options *options, size_t bytes) {
    if (!bytes) bytes = 1; /* for 0 bytes, malloc may give NULL */
    return options->allocate ? options->allocate(options->user, bytes) : malloc(bytes);
}

static inline void *ct_allocate_zeros_(const ct_options *options, size_t count, size_t item_bytes) {
    void *memory = count <= SIZE_MAX / item_bytes ? ct_allocate_(options, count * item_bytes) : NULL;
    return memory ? memset(memory, 0, count * item_bytes) : NULL;
}

static inline void ct_release_(const ct_options *options, void *memory) {
    if (!options->release) free(memory);
    else if (memory) options->release(options->user, memory);
}

/* Adds an item of zeros at the end, and returns it; or NULL if there is no memory. */
static inline void *ct_append_(const ct_scene *scene, ct_array_ *array, size_t item_bytes) {
    if (array->count == array->room) {
        size_t room = array->room + array->room / 2 + 16;
        void *items = ct_allocate_zeros_(&scene->options_, room, item_bytes);
        if (!items) return NULL;
        if (array->count) memcpy(items, array->items, array->count * item_bytes);
        ct_release_(&scene->options_, array->items);
        array->items = items;
        array->room = room;
    }
    return memset((uint8_t *)array->items + array->count++ * item_bytes, 0, item_bytes);
}

static inline ct_holding_ *ct_holding_at_(const ct_array_ *holdings, size_t place) {
    return (ct_holding_ *)holdings->items + place;
}

/* The place of the first holding whose key is this one or above. */
static inline size_t ct_place_of_(const ct_array_ *holdings, uint64_t key) {
    size_t low = 0, high = holdings->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ct_holding_at_(holdings, middle)->key < key) low = middle + 1;
        else high = middle;
    }
    return low;
}

static inline ct_holding_ *ct_find_holding_(const ct_array_ *holdings, uint64_t key) {
    size_t place = ct_place_of_(holdings, key);
    if (place == holdings->count || ct_holding_at_(holdings, place)->key != key) return NULL;
    return ct_holding_at_(holdings, place);
}

static inline const ct_holding_ *ct_held_(const ct_scene *scene, uint32_t kind, uint32_t unit, uint32_t index) {
    return ct_find_holding_(&scene->holdings_, ct_key_(kind, unit, index, 0));
}

static inline void ct_destroy_(const ct_scene *scene, const ct_holding_ *holding) {
    if (holding->handle) scene->options_.destroy(scene->options_.user, holding->type, holding->handle);
    ct_release_(&scene->options_, holding->data);
}

static inline void ct_drop_(const ct_scene *scene, ct_array_ *holdings, ct_holding_ *holding) {
    ct_destroy_(scene, holding);
    size_t later = (size_t)(ct_holding_at_(holdings, --holdings->count) - holding);
    memmove(holding, holding + 1, later * sizeof *holding);
}

/* Puts a holding in the place of any with its key. If that fails, it is destroyed. */
static inline ct_status ct_hold_(const ct_scene *scene, ct_array_ *holdings, const ct_holding_ *holding) {
    ct_holding_ *old = ct_find_holding_(holdings, holding->key);
    if (old) ct_drop_(scene, holdings, old);
    size_t place = ct_place_of_(holdings, holding->key), later = holdings->count - place;
    if (!ct_append_(scene, holdings, sizeof *holding)) {
        ct_destroy_(scene, holding);
        return CT_ERROR_MEMORY;
    }
    memmove(ct_holding_at_(holdings, place + 1), ct_holding_at_(holdings, place), later * sizeof *holding);
    *ct_holding_at_(holdings, place) = *holding;
    return CT_OK;
}

/* Has the engine create a resource, and holds it. */
static inline ct_status ct_create_(const ct_scene *scene, ct_array_ *holdings, ct_holding_ holding,
                                   const ct_resource *resource) {
    holding.type = resource->type;
    holding.width = resource->levels[0].width;
    holding.handle = scene->options_.create(scene->options_.user, resource);
    return holding.handle ? ct_hold_(scene, holdings, &holding) : CT_ERROR_ENGINE;
}
