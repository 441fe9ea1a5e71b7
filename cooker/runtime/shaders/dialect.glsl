// The words that differ between GLSL ES 1.00, GLSL ES 3.00 and GLSL for SPIR-V. An engine with a shading language
// of its own defines these in its own way, and can then use the interface and the functions as they are.

#if __VERSION__ >= 300
#define SAMPLE texture
#define SAMPLE_MIP textureLod
#define TWO_CHANNELS rg
#else
#if defined(FRAGMENT_STAGE) && defined(TERRAIN_ATLAS_MIPS)
#extension GL_OES_standard_derivatives : require
#extension GL_EXT_shader_texture_lod : require
#endif
#define SAMPLE texture2D
#define SAMPLE_MIP texture2DLodEXT
#define TWO_CHANNELS ra  // LUMINANCE_ALPHA
#endif

// Coordinates take highp where there is any, and are kept small enough for mediump where there is not.
#if __VERSION__ >= 300 || defined(VERTEX_STAGE) || defined(GL_FRAGMENT_PRECISION_HIGH)
#define FINE highp
#else
#define FINE mediump
#endif

#define SAMPLER_PARAMETER(type) mediump type

#ifdef VERTEX_STAGE
#define IN_OR_OUT out
#else
#define IN_OR_OUT in
#endif

#ifdef TERRAIN_SPIRV
#define ATTRIBUTE(number, integers, floats) layout(location = number) in integers
#define VARYING(number) layout(location = number) IN_OR_OUT
#define FLAT_VARYING(number) layout(location = number) flat IN_OR_OUT
#define UNIFORM
#define SAMPLER(number, declaration, state) layout(set = 1, binding = number) uniform declaration
#else
#if __VERSION__ >= 300
#define ATTRIBUTE(number, integers, floats) in floats
#define VARYING(number) IN_OR_OUT
#define FLAT_VARYING(number) flat IN_OR_OUT
#else
#define ATTRIBUTE(number, integers, floats) attribute floats
#define VARYING(number) varying
#endif
#define UNIFORM uniform
#define SAMPLER(number, declaration, state) uniform declaration
#endif
