// Reading the atlases, for both ways of drawing splats.

// Pages repeat, so their upper half is reached from below 0, where mediump is twice as fine.
FINE vec2 atlas_uv(FINE vec2 corner, FINE vec2 offset) {
    return (corner - step(0.5, corner)) + offset;
}

// Alpha cells have no gutters: each mip is read between the centres of its own first and last texel.
// `cell` is its outer corner and its size, in UV.
FINE vec2 alpha_uv(FINE vec4 cell, FINE float texels) {
    FINE vec2 within = (0.5 + clamp(v_section.xy, 0.0, 1.0) * (texels - 1.0)) / texels;
    return atlas_uv(cell.xy, within * cell.zw);
}

#ifdef TERRAIN_ATLAS_MIPS
#define SAMPLE_PAGE(page, uv, mip) SAMPLE_MIP(page, uv, mip)

// Give it an unwrapped coordinate, which does not jump where the texture repeats.
float mip_for(FINE vec2 uv, float texels) {
    return log2(max(max(length(dFdx(uv) * texels), length(dFdy(uv) * texels)), 1.0));
}

float cell_alpha(FINE vec4 cell, float mip) {
    float finer = floor(mip);
    float texels = floor(u_alpha_texels * exp2(-finer) + 0.5);
    return mix(SAMPLE_MIP(u_alpha_atlas, alpha_uv(cell, texels), finer).r,
               SAMPLE_MIP(u_alpha_atlas, alpha_uv(cell, texels * 0.5), finer + 1.0).r, mip - finer);
}
#else
#define SAMPLE_PAGE(page, uv, mip) SAMPLE(page, uv)

float mip_for(FINE vec2 uv, float texels) {
    return 0.0;
}

float cell_alpha(FINE vec4 cell, float mip) {
    return SAMPLE(u_alpha_atlas, alpha_uv(cell, u_alpha_texels)).r;
}
#endif

float alpha_mip() {
    return min(mip_for(v_section.xy, u_alpha_texels), max(log2(u_alpha_texels) - 1.0, 0.0));
}
