/* cooker_terrain.h: reads, streams and draws .terrain packages of format version CT_VERSION or earlier. MIT licence.
 *
 * C99 or C++, on any byte order, with no global state. Include it wherever it is needed, and link libzstd 1.4 or later;
 * or define CT_NO_ZSTD, and give a scene the option `decompress`.
 *
 *     ct_open_file, ct_open_memory, ct_open_source   make a scene: a package, and what is loaded of it
 *     ct_plan_streaming, ct_apply_change             what to load and drop; and doing that
 *     ct_plan_frame                                  the draw calls, with all that each one binds
 *     ct_height_at, ct_sunlight_at, ct_map_at        look-ups
 *     ct_close
 *
 * Below a scene lies the reader of the format, which allocates nothing and asks for no alignment of any buffer of
 * bytes: ct_directory_bytes, ct_open, ct_load_tables, ct_find and ct_read. After ct_load_tables a ct_package is only
 * read, so threads may share it; each needs a ct_worker of its own.
 *
 * No package, however damaged, makes it touch memory that is not its own. Names that end in an underscore are private.
 * Field names are those of docs/format.md. docs/integrating.md is the guide, and example.c a whole program.
 */
#ifndef COOKER_TERRAIN_H
#define COOKER_TERRAIN_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef CT_NO_ZSTD
#include <zstd.h>
#endif

/* Define CT_NO_SIMD for the portable code alone. */
#if (defined(__SSE2__) || defined(_M_X64)) && !defined(CT_NO_SIMD)
#define CT_SSE2_
#include <emmintrin.h>
#endif

#include "ct_types.h"
#include "ct_bytes.h"
#include "ct_kinds.h"
#include "ct_grid.h"
#include "ct_chunks.h"
#include "ct_decode.h"
#include "ct_record_checks.h"
#include "ct_open.h"
#include "ct_tables.h"
#include "ct_parts.h"
#include "ct_ready.h"
#include "ct_load.h"
#include "ct_ground.h"
#include "ct_maps.h"
#include "ct_view.h"
#include "ct_frame.h"
#include "ct_skirts.h"
#include "ct_planner.h"
#include "ct_calls.h"
#include "ct_streaming.h"
#include "ct_gpu_formats.h"
#include "ct_uniforms.h"
#include "ct_scene_types.h"
#include "ct_holdings.h"
#include "ct_variants.h"
#include "ct_scene.h"
#include "ct_files.h"
#include "ct_resources.h"
#include "ct_lookups.h"
#include "ct_changes.h"
#include "ct_materials.h"
#include "ct_draws.h"
#undef CT_SSE2_
#undef CT_HEADER_BYTES_
#undef CT_RECORD_BYTES_
#undef CT_PART_HEADER_BYTES_
#undef CT_TERRAIN_BYTES_
#undef CT_LONGEST_ROW_BYTES_
#undef CT_KIND_COUNT_
#undef CT_RUN_PAGES_
#undef CT_NOTES_
#undef CT_IDLE_FRAMES_
#undef CT_REQUIRE_
#undef CT_TRY_
#endif
