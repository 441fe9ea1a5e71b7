    // These are statements, with `placed` in scope, since some languages set varyings only in a stage's main function.
    v_normal_paint_uv = placed.normal_paint_uv;
    v_light_far_uv = placed.light_far_uv;
    v_section = placed.section;
    v_haze_fade = placed.haze_fade;
    v_layers_01 = placed.layers_01;
#if defined(FOUR_LAYERS) || defined(TERRAIN_SPLAT_BATCH)
    v_layers_23 = placed.layers_23;
#endif
#ifdef TERRAIN_SPLAT_BATCH
    v_coat_columns = placed.coat_columns;
    v_coat_rows = placed.coat_rows;
#endif
#ifdef HEIGHT_TEXTURE
    v_section_index = placed.section_index;
#endif
