shader_type spatial;
render_mode cull_disabled;
// The sea: clear where it is shallow, with foam along the shore.

uniform sampler2D depths : hint_depth_texture, filter_nearest;
uniform sampler2D waves : repeat_enable, filter_linear_mipmap_anisotropic;
uniform vec3 shallow_color : source_color = vec3(0.2, 0.62, 0.6);
uniform vec3 deep_color : source_color = vec3(0.01, 0.27, 0.44);

const float DEEP_METRES = 3.8;

void fragment() {
    vec3 behind = vec3(SCREEN_UV * 2.0 - 1.0, texture(depths, SCREEN_UV).r);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
    behind.z = behind.z * 2.0 - 1.0;
#endif
    vec4 bed = INV_VIEW_MATRIX * INV_PROJECTION_MATRIX * vec4(behind, 1.0);
    vec3 here = (INV_VIEW_MATRIX * vec4(VERTEX, 1.0)).xyz;
    float depth = clamp((here.y - bed.y / bed.w) / DEEP_METRES, 0.0, 1.0);

    vec2 swell = texture(waves, here.xz / 173.0 + TIME * 0.004).xy - 0.5;
    vec2 ripples = texture(waves, here.zx / 31.0 - TIME * 0.012).xy - 0.5;
    vec2 chop = texture(waves, here.xz / 7.0 + TIME * 0.03).xy - 0.5;
    vec2 slope = 0.45 * (swell + ripples + chop);
    float foam = 1.0 - smoothstep(0.01, 0.05, depth + 0.1 * ripples.x + 0.06 * chop.x);

    ALBEDO = mix(mix(shallow_color, deep_color, depth), vec3(0.8), foam);
    ALPHA = max(1.0 - exp(-11.0 * depth), 0.6 * foam) * smoothstep(0.0, 0.005, depth);
    NORMAL = mat3(VIEW_MATRIX) * normalize(vec3(slope.x, 1.0, slope.y));
    ROUGHNESS = 0.2;
    SPECULAR = 0.25;
}
