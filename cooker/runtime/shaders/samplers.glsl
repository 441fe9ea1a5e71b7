// The textures: each one's binding for SPIR-V, and a name for its wrap, filter and colour space, for languages
// that state those in the shader. Bindings leave room for arrays, which take a slot an element in Metal and Direct3D.

#ifdef HEIGHT_TEXTURE
SAMPLER(0, highp sampler2D u_heights, HEIGHTS);
#endif

#ifdef FRAGMENT_STAGE
#if !defined(HEIGHT_TEXTURE) || defined(TERRAIN_NORMAL_MAP)
SAMPLER(1, mediump sampler2D u_normals, DATA_MAP);
#endif
#ifdef TERRAIN_LIGHT
SAMPLER(2, mediump sampler2D u_light, DATA_MAP);
#endif
#ifdef FAR_COLOR
SAMPLER(3, mediump sampler2D u_far_color, COLOR_MAP);
#endif

#if defined(LAYER_ARRAYS)
SAMPLER(4, mediump sampler2D u_weights[4], DATA_MAP);
SAMPLER(8, mediump sampler2DArray u_layer_colors, LAYER_COLOR);
#if defined(FULL_LAYERS)
SAMPLER(12, mediump sampler2DArray u_layer_surfaces, LAYER_DATA);
#elif defined(TERRAIN_DETAIL_NORMALS)
SAMPLER(12, mediump sampler2DArray u_layer_normals, LAYER_DATA);
#endif
#elif defined(TERRAIN_WEIGHTS)
SAMPLER(4, mediump sampler2D u_weights[1], DATA_MAP);
SAMPLER(8, mediump sampler2D u_layer_colors[4], LAYER_COLOR);
#ifdef FULL_LAYERS
SAMPLER(12, mediump sampler2D u_layer_surfaces[4], LAYER_DATA);
#endif
#elif defined(TERRAIN_MONOCHROME)
SAMPLER(4, mediump sampler2D u_weights[1], DATA_MAP);
SAMPLER(8, mediump sampler2D u_monochrome, LAYER_DATA);
#elif defined(ATLASES)
#ifdef TERRAIN_SPLAT_BATCH
SAMPLER(8, mediump sampler2D u_color_pages[2], COLOR_ATLAS);
#else
SAMPLER(8, mediump sampler2D u_color_atlas, COLOR_ATLAS);
#endif
SAMPLER(12, mediump sampler2D u_alpha_atlas, ALPHA_ATLAS);
#endif
#endif
