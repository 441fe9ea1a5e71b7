// The attributes: each one's location and type for SPIR-V, and its type for OpenGL.

ATTRIBUTE(0, uvec4, vec4) a_grid;  // i, j, section x, section z
ATTRIBUTE(1, uvec4, vec4) a_lod;   // LOD, its quads, the next LOD's quads
#ifndef HEIGHT_TEXTURE
ATTRIBUTE(2, uvec2, vec2) a_heights;  // the value, and the morph target's
#endif
