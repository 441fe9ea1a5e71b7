/* ---- A scene's types -------------------------------------------------------------------------------------- */

#define CT_MAX_MIPS 16
#define CT_MAX_TEXTURES 12 /* of one draw call */
#define CT_MAX_VARIANTS 3
#define CT_GROUND 255      /* as a change's kind: the heights that ct_height_at reads */

/* Your name for something that you have created: a number or a pointer, but never 0. */
typedef uint64_t ct_handle;

typedef enum ct_resource_type {
    CT_VERTEX_BUFFER, CT_INDEX_BUFFER, CT_TEXTURE, CT_TEXTURE_ARRAY, CT_HEIGHTFIELD
} ct_resource_type;

/* Something for you to create. It never changes: where it gains or loses a level, a new one takes its place. */
typedef struct ct_resource {
    ct_resource_type type;
    uint32_t kind, unit; /* of the chunks that it is made from */
    const uint8_t *data; /* lasts until `create` returns */
    size_t bytes;

    /* Of a texture. A level's `bytes` at its `offset` in `data` hold all the slices in turn, with no row padded. */
    uint32_t format, srgb;
    uint32_t gpu_format, gl_pixel_format; /* as ct_gpu_format and ct_gl_pixel_format give them for your API */
    uint32_t slice_count, level_count;
    ct_level levels[CT_MAX_MIPS]; /* the finest first */
    int repeats;                  /* or else it is clamped. Filter it trilinearly, or bilinearly if it has one level */
    int allows_anisotropy;

    ct_heightfield heightfield; /* of a heightfield, whose `data` is PxHeightFieldSample */
} ct_resource;

/* Start from zeros. Only `create` and `destroy` must be set. */
typedef struct ct_options {
    const char *device; /* a name from the platform's profile, or NULL for the first */
    ct_api api;
    int encode_srgb;    /* set it if your target is neither sRGB nor floating-point */
    int plain_shading;  /* set it to do without full shading and the layers' normals, and their memory */
    int es2_atlas_mips; /* set it on OpenGL ES 2 with EXT_shader_texture_lod and OES_standard_derivatives */
    int collision;      /* set it to be given heightfields */

    void *user; /* the first argument of each function below */
    /* These two run inside ct_apply_change, ct_plan_frame and ct_close. `create` returns 0 if it fails. */
    ct_handle (*create)(void *user, const ct_resource *resource);
    void (*destroy)(void *user, ct_resource_type type, ct_handle handle);
    /* These three also run on any thread that calls ct_read_change or ct_read_chunk. */
    ct_decompress decompress;
    void *(*allocate)(void *user, size_t bytes); /* in place of malloc; set both or neither */
    void (*release)(void *user, void *memory);
} ct_options;

/* One buffer, texture, heightfield or table of samples to load, to load at another level, or to drop. */
typedef struct ct_change {
    uint32_t kind, unit, index; /* of its chunks */
    uint32_t level;             /* the finest LOD or mip that it is to have, or CT_NONE to drop it */
    double demand;              /* under 1, it is needed now; above, it is fetched ahead. -1 if it frees memory */

    /* Private: the number of its finest chunk's record, and what ct_read_change has made. */
    uint32_t first_record_;
    uint8_t *data_;
} ct_change;

/* The changes belong to the scene, and last until the next ct_plan_streaming. */
typedef struct ct_changes {
    ct_change *changes;
    size_t count;
} ct_changes;

typedef struct ct_point {
    double x, y, z;
} ct_point;

typedef struct ct_camera {
    ct_point position;
    float view_projection[16]; /* column by column: the projection times the view's rotation, with no translation */
} ct_camera;

/* Colours are linear. The haze's share is 1 - exp(-(density * metres)^2). */
typedef struct ct_light {
    float sun_direction[3], sun_color[3], sky_color[3], haze_color[3], haze_density;
} ct_light;

/* One program: terrain.vert and terrain.frag, each after `preamble`. */
typedef struct ct_variant {
    char preamble[512]; /* the version line and the defines */
    uint32_t defines_;
} ct_variant;

/* CT_BLEND_ADD is ONE, ONE. CT_BLEND_OVER is ONE, ONE_MINUS_SRC_ALPHA. */
typedef enum ct_blend { CT_BLEND_OFF, CT_BLEND_ADD, CT_BLEND_OVER } ct_blend;

typedef struct ct_binding {
    const char *name; /* the sampler's, such as "u_light" or "u_weights[2]" */
    uint32_t slot;    /* its binding in SPIR-V, plus `element`: its slot in Metal and Direct3D */
    uint32_t element; /* its place in an array of samplers */
    ct_resource_type type;
    ct_handle texture;
} ct_binding;

/* A list of triangles, counter-clockwise, with the depth test LEQUAL. */
typedef struct ct_draw_call {
    uint32_t variant; /* in the scene's `variants` */
    ct_blend blend;
    ct_handle vertex_buffers[3]; /* a_grid and a_lod, of 4 uint8_t; a_heights, of 2 uint16_t, or 0 */
    ct_handle index_buffer;
    uint32_t index_count, index_bytes; /* from the buffer's start; and 2 or 4 */
    uint32_t texture_count;
    ct_binding textures[CT_MAX_TEXTURES]; /* a variant always has the same names in the same order */
    ct_uniforms uniforms;
    uint32_t unit, finest_lod, coarsest_lod; /* for your statistics */
} ct_draw_call;

/* The draws belong to the scene, and last until the next ct_plan_frame or ct_apply_change. */
typedef struct ct_frame {
    const ct_draw_call *draws;
    size_t count;
} ct_frame;

/* Private: something that is loaded. The engine has it under `handle`, or else the scene keeps its `data`. */
typedef struct ct_holding_ {
    uint64_t key;
    ct_handle handle;
    uint8_t *data;
    ct_resource_type type;
    uint32_t first_record, level, width;
    uint32_t index_count, last_frame; /* of a list of indices */
} ct_holding_;

/* Private: an array that grows. */
typedef struct ct_array_ {
    void *items;
    size_t count, room;
} ct_array_;

typedef struct ct_scene {
    ct_package package; /* for the ct_get_ functions and ct_find */
    ct_light light;     /* yours to change. It starts as the previewer's, with the baked sun and no haze */
    ct_variant variants[CT_MAX_VARIANTS];
    uint32_t variant_count;

    /* Private. */
    ct_options options_;
    uint32_t near_variant_, far_variant_, group_variant_, frame_number_;
    uint64_t array_layers_[CT_KIND_COUNT_]; /* for each kind, a bit for each layer that its array texture has */
    void *directory_, *tables_;
    uint8_t *held_, *missing_; /* a byte for each record; and for each part */
    ct_source *parts_;
    char *paths_; /* after ct_open_file: the root's, and then each part's */
    ct_range_ *ranges_;
    ct_array_ holdings_, lists_; /* of ct_holding_, by rising key */
    ct_array_ keys_, changes_, draws_;
} ct_scene;
