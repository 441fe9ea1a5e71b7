shader_type sky;
// A blue sky with a layer of still clouds.

uniform sampler2D clouds : repeat_enable, filter_linear;
uniform vec3 zenith_color : source_color = vec3(0.24, 0.46, 0.78);
uniform vec3 horizon_color : source_color = vec3(0.74, 0.84, 0.94);

void sky() {
    float up = max(EYEDIR.y, 0.0);
    vec2 place = 0.22 * EYEDIR.xz / (up + 0.16);
    float thickness = texture(clouds, place).r;
    float wisps = 0.16 * (texture(clouds, 4.7 * place).r - 0.5);
    float toward_sun = texture(clouds, place + 0.012 * LIGHT0_DIRECTION.xz).r;
    vec3 cloud = mix(vec3(0.68, 0.73, 0.83), vec3(0.98, 0.96, 0.93), smoothstep(-0.1, 0.06, thickness + 0.5 * wisps - toward_sun));
    float cover = smoothstep(0.56, 0.74, thickness + wisps) * smoothstep(0.0, 0.12, up);
    COLOR = mix(mix(zenith_color, horizon_color, exp(-4.5 * up)), cloud, cover);
}
