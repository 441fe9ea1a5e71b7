// Splats in batches: four coats a pass.

// A row code is 0 for no coat, 1 for a base, and otherwise the alpha cell's row + 2.
float coat_alpha(float column, float row_code, float mip) {
    if (row_code < 2.0) return row_code;
    return cell_alpha(vec4(vec2(column, row_code - 2.0) * u_alpha_size, u_alpha_size), mip);
}

// How much of the pixel each coat keeps under the later ones.
vec4 coat_shares() {
    vec4 columns = mod(floor(v_coat_columns + 0.5), 32.0), codes = mod(floor(v_coat_rows + 0.5), 64.0);
    float mip = alpha_mip();
    vec4 shares = vec4(coat_alpha(columns.x, codes.x, mip), coat_alpha(columns.y, codes.y, mip),
                       coat_alpha(columns.z, codes.z, mip), coat_alpha(columns.w, codes.w, mip));
    shares.x *= 1.0 - shares.y;
    shares.xy *= 1.0 - shares.z;
    shares.xyz *= 1.0 - shares.w;
    return shares;
}

// Where the gutter is under half a texel, the sample keeps away from the cell's border. The last mip is the one
// where a cell is one 4 x 4 block; past it the sample moves to the cell's centre, so that nothing shimmers.
vec3 coat_color(float share, FINE vec2 uv, float column, float row) {
    bool second = column >= 4.0;
    FINE vec4 cell = second ? u_color_cells[1] : u_color_cells[0];
    float wanted = mip_for(uv, cell.z * (1.0 - 2.0 * cell.w));
    if (share == 0.0) return vec3(0.0);
    float mip = min(wanted, max(log2(cell.z) - 2.0, 0.0));
    float border = min(0.5 * exp2(ceil(mip)) / cell.z, 0.5);
    FINE vec2 within = clamp(cell.w + fract(uv) * (1.0 - 2.0 * cell.w), border, 1.0 - border);
    within += (0.5 - within) * clamp(0.5 * (wanted - mip), 0.0, 1.0);
    FINE vec2 place = atlas_uv(vec2(mod(column, 4.0), row) * cell.xy, within * cell.xy);
    if (second) return share * texel_color(SAMPLE_PAGE(u_color_pages[1], place, mip));
    return share * texel_color(SAMPLE_PAGE(u_color_pages[0], place, mip));
}

vec4 paint(inout vec3 normal) {
    vec4 shares = coat_shares();
    vec4 columns = floor((v_coat_columns + 0.5) / 32.0), rows = floor((v_coat_rows + 0.5) / 64.0);
    vec3 color = coat_color(shares.x, v_layers_01.xy, columns.x, rows.x)
               + coat_color(shares.y, v_layers_01.zw, columns.y, rows.y)
               + coat_color(shares.z, v_layers_23.xy, columns.z, rows.z)
               + coat_color(shares.w, v_layers_23.zw, columns.w, rows.w);
    float coverage = dot(shares, vec4(1.0));
    return vec4(color / max(coverage, 0.001), coverage);
}
