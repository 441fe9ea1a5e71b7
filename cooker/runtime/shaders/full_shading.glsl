// Full shading: blending by height, normals, roughness, occlusion, triplanar projection, detiling and tint.
// Branches here differ from pixel to pixel, so layers are read only with gradients that were taken before them.

#ifdef LAYER_ARRAYS
#define LAYER_SAMPLER SAMPLER_PARAMETER(sampler2DArray)
#define LAYER_UV(uv, slice) vec3(uv, slice)
#else
#define LAYER_SAMPLER SAMPLER_PARAMETER(sampler2D)
#define LAYER_UV(uv, slice) uv
#endif

#ifdef TERRAIN_TINT
// A colour is divided by this one, which would magnify the error of to_linear() in the darks.
vec3 exactly_linear(vec3 srgb) {
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

float greyness(vec3 color) {
    return min(color.r, min(color.g, color.b)) / max(max(color.r, 0.002), max(color.g, color.b));
}

// Block compression puts the far colour's hue a little off, most where layers meet, and grey ground shows that as
// a cast. So the greyer a pixel is, and the more it is so than the paint's mean, the larger a change of hue must be.
highp vec3 without_cast(highp vec3 factor, vec3 color, vec3 mean) {
    highp float brightness = max(dot(factor, vec3(0.3, 0.6, 0.1)), 0.001);
    highp vec3 hue = factor / brightness - 1.0;
    highp float doubt = 0.25 * greyness(color) + 3.0 * max(greyness(color) - greyness(mean), 0.0);
    return brightness * (1.0 + hue * dot(hue, hue) / (dot(hue, hue) + doubt * doubt + 1e-6));
}
#endif

const int HAS_NORMAL = 2, HAS_ROUGHNESS = 4, HAS_OCCLUSION = 8, IS_TRIPLANAR = 16, IS_DETILED = 32;
const int HAS_SURFACE = HAS_NORMAL | HAS_ROUGHNESS | HAS_OCCLUSION;

// The lowest and the highest texel of a layer differ by a factor of 2 to this power in their share of a pixel.
const float HEIGHT_CONTRAST = 20.0;

// Where a pixel lies, in metres from the camera.
struct Pixel {
    highp vec3 place, across, down;
    vec3 planes;       // the shares of the projections along x, y and z
    highp float size;  // the side of a square as large as the pixel's ground
};

// The same on one plane, in a layer's repeats.
struct Lookup {
    highp vec2 uv, whole, across, down;
};

struct Texels {
    vec4 color;    // linear; the rank of the height in alpha
    vec4 surface;  // occlusion, the normal's y, roughness, the normal's x
};

// Sums over layers, each weighted by its score. Scores span far more than mediump holds.
struct Blend {
    highp vec3 color, tilt;
    highp vec2 finish;
    highp float total;
};

// Shares of those among three values that are within `overlap` of the greatest. The others need no read.
vec3 leading_shares(vec3 values, float overlap) {
    vec3 lead = max(values - max(values.x, max(values.y, values.z)) + overlap, 0.0);
    lead *= lead;
    return lead / (lead.x + lead.y + lead.z);
}

#ifdef TERRAIN_DETILE
highp vec2 patch_offset(highp vec2 corner) {
    highp uvec2 cell = uvec2(ivec2(corner) & ivec2(255));
    highp uint mixed = (cell.x + 256u * cell.y + 1u) * 0x9E3779B1u;
    mixed = (mixed ^ (mixed >> 15u)) * 0x85EBCA77u;
    mixed ^= mixed >> 13u;
    return vec2(uvec2(mixed >> 24u, (mixed >> 16u) & 255u)) / 256.0;
}

// In a lattice of triangles a little smaller than a repeat. 1024 repeats move it by a multiple of 256 cells.
highp vec2 lattice_place(highp vec2 uv) {
    return vec2(1.25 * uv.x - 0.75 * uv.y, 1.5 * uv.y);
}
#endif

void add_texels(inout Texels sum, float share, LAYER_SAMPLER colors, LAYER_SAMPLER surfaces, vec2 slices,
                int features, Lookup at, highp vec2 offset) {
    highp vec2 uv = at.uv + offset;
    vec4 texel = textureGrad(colors, LAYER_UV(uv, slices.x), at.across, at.down);
    sum.color += share * vec4(texel_color(texel), texel.a);
    if ((features & HAS_SURFACE) == 0) return;
    sum.surface += share * textureGrad(surfaces, LAYER_UV(uv, slices.y), at.across, at.down);
}

// A detiled layer is hexagonal patches, one around each corner of the lattice, each shifted in its own way.
Texels plane_texels(LAYER_SAMPLER colors, LAYER_SAMPLER surfaces, vec2 slices, int features, Lookup at) {
    Texels sum = Texels(vec4(0.0), vec4(0.0));
#ifdef TERRAIN_DETILE
    if ((features & IS_DETILED) != 0) {
        highp vec2 place = lattice_place(at.uv) + lattice_place(at.whole), cell = floor(place);
        vec2 within = place - cell;
        float upper = within.x + within.y > 1.0 ? 1.0 : 0.0;
        vec3 nearness = vec3(abs(1.0 - within.x - within.y), mix(within, 1.0 - within.yx, upper));
        vec3 shares = leading_shares(nearness, 0.3);
        vec3 corners_x = vec3(upper, 1.0, 0.0), corners_y = vec3(upper, 0.0, 1.0);
        for (int n = 0; n < 3; n++) {
            if (shares[n] == 0.0) continue;
            highp vec2 offset = patch_offset(cell + vec2(corners_x[n], corners_y[n]));
            add_texels(sum, shares[n], colors, surfaces, slices, features, at, offset);
        }
        return sum;
    }
#endif
    add_texels(sum, 1.0, colors, surfaces, slices, features, at, vec2(0.0));
    return sum;
}

// A direction as u and v on the plane across an axis. On a side, the image's up is the world's.
highp vec2 on_plane(highp vec3 direction, int axis) {
    return axis == 1 ? direction.xz : vec2(axis == 0 ? direction.z : direction.x, -direction.y);
}

vec3 from_plane(vec2 uv, int axis) {
    return axis == 1 ? vec3(uv.x, 0.0, uv.y) : axis == 0 ? vec3(0.0, -uv.y, uv.x) : vec3(uv.x, -uv.y, 0.0);
}

// The share of its heights' variance that a layer keeps at this pixel's mip; 0 for a layer without heights.
float height_variance(int slot, Pixel pixel) {
    highp float grain = u_layer_features[slot].y, filtered = pixel.size * u_layer_uv[slot].z;
    return grain > 0.0 ? grain * grain / (grain * grain + filtered * filtered) : 0.0;
}

// Heights alone would even out the layers' shares. Raising the weights to this power undoes that, so on average
// each layer shows as much as it was painted, at any distance. `variance` is the mean of the contending layers'.
float weight_power(float variance) {
    return sqrt(1.0 + 0.036 * HEIGHT_CONTRAST * HEIGHT_CONTRAST * variance);
}

void add_layer(inout Blend blend, LAYER_SAMPLER colors, LAYER_SAMPLER surfaces, vec2 slices, int slot,
               highp float weight, float power, Pixel pixel) {
    if (weight == 0.0) return;
    int features = int(u_layer_features[slot].x);
    highp float scale = u_layer_uv[slot].z;
    highp vec4 repeats = u_layer_repeats[slot];
    highp vec3 place = pixel.place * scale + vec3(u_layer_uv[slot].x, repeats.w, u_layer_uv[slot].y);
    Texels sum = Texels(vec4(0.0), vec4(0.0));
    vec3 tilt = vec3(0.0);
#ifdef TERRAIN_TRIPLANAR
    vec3 planes = (features & IS_TRIPLANAR) != 0 ? pixel.planes : vec3(0.0, 1.0, 0.0);
    for (int axis = 0; axis < 3; axis++) {
        float share = planes[axis];
        if (share == 0.0) continue;
#else
    {
        const int axis = 1;
        const float share = 1.0;
#endif
        Lookup at = Lookup(on_plane(place, axis), on_plane(repeats.xyz, axis),
                           on_plane(pixel.across, axis) * scale, on_plane(pixel.down, axis) * scale);
        Texels texels = plane_texels(colors, surfaces, slices, features, at);
        sum.color += share * texels.color;
        sum.surface += share * texels.surface;
        tilt += share * from_plane((texels.surface.ag * 2.0 - 1.0) * vec2(1.0, -1.0), axis);
    }
    highp float rise = u_layer_features[slot].y > 0.0 ? HEIGHT_CONTRAST * (sum.color.a - 0.5) : 0.0;
    highp float score = exp2(power * log2(weight) + rise);
    blend.total += score;
    blend.color += score * sum.color.rgb;
    if ((features & HAS_NORMAL) != 0) blend.tilt += score * tilt;
    blend.finish += score * vec2((features & HAS_ROUGHNESS) != 0 ? sum.surface.b : 1.0,
                                 (features & HAS_OCCLUSION) != 0 ? sum.surface.r : 1.0);
}

// `finish` is the roughness and the occlusion.
vec4 paint(inout vec3 normal, inout vec2 finish) {
    Pixel pixel;
    pixel.place = v_layers_01.xzy;
    pixel.across = dFdx(pixel.place);
    pixel.down = dFdy(pixel.place);
    pixel.size = sqrt(length(cross(pixel.across, pixel.down)));
    pixel.planes = leading_shares(abs(normal), 0.25);
#ifdef LAYER_ARRAYS
    mat4 weights = slot_weights();
    int slot_count = u_slot_count;
    ivec2 own = u_pass_slots;
#else
    mat4 weights = mat4(texture(u_weights[0], v_normal_paint_uv.zw), vec4(0.0), vec4(0.0), vec4(0.0));
    const int slot_count = SLOTS;
    const ivec2 own = ivec2(0, SLOTS);
#endif

    highp float coverage = 0.0, contention = 1e-9, variance = 0.0;
    for (int slot = 0; slot < slot_count; slot++) {
        highp float weight = weights[slot >> 2][slot & 3], contended = weight * max(1.0 - weight, 0.0);
        if (slot >= own.x && slot < own.y) coverage += weight;
        contention += contended;
        variance += contended * height_variance(slot, pixel);
    }
    if (coverage == 0.0) return vec4(0.0);
    float power = weight_power(variance / contention);

    Blend blend = Blend(vec3(0.0), vec3(0.0), vec2(0.0), 1e-30);
#ifdef LAYER_ARRAYS
    // Every pass blends all the layers, so the passes add up to the same colour however they are divided.
    for (int slot = 0; slot < slot_count; slot++) {
        float weight = weights[slot >> 2][slot & 3];
        add_layer(blend, u_layer_colors, u_layer_surfaces, u_layer_slices[slot], slot, weight, power, pixel);
    }
#else
    // Only a constant may choose among samplers.
    add_layer(blend, u_layer_colors[0], u_layer_surfaces[0], vec2(0.0), 0, weights[0][0], power, pixel);
    add_layer(blend, u_layer_colors[1], u_layer_surfaces[1], vec2(0.0), 1, weights[0][1], power, pixel);
    add_layer(blend, u_layer_colors[2], u_layer_surfaces[2], vec2(0.0), 2, weights[0][2], power, pixel);
    add_layer(blend, u_layer_colors[3], u_layer_surfaces[3], vec2(0.0), 3, weights[0][3], power, pixel);
#endif

    float near = 1.0 - clamp(v_haze_fade.w, 0.0, 1.0);
    vec3 tilt = blend.tilt / blend.total * near;
    tilt -= normal * dot(normal, tilt);
    normal = normalize(normal * sqrt(max(1.0 - dot(tilt, tilt), 0.0001)) + tilt);
    finish = mix(finish, blend.finish / blend.total, near);
    vec3 color = blend.color / blend.total;
#ifdef TERRAIN_TINT
    // All layers take one factor, so they keep their own colours where heights divide them.
    highp vec4 painted = vec4(0.0);
    for (int slot = 0; slot < slot_count; slot++) {
        painted += weights[slot >> 2][slot & 3] * vec4(exactly_linear(u_tints[slot]), 1.0);
    }
    vec3 mean = max(painted.rgb / painted.a, 0.002);
    highp vec3 factor = without_cast(far_color() / mean, color, mean);
    color = min(color * mix(vec3(1.0), factor, u_color_tint), 1.0);
#endif
    return vec4(color, min(coverage, 1.0));
}
