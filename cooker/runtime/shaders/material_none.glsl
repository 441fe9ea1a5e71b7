// No layers: green lowland, dry upland and pale summits, with rock on the slopes.

vec4 paint(inout vec3 normal) {
    vec3 color = mix(vec3(0.13, 0.22, 0.08), vec3(0.36, 0.31, 0.16), smoothstep(0.05, 0.6, v_layers_01.x));
    color = mix(color, vec3(0.58, 0.56, 0.52), smoothstep(0.6, 1.0, v_layers_01.x));
    return vec4(mix(vec3(0.25, 0.22, 0.20), color, smoothstep(0.62, 0.88, normal.y)), 1.0);
}
