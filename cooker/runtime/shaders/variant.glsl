// What follows from the variant's defines.

#if defined(TERRAIN_HEIGHT_MIPS) || defined(TERRAIN_HEIGHT_SHEET)
#define HEIGHT_TEXTURE
#endif

#if defined(TERRAIN_FAR) || defined(TERRAIN_FADE) || defined(TERRAIN_TINT)
#define FAR_COLOR
#endif

#if defined(TERRAIN_SPLATS) || defined(TERRAIN_SPLAT_BATCH)
#define ATLASES
#endif

#ifdef TERRAIN_WEIGHTS
#ifdef TERRAIN_FULL_SHADING
#define FULL_LAYERS
#endif
#if defined(HEIGHT_TEXTURE) || (defined(FULL_LAYERS) && defined(TERRAIN_LAYER_ARRAYS))
#define LAYER_ARRAYS
#elif !defined(FULL_LAYERS)
#define FOUR_LAYERS
#endif
#endif

// How many layers a draw has uniforms for.
#if defined(LAYER_ARRAYS)
#define SLOTS 16
#elif defined(TERRAIN_SPLATS)
#define SLOTS 1
#else
#define SLOTS 4
#endif
