/* ---- Types ------------------------------------------------------------------------------------------------ */

#define CT_VERSION 2
#define CT_WHOLE 0xFFFFFFFFu /* the `component` of a chunk that serves the whole terrain */
#define CT_ROOT 0xFFFFFFFFu  /* as the part of a chunk that lies in the .terrain file itself */
#define CT_NONE 255          /* an empty slot; the `collision_lod` of no collision; a unit that is not ready */
#define CT_HOLE 127          /* the collision material of a hole */
#define CT_MAX_LODS 8
#define CT_MAX_RINGS 9       /* the components' and eight of groups */
#define CT_MAX_SECTIONS 1024 /* of one component */

typedef enum ct_status {
    CT_OK,
    CT_ERROR_READ,
    CT_ERROR_MAGIC,
    CT_ERROR_VERSION,
    CT_ERROR_LENGTH,
    CT_ERROR_CHECKSUM,
    CT_ERROR_MALFORMED,
    CT_ERROR_MEMORY,
    CT_ERROR_ABSENT,
    CT_ERROR_PARTS,
    CT_ERROR_MISSING,
    CT_ERROR_CODEC,
    CT_ERROR_API,
    CT_ERROR_ENGINE
} ct_status;

enum {
    CT_TERRAIN = 1, CT_LODS, CT_DEVICES, CT_COMPONENTS, CT_CORNERS, CT_SECTIONS, CT_LAYERS,
    CT_PHYSICAL_MATERIALS, CT_TILES, CT_SPLATS, CT_ATLASES, CT_RINGS, CT_PARTS, CT_MAPS,
    CT_GRID = 16, CT_GRID_LODS, CT_INDICES, CT_HEIGHT_TEXTURE, CT_VERTICES, CT_NORMALS, CT_WEIGHTS, CT_LIGHT,
    CT_FAR_COLOR, CT_COLLISION, CT_SHADE,
    CT_LAYER_COLOR = 32, CT_LAYER_NORMAL, CT_MONOCHROME, CT_COLOR_ATLAS, CT_ALPHA_ATLAS,
    CT_MAP = 40,
    CT_LAYER_COLOR_HEIGHT = 44, CT_LAYER_SURFACE
};
enum {
    CT_RECORDS, CT_R8, CT_RG8, CT_RGBA8, CT_HEIGHT_NORMAL, CT_HEIGHT_PAIR, CT_UINT16, CT_UINT32, CT_FLOAT32,
    CT_PHYSX_SAMPLE,
    CT_BC1 = 16, CT_BC5, CT_BC7, CT_ETC1, CT_ETC2_RGB, CT_ETC2_RGBA, CT_ASTC_4X4, CT_ASTC_6X6, CT_ASTC_8X8
};
enum { CT_FILTER_PLAIN, CT_FILTER_ZSTD, CT_FILTER_PREDICTED, CT_FILTER_DEFLATE, CT_FILTER_PREDICTED_DEFLATE };
enum { CT_GEOMETRY_TEXTURES, CT_GEOMETRY_BUFFERS };
enum { CT_MATERIAL_NONE, CT_MATERIAL_WEIGHTS, CT_MATERIAL_MONOCHROME, CT_MATERIAL_SPLATS };
enum {
    CT_FEATURE_HEIGHT = 1, CT_FEATURE_NORMAL = 2, CT_FEATURE_ROUGHNESS = 4, CT_FEATURE_OCCLUSION = 8,
    CT_FEATURE_TRIPLANAR = 16, CT_FEATURE_DETILE = 32,
    CT_FEATURE_SURFACE = 2 | 4 | 8 /* any of these gives a layer a `layer_surface` */
};

/* Where the bytes come from. `read` copies all `bytes` at `offset` to `out` and returns nonzero, or returns 0.
 * It is never asked for anything beyond `file_bytes`, the file's true length. */
typedef struct ct_source {
    int (*read)(void *user, uint64_t offset, void *out, size_t bytes);
    void *user;
    uint64_t file_bytes;
} ct_source;

typedef enum ct_codec { CT_ZSTD, CT_DEFLATE } ct_codec;

/* Yours. Turns one zstd frame or one zlib stream into exactly `out_bytes`, and returns CT_OK; or CT_ERROR_MALFORMED if
 * the bytes give anything else; or CT_ERROR_CODEC for a codec that you leave to the loader. */
typedef ct_status (*ct_decompress)(void *user, ct_codec codec, const void *stored, size_t stored_bytes, void *out,
                                   size_t out_bytes);

typedef struct ZSTD_DCtx_s ct_zstd_; /* ZSTD_DCtx, also where there is no zstd.h */

/* What one thread decodes with. The package's `scratch_bytes` are enough for any of its chunks. */
typedef struct ct_worker {
    ct_zstd_ *zstd;
    void *scratch;
    size_t scratch_bytes;
} ct_worker;

typedef struct ct_record {
    uint8_t kind, format, filter, srgb, first_lod, lod_count;
    uint16_t index;
    uint32_t component, width, height, crc, stored_bytes, decoded_bytes;
    uint64_t offset;
} ct_record;

/* One LOD or mip inside a decoded chunk. */
typedef struct ct_level {
    uint32_t width, height, offset, bytes;
} ct_level;

typedef struct ct_terrain {
    double cell_size[2], height_scale, height_offset, origin[2];
    float far_distance, sun_direction[3], shade_softness;
    uint32_t components[2], source_size[2];
    uint32_t section_quads, sections, normal_texels, paint_texels, light_texels, color_texels, shade_cells;
    uint8_t lod_count, first_lod, geometry, material, index_bytes, collision_lod;
    uint8_t normal_mip, paint_mip, light_mip, color_mip;
    uint32_t ground_size[2];
    float color_tint;
    uint32_t layer_arrays;
} ct_terrain;

typedef struct ct_lod {
    uint32_t section_quads, first_vertex, vertex_count, index_count;
    float morph_start, morph_end, max_error, collision_gap;
} ct_lod;

typedef struct ct_device {
    const char *name;
    uint8_t lod_bias, first_lod, normal_mip, paint_mip, light_mip, color_mip;
    uint16_t screen_height, collision_index;
    uint32_t first_group_; /* private: the number that follows the last component's */
    uint16_t plain_shading;
    uint8_t shades_fully_;   /* private: these two are set by ct_use_full_shading_ */
    uint64_t height_layers_; /* a bit for each layer whose colour comes with its height */
} ct_device;

typedef struct ct_component {
    uint64_t layer_mask;
    uint8_t slots[16];
    uint32_t far_index_count;
    uint16_t palette;
    uint8_t has_holes, weight_textures;
} ct_component;

typedef struct ct_section {
    uint16_t low, high;
    float error;
    uint32_t index_count;
} ct_section;

typedef struct ct_layer {
    const char *name;
    float uv_scale, tint[3], rectangle[4];
    uint16_t page;
    uint8_t physical_material, has_normal;
    uint32_t features;
    float height_grain;
} ct_layer;

typedef struct ct_map {
    const char *name;
    float distance;
    uint16_t texels;
} ct_map;

typedef struct ct_tile {
    uint32_t first_splat;
    uint16_t splat_count, base_layer, alpha_page;
} ct_tile;

typedef struct ct_splat {
    float rectangle[4];
    uint16_t layer, page;
    uint32_t cell;
} ct_splat;

typedef struct ct_atlas {
    uint8_t kind, last_clean_mip;
    uint16_t page, cell_texels, gutter_texels, columns, rows;
    uint32_t cells_used;
    uint16_t ground[4];
} ct_atlas;

/* Ring 0 is the components, with the terrain's own levels. Each later ring has the whole terrain again, in groups. */
typedef struct ct_ring {
    float start;
    uint32_t span, normal_texels;
    uint8_t first_lod, normal_mip, light_mip, color_mip;
    uint32_t sections;              /* along a unit's side */
    uint32_t counts[2], first_unit; /* its units are numbered row by row from `first_unit` */
} ct_ring;

/* A component or a group. It covers the whole terrain's sections from `first` to before `end`, along x and z. */
typedef struct ct_unit {
    uint32_t number, ring, first[2], end[2];
} ct_unit;

/* A file beside the root, with chunks of the sections from `first` to before `end`. */
typedef struct ct_part {
    char name[40];  /* of its file, in the root's .parts folder */
    uint64_t start; /* a chunk lies at its `offset` less this, in that file */
    uint64_t file_bytes;
    uint32_t first[2], end[2];
} ct_part;

/* One frame's camera. `planes` are the inward normals, of any length, of planes through `position`: the view's
 * four sides and its direction. A plane of zeros culls nothing. */
typedef struct ct_view {
    double position[3], altitude, planes[5][3];
} ct_view;

/* The arguments of PxHeightFieldDesc, PxHeightFieldGeometry and the actor's PxTransform. */
typedef struct ct_heightfield {
    uint32_t rows, columns;
    float height_scale, row_scale, column_scale, position[3];
} ct_heightfield;

/* Private: a table that is loaded. A later cooker's rows may be longer than those that this loader knows. */
typedef struct ct_table_ {
    const uint8_t *rows;
    uint32_t count, row_bytes;
} ct_table_;

#define CT_KIND_COUNT_ (CT_LAYER_SURFACE + 1)
#define CT_RUN_PAGES_ 64

typedef struct ct_package {
    /* Set by ct_open. */
    ct_terrain terrain;
    uint32_t record_count, component_count;
    uint32_t part_count;             /* 0 for a package of one file */
    uint32_t unit_count, ring_count; /* with the components and their ring */
    ct_ring rings[CT_MAX_RINGS];
    uint32_t section_counts[2]; /* over the whole terrain */
    const char *manifest;       /* JSON, with no zero at its end */
    uint32_t manifest_bytes;
    size_t tables_bytes;  /* the memory that ct_load_tables needs */
    size_t scratch_bytes; /* the scratch memory that a ct_worker needs */
    size_t largest_bytes; /* the greatest `decoded_bytes` of a known kind */

    /* Set by ct_load_tables. */
    ct_device device;
    ct_lod lods[CT_MAX_LODS];

    /* Private. */
    ct_source source_;
    ct_decompress decompress_;
    void *user_;
    size_t most_ranges_; /* the room for ranges that ct_list_calls_ needs */
    const uint8_t *records_, *part_starts_; /* the latter has a uint64_t for each part */
    ct_table_ tables_[CT_KIND_COUNT_], sections_[CT_MAX_LODS];
    uint32_t ground_sections_[2]; /* those that do not lie wholly in the padding */
    uint16_t lowest_, highest_;   /* over all loaded sections */
    uint16_t page_runs_[65536 / CT_RUN_PAGES_][4]; /* the `ground` around each run of so many alpha pages */
    uint32_t page_run_count_, color_pages_, material_count_, crc_[8][256];
} ct_package;

static inline const char *ct_status_text(ct_status status) {
    switch (status) {
    case CT_OK: return "no error";
    case CT_ERROR_READ: return "the file could not be read";
    case CT_ERROR_MAGIC: return "this is not a terrain package";
    case CT_ERROR_VERSION: return "the package is of a newer format than this loader reads; update cooker_terrain.h";
    case CT_ERROR_LENGTH: return "the file is not as long as its header says; copy it again";
    case CT_ERROR_CHECKSUM: return "a checksum does not match; copy or cook the package again";
    case CT_ERROR_MALFORMED: return "the package breaks a rule of the format; cook it again";
    case CT_ERROR_MEMORY: return "a buffer is missing or too small";
    case CT_ERROR_ABSENT: return "the package has no such device, chunk or level";
    case CT_ERROR_PARTS: return "the package is in parts; open it as a scene, or cook it with no part_size";
    case CT_ERROR_MISSING: return "the chunk's part is missing; fetch it, and call ct_find_parts or ct_set_part";
    case CT_ERROR_CODEC: return "nothing here undoes the package's compression; set the option decompress, or cook it "
                                "with compression = \"zstd\" and build with libzstd";
    case CT_ERROR_API: return "the graphics API cannot take the package's textures; cook it for another platform";
    case CT_ERROR_ENGINE: return "the option create or destroy is not set, or create returned 0";
    }
    return "unknown status";
}
