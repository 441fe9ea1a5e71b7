// The terrain's vertex shader. Put a #version line and the variant's TERRAIN_* defines before it;
// the cooker's docs/shaders.md lists them, and every input.

#define VERTEX_STAGE

#include "dialect.glsl"
precision highp float;

// Neighbouring sections, and the passes over one section, may be drawn by different variants.
invariant gl_Position;

#include "interface.glsl"
#include "attributes.glsl"
#include "vertex.glsl"
void main() {
#ifdef HEIGHT_TEXTURE
    TerrainVertex placed = terrain_vertex(vec4(a_grid), vec4(a_lod), vec2(0.0));
#else
    TerrainVertex placed = terrain_vertex(vec4(a_grid), vec4(a_lod), vec2(a_heights));
#endif
    gl_Position = u_view_projection * vec4(placed.place, 1.0);

#include "set_varyings.glsl"
}
