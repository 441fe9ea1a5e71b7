// The terrain's fragment shader. It takes the same #version line and TERRAIN_* defines as terrain.vert.
// To light the ground your own way, define TERRAIN_NO_MAIN and append a main() that calls terrain_ground().

#define FRAGMENT_STAGE

#include "dialect.glsl"
precision mediump float;
precision mediump sampler2D;

#if defined(TERRAIN_SPIRV)
layout(location = 0) out vec4 terrain_pixel;
#elif __VERSION__ >= 300
out vec4 terrain_pixel;
#else
#define terrain_pixel gl_FragColor
#endif

#include "interface.glsl"
#include "ground.glsl"
#include "light.glsl"
#ifndef TERRAIN_NO_MAIN
void main() {
    Ground ground = terrain_ground();
    terrain_pixel = terrain_output(terrain_lit(ground), ground.coverage);
}
#endif
