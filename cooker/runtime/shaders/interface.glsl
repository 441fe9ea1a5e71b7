// All that the functions read. It declares the inputs of VERTEX_STAGE, of FRAGMENT_STAGE, or of both.

#include "variant.glsl"
#include "uniforms.glsl"
#include "samplers.glsl"
#include "varyings.glsl"
