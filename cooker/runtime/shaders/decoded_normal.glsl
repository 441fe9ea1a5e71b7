// A normal from its two stored channels. Either stage can use this.

float upward(vec2 tilt) {
    return sqrt(max(1.0 - dot(tilt, tilt), 0.0001));
}

vec3 decoded_normal(vec2 stored) {
    vec2 slope = (stored * 255.0 - 128.0) / 127.0;
    return vec3(slope.x, upward(slope), slope.y);
}
