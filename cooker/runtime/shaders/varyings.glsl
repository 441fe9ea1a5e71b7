// What the vertex stage hands to the fragment stage, each with its location for SPIR-V.

VARYING(0) FINE vec4 v_normal_paint_uv;
VARYING(1) FINE vec4 v_light_far_uv;
VARYING(2) FINE vec4 v_section;    // the place in the section (0 to 1), the LOD, the morph
VARYING(3) vec4 v_haze_fade;       // the place times the haze's density; the fade to far_color, unclamped
VARYING(4) FINE vec4 v_layers_01;  // two layers' coordinates, or what the material works them out from
#if defined(FOUR_LAYERS) || defined(TERRAIN_SPLAT_BATCH)
VARYING(5) FINE vec4 v_layers_23;
#endif
#ifdef TERRAIN_SPLAT_BATCH
VARYING(6) FINE vec4 v_coat_columns;  // alpha column + 32 * colour column + 128 * colour page
VARYING(7) FINE vec4 v_coat_rows;     // alpha row code + 64 * colour row
#endif
#ifdef HEIGHT_TEXTURE
FLAT_VARYING(8) highp vec2 v_section_index;
#endif
