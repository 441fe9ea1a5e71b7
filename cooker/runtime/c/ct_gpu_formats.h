/* ---- Texture formats in each graphics API ----------------------------------------------------------------- */

/* CT_OPENGL is OpenGL ES 3, WebGL 2, and desktop OpenGL from 4.3 on. */
typedef enum ct_api { CT_OPENGL, CT_OPENGL_ES2, CT_VULKAN, CT_METAL, CT_DIRECT3D } ct_api;

/* A format as OpenGL's internal format, a VkFormat, an MTLPixelFormat or a DXGI_FORMAT; 0 where the API has none.
 * `srgb` asks for the twin that decodes sRGB, if there is one. OpenGL ES 2 has none, and leaves that to the shader. */
static inline uint32_t ct_gpu_format(ct_api api, uint32_t format, int srgb) {
    /* Every ETC1 block is an ETC2 block too, so only OpenGL ES 2 needs ETC1's own format, which is an extension. */
    static const struct {
        uint16_t format, numbers[CT_DIRECT3D + 1][2]; /* linear, sRGB */
    } table[] = {
        /*                   OpenGL            OpenGL ES 2       Vulkan      Metal       Direct3D */
        {CT_R8,            {{0x8229, 0x8229}, {0x1909, 0x1909}, {9, 9},     {10, 10},   {61, 61}}},
        {CT_RG8,           {{0x822B, 0x822B}, {0x190A, 0x190A}, {16, 16},   {30, 30},   {49, 49}}},
        {CT_RGBA8,         {{0x8058, 0x8C43}, {0x1908, 0x1908}, {37, 43},   {70, 71},   {28, 29}}},
        {CT_HEIGHT_NORMAL, {{0x8058, 0x8058}, {0, 0},           {37, 37},   {70, 70},   {28, 28}}},
        {CT_BC1,           {{0x83F0, 0x8C4C}, {0x83F0, 0x83F0}, {131, 132}, {130, 131}, {71, 72}}},
        {CT_BC5,           {{0x8DBD, 0x8DBD}, {0, 0},           {141, 141}, {142, 142}, {83, 83}}},
        {CT_BC7,           {{0x8E8C, 0x8E8D}, {0, 0},           {145, 146}, {152, 153}, {98, 99}}},
        {CT_ETC1,          {{0x9274, 0x9275}, {0x8D64, 0x8D64}, {147, 148}, {180, 181}, {0, 0}}},
        {CT_ETC2_RGB,      {{0x9274, 0x9275}, {0, 0},           {147, 148}, {180, 181}, {0, 0}}},
        {CT_ETC2_RGBA,     {{0x9278, 0x9279}, {0, 0},           {151, 152}, {178, 179}, {0, 0}}},
        {CT_ASTC_4X4,      {{0x93B0, 0x93D0}, {0x93B0, 0x93B0}, {157, 158}, {204, 186}, {0, 0}}},
        {CT_ASTC_6X6,      {{0x93B4, 0x93D4}, {0x93B4, 0x93B4}, {165, 166}, {208, 190}, {0, 0}}},
        {CT_ASTC_8X8,      {{0x93B7, 0x93D7}, {0x93B7, 0x93B7}, {171, 172}, {212, 194}, {0, 0}}}};
    for (size_t row = 0; row < sizeof table / sizeof *table && (uint32_t)api <= CT_DIRECT3D; row++)
        if (table[row].format == format) return table[row].numbers[api][srgb != 0];
    return 0;
}

/* The `format` argument of glTexImage2D, whose `type` is GL_UNSIGNED_BYTE; 0 for a compressed format. */
static inline uint32_t ct_gl_pixel_format(ct_api api, uint32_t format) {
    if (format >= CT_BC1) return 0;
    if (api == CT_OPENGL_ES2) return ct_gpu_format(api, format, 0);
    return format == CT_R8 ? 0x1903 /* GL_RED */ : format == CT_RG8 ? 0x8227 /* GL_RG */ : 0x1908 /* GL_RGBA */;
}
