/* Prints what the loader makes of a package, for test_loader.py to compare with Python. It is C and C++.
 *
 *     probe chunks PACKAGE DEVICE    every chunk of a known kind, decoded, end to end
 *     probe tables PACKAGE DEVICE    a line for each row, level and heightfield
 *     probe views PACKAGE DEVICE     two lines for each ct_view on stdin; a NaN altitude is worked out
 */
#include "probing.h"

static uint8_t *chunk;

static void load(const ct_record *record) { check(ct_read(&package, &worker, record, chunk, record->decoded_bytes)); }

static void line(const char *label, const char *name, const double *values, size_t count) {
    printf("%s\t%s\t", label, name);
    for (size_t k = 0; k < count; k++) printf(" %.17g", values[k]);
    printf("\n");
}

/* C++ refuses to narrow inside a brace list. */
#define N(field) ((double)(field))
#define LINE(label, name, ...) \
    do { const double values[] = {__VA_ARGS__}; line(label, name, values, sizeof values / sizeof *values); } while (0)
#define PAIR(field) N((field)[0]), N((field)[1])
#define FOUR(field) PAIR(field), PAIR((field) + 2)
#define EACH(kind) for (uint32_t k = 0; k < ct_count(&package, kind); k++)

static void print_terrain(void) {
    ct_terrain t = package.terrain;
    LINE("terrain", "", PAIR(t.cell_size), t.height_scale, t.height_offset, PAIR(t.origin), N(t.far_distance),
         PAIR(t.sun_direction), N(t.sun_direction[2]), N(t.shade_softness), PAIR(t.components), PAIR(t.source_size),
         N(t.section_quads), N(t.sections), N(t.normal_texels), N(t.paint_texels), N(t.light_texels),
         N(t.color_texels), N(t.shade_cells), N(t.lod_count), N(t.first_lod), N(t.geometry), N(t.material),
         N(t.index_bytes), N(t.collision_lod), N(t.normal_mip), N(t.paint_mip), N(t.light_mip), N(t.color_mip),
         PAIR(t.ground_size), N(t.color_tint), N(t.layer_arrays));
    LINE("ground_end", "", ct_ground_end(&package, 0), ct_ground_end(&package, 1));
    for (uint32_t k = 1; k < package.ring_count; k++) {
        ct_ring r = package.rings[k];
        LINE("rings", "", N(r.start), N(r.span), N(r.normal_texels), N(r.first_lod), N(r.normal_mip), N(r.light_mip),
             N(r.color_mip));
    }
    EACH(CT_LODS) {
        ct_lod l = package.lods[k];
        LINE("lods", "", N(l.section_quads), N(l.first_vertex), N(l.vertex_count), N(l.index_count),
             N(l.morph_start), N(l.morph_end), N(l.max_error), N(l.collision_gap));
    }
    EACH(CT_DEVICES) {
        ct_device d = ct_get_device(&package, k);
        LINE("devices", d.name, N(d.lod_bias), N(d.first_lod), N(d.normal_mip), N(d.paint_mip), N(d.light_mip),
             N(d.color_mip), N(d.screen_height), N(d.collision_index), N(d.plain_shading));
    }
}

static void print_ground(void) {
    uint32_t across = package.section_counts[0];
    EACH(CT_COMPONENTS) {
        ct_component c = ct_get_component(&package, k);
        ct_heightfield f;
        LINE("components", "", N(c.layer_mask), FOUR(c.slots), FOUR(c.slots + 4), FOUR(c.slots + 8),
             FOUR(c.slots + 12), N(c.far_index_count), N(c.palette), N(c.has_holes), N(c.weight_textures));
        if (ct_get_heightfield(&package, k, &f) == CT_OK)
            LINE("heightfield", "", N(f.rows), N(f.columns), N(f.height_scale), N(f.row_scale), N(f.column_scale),
                 PAIR(f.position), N(f.position[2]));
    }
    EACH(CT_CORNERS) LINE("corners", "", N(ct_get_corner(&package, k % (across + 1), k / (across + 1))));
    for (uint32_t lod = package.device.first_lod; lod < package.terrain.lod_count; lod++) EACH(CT_SECTIONS) {
        ct_section s = ct_get_section(&package, lod, k % across, k / across);
        LINE("sections", "", N(s.low), N(s.high), N(s.error), N(s.index_count));
    }
}

static void print_materials(void) {
    EACH(CT_LAYERS) {
        ct_layer l = ct_get_layer(&package, k);
        LINE("layers", l.name, N(l.uv_scale), PAIR(l.tint), N(l.tint[2]), FOUR(l.rectangle), N(l.page),
             N(l.physical_material), N(l.has_normal), N(l.features), N(l.height_grain));
    }
    EACH(CT_PHYSICAL_MATERIALS) line("physical_materials", ct_get_physical_material(&package, k), NULL, 0);
    EACH(CT_TILES) {
        ct_tile t = ct_get_tile(&package, k % package.section_counts[0], k / package.section_counts[0]);
        LINE("tiles", "", N(t.first_splat), N(t.splat_count), N(t.base_layer), N(t.alpha_page));
    }
    EACH(CT_SPLATS) {
        ct_splat s = ct_get_splat(&package, k);
        LINE("splats", "", FOUR(s.rectangle), N(s.layer), N(s.page), N(s.cell));
    }
    EACH(CT_ATLASES) {
        ct_atlas a = ct_get_atlas(&package, k);
        LINE("atlases", "", N(a.kind), N(a.last_clean_mip), N(a.page), N(a.cell_texels), N(a.gutter_texels),
             N(a.columns), N(a.rows), N(a.cells_used), FOUR(a.ground));
    }
    for (uint32_t k = 0; k < 256; k++) {
        ct_kind_ kind = ct_kind_of_(k);
        if (ct_is_known(k))
            LINE("kind", "", N(k), N(kind.owner), N(kind.levels), N(kind.bias), N(kind.index), N(kind.in_groups),
                 N(kind.row_bytes), N(kind.formats));
    }
}

/* Each level is looked up afresh, so this also tests ct_find. */
static void print_levels(void) {
    for (uint32_t number = 0; number < package.record_count; number++) {
        ct_record listed = ct_get_record(&package, number), r;
        LINE("loads", "", N(ct_device_loads(&package.device, &listed)), N(ct_device_uses_(&package.device, &listed)));
        for (uint32_t step = 0; listed.format != CT_RECORDS && step < listed.lod_count; step++) {
            ct_level level;
            check(ct_find(&package, listed.kind, listed.component, listed.index, listed.first_lod + step, &r));
            check(ct_get_level(&package, &r, listed.first_lod + step, &level));
            LINE("level", "", N(r.offset), N(r.srgb), N(level.width), N(level.height), N(level.offset), N(level.bytes));
            if (r.kind == CT_VERTICES || r.kind == CT_GRID)
                LINE("buffer", "", N(ct_record_ring_(&package, &r)), N(r.first_lod + step),
                     N(ct_buffer_offset(&package, &r) + level.offset),
                     N(ct_buffer_bytes(&package, r.first_lod + step)));
        }
    }
}

static void print_view(ct_view view) {
    double x = view.position[0], y = view.position[1], z = view.position[2], ground = 0, sun = -1;
    uint32_t under = ct_component_at(&package, x, z), sections = package.terrain.sections;
    ct_record record;
    check(ct_find_heights(&package, under, package.device.first_lod, &record));
    load(&record);
    check(ct_ground_height(&package, &record, chunk, package.device.first_lod, x, z, &ground));
    if (ct_find(&package, CT_SHADE, under, 0, 0, &record) == CT_OK) {
        load(&record);
        check(ct_sun_visibility(&package, &record, chunk, x, y, z, &sun));
    }
    if (view.altitude != view.altitude) view.altitude = y - ground;
    printf("%.17g %.17g %.17g\n", ground, ct_rough_height(&package, x, z), sun);
    EACH(CT_COMPONENTS) {
        ct_draw draws[CT_MAX_SECTIONS];
        uint32_t visible = ct_plan_component(&package, &view, k, draws);
        for (uint32_t s = 0; s < sections * sections; s++)
            printf("%d %d %u %u %u %u %d ", draws[s].lod, draws[s].visible, draws[s].first_index,
                   draws[s].index_count, visible, ct_component_lod(&package, &view, k),
                   ct_component_is_far(&package, &view, k));
    }
    printf("\n");
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    open_for_probing(argv[2], argv[3]);
    chunk = unaligned(package.largest_bytes);

    if (!strcmp(argv[1], "chunks")) {
        for (uint32_t number = 0; number < package.record_count; number++) {
            ct_record record = ct_get_record(&package, number);
            if (!ct_is_known(record.kind)) continue;
            load(&record);
            fwrite(chunk, 1, record.decoded_bytes, stdout);
        }
    } else if (!strcmp(argv[1], "tables")) {
        print_terrain();
        print_ground();
        print_materials();
        print_levels();
    } else {
        for (ct_view view; fread(&view, sizeof view, 1, stdin);) print_view(view);
    }
    return 0;
}
