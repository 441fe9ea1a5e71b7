/* Flies over a terrain on OpenGL ES, streaming as it goes, and saves the last frame as terrain.ppm.
 *
 *     cc -O2 example.c -lzstd -lEGL -lGLESv2 -lm -o example
 *     ./example island.android.terrain [DEVICE]
 *
 * Run it beside terrain.vert and terrain.frag. It needs no window, and takes OpenGL ES 2 where there is no ES 3.
 * An engine needs its own `create`, `destroy` and `draw`. The rest is EGL, a camera and a file.
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cooker_terrain.h"

#ifndef WIDTH
#define WIDTH 640
#define HEIGHT 360
#endif
#define FRAMES 20
#define CHANGES_A_FRAME 40
#define MAX_UNIFORMS 40

static void fail(const char *problem, const char *detail) {
    fprintf(stderr, "error: %s%s\n", problem, detail);
    exit(1);
}

static void check(ct_status status) {
    if (status != CT_OK) fail(ct_status_text(status), "");
}

/* ---- Buffers and textures ---- */

static int is_es3;

static GLenum texture_target(ct_resource_type type) {
    return type == CT_TEXTURE_ARRAY ? GL_TEXTURE_2D_ARRAY : GL_TEXTURE_2D;
}

static GLuint create_texture(const ct_resource *texture) {
    GLenum target = texture_target(texture->type), format = texture->gpu_format, pixels = texture->gl_pixel_format;
    GLint wrap = texture->repeats ? GL_REPEAT : GL_CLAMP_TO_EDGE, level_count = (GLint)texture->level_count;
    GLsizei slices = (GLsizei)texture->slice_count;
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(target, name);
    glTexParameteri(target, GL_TEXTURE_WRAP_S, wrap);
    glTexParameteri(target, GL_TEXTURE_WRAP_T, wrap);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, level_count > 1 ? GL_LINEAR_MIPMAP_LINEAR : GL_LINEAR);
    if (is_es3) glTexParameteri(target, GL_TEXTURE_MAX_LEVEL, level_count - 1);
    for (GLint mip = 0; mip < level_count; mip++) {
        const ct_level *level = &texture->levels[mip];
        const uint8_t *data = texture->data + level->offset;
        GLsizei width = (GLsizei)level->width, height = (GLsizei)level->height, bytes = (GLsizei)level->bytes;
        if (target == GL_TEXTURE_2D && pixels)
            glTexImage2D(target, mip, (GLint)format, width, height, 0, pixels, GL_UNSIGNED_BYTE, data);
        else if (target == GL_TEXTURE_2D)
            glCompressedTexImage2D(target, mip, format, width, height, 0, bytes, data);
        else if (pixels)
            glTexImage3D(target, mip, (GLint)format, width, height, slices, 0, pixels, GL_UNSIGNED_BYTE, data);
        else
            glCompressedTexImage3D(target, mip, format, width, height, slices, 0, bytes, data);
    }
    if (glGetError()) fail("this GPU refuses a texture of the package; cook it for another platform", "");
    return name;
}

static ct_handle create(void *user, const ct_resource *resource) {
    GLenum target = resource->type == CT_INDEX_BUFFER ? GL_ELEMENT_ARRAY_BUFFER : GL_ARRAY_BUFFER;
    GLuint name;
    (void)user;
    if (resource->type == CT_TEXTURE || resource->type == CT_TEXTURE_ARRAY) return create_texture(resource);
    glGenBuffers(1, &name);
    glBindBuffer(target, name);
    glBufferData(target, (GLsizeiptr)resource->bytes, resource->data, GL_STATIC_DRAW);
    return name;
}

static void destroy(void *user, ct_resource_type type, ct_handle handle) {
    GLuint name = (GLuint)handle;
    (void)user;
    if (type == CT_TEXTURE || type == CT_TEXTURE_ARRAY) glDeleteTextures(1, &name);
    else glDeleteBuffers(1, &name);
}

/* ---- Programs ---- */

typedef struct program_uniform {
    const ct_uniform *source;
    GLint location, count;
    GLenum type;
} program_uniform;

typedef struct program {
    GLuint name;
    program_uniform uniforms[MAX_UNIFORMS];
    int uniform_count, has_texture_units;
} program;

static program programs[CT_MAX_VARIANTS];

static void attach_shader(GLuint to, GLenum stage, const char *preamble, const char *path) {
    static char text[1 << 17], log[4096];
    FILE *file = fopen(path, "rb");
    if (!file) fail("run this in the folder that has ", path);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    const char *pieces[] = {preamble, text};
    GLuint shader = glCreateShader(stage);
    GLint is_compiled;
    glShaderSource(shader, 2, pieces, NULL);
    glCompileShader(shader);
    glGetShaderiv(shader, GL_COMPILE_STATUS, &is_compiled);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    if (!is_compiled) fail("a shader does not compile: ", log);
    glAttachShader(to, shader);
    glDeleteShader(shader);
}

static void build_program(program *built, const ct_variant *variant) {
    char text[4096];
    GLint is_linked, count;
    built->name = glCreateProgram();
    attach_shader(built->name, GL_VERTEX_SHADER, variant->preamble, "terrain.vert");
    attach_shader(built->name, GL_FRAGMENT_SHADER, variant->preamble, "terrain.frag");
    glBindAttribLocation(built->name, 0, "a_grid");
    glBindAttribLocation(built->name, 1, "a_lod");
    glBindAttribLocation(built->name, 2, "a_heights");
    glLinkProgram(built->name);
    glGetProgramiv(built->name, GL_LINK_STATUS, &is_linked);
    glGetProgramInfoLog(built->name, sizeof text, NULL, text);
    if (!is_linked) fail("the shaders do not link: ", text);
    glGetProgramiv(built->name, GL_ACTIVE_UNIFORMS, &count);
    for (GLuint number = 0; number < (GLuint)count; number++) {
        program_uniform uniform;
        glGetActiveUniform(built->name, number, sizeof text, NULL, &uniform.count, &uniform.type, text);
        uniform.location = glGetUniformLocation(built->name, text);
        uniform.source = ct_find_uniform(text);
        if (uniform.source) built->uniforms[built->uniform_count++] = uniform;
    }
}

/* ---- Drawing ---- */

static void set_uniform(const program_uniform *uniform, const ct_uniforms *from) {
    ct_uniform_values values;
    ct_get_uniform(from, uniform->source, &values);
    switch (uniform->type) {
    case GL_FLOAT: glUniform1fv(uniform->location, uniform->count, values.floats); break;
    case GL_FLOAT_VEC2: glUniform2fv(uniform->location, uniform->count, values.floats); break;
    case GL_FLOAT_VEC3: glUniform3fv(uniform->location, uniform->count, values.floats); break;
    case GL_FLOAT_VEC4: glUniform4fv(uniform->location, uniform->count, values.floats); break;
    case GL_FLOAT_MAT4: glUniformMatrix4fv(uniform->location, uniform->count, GL_FALSE, values.floats); break;
    case GL_INT: glUniform1iv(uniform->location, uniform->count, values.ints); break;
    case GL_INT_VEC2: glUniform2iv(uniform->location, uniform->count, values.ints); break;
    case GL_INT_VEC4: glUniform4iv(uniform->location, uniform->count, values.ints); break;
    }
}

static void draw(const ct_draw_call *call) {
    program *used = &programs[call->variant];
    glUseProgram(used->name);
    for (int k = 0; k < used->uniform_count; k++) set_uniform(&used->uniforms[k], &call->uniforms);
    for (GLuint unit = 0; unit < call->texture_count; unit++) {
        const ct_binding *binding = &call->textures[unit];
        if (!used->has_texture_units) glUniform1i(glGetUniformLocation(used->name, binding->name), (GLint)unit);
        glActiveTexture(GL_TEXTURE0 + unit);
        glBindTexture(texture_target(binding->type), (GLuint)binding->texture);
    }
    used->has_texture_units = 1;
    for (GLuint k = 0; k < 3; k++) {
        glDisableVertexAttribArray(k);
        if (!call->vertex_buffers[k]) continue;
        glBindBuffer(GL_ARRAY_BUFFER, (GLuint)call->vertex_buffers[k]);
        glVertexAttribPointer(k, k < 2 ? 4 : 2, k < 2 ? GL_UNSIGNED_BYTE : GL_UNSIGNED_SHORT, GL_FALSE, 0, NULL);
        glEnableVertexAttribArray(k);
    }
    if (call->blend == CT_BLEND_OFF) glDisable(GL_BLEND);
    else glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, call->blend == CT_BLEND_ADD ? GL_ONE : GL_ONE_MINUS_SRC_ALPHA);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, (GLuint)call->index_buffer);
    GLenum index_type = call->index_bytes == 2 ? GL_UNSIGNED_SHORT : GL_UNSIGNED_INT;
    glDrawElements(GL_TRIANGLES, (GLsizei)call->index_count, index_type, NULL);
}

static ct_frame draw_frame(ct_scene *scene, const ct_camera *camera) {
    ct_frame frame;
    check(ct_plan_frame(scene, camera, &frame));
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    for (size_t k = 0; k < frame.count; k++) draw(&frame.draws[k]);
    if (glGetError()) fail("OpenGL refuses a draw call", "");
    return frame;
}

/* Makes the most urgent changes, and returns how many. A game would run ct_read_change on other threads first. */
static size_t stream(ct_scene *scene, ct_point camera, size_t most) {
    ct_changes plan;
    check(ct_plan_streaming(scene, camera, NULL, 0, &plan));
    if (most > plan.count) most = plan.count;
    for (size_t k = 0; k < most; k++) check(ct_apply_change(scene, &plan.changes[k]));
    return most;
}

/* ---- The program around them ---- */

static void start_opengl(void) {
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_ES2_BIT,
                             EGL_RED_SIZE, 8, EGL_GREEN_SIZE, 8, EGL_BLUE_SIZE, 8, EGL_DEPTH_SIZE, 24, EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, WIDTH, EGL_HEIGHT, HEIGHT, EGL_NONE};
    const EGLint es3[] = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE}, es2[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    EGLConfig config;
    EGLint count = 0;
    if (display == EGL_NO_DISPLAY) display = eglGetDisplay(EGL_DEFAULT_DISPLAY);
    if (eglInitialize(display, NULL, NULL)) eglChooseConfig(display, wanted, &config, 1, &count);
    if (!count) fail("EGL finds no driver for OpenGL ES; install Mesa", "");
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, es3);
    is_es3 = context != EGL_NO_CONTEXT;
    if (!is_es3) context = eglCreateContext(display, config, EGL_NO_CONTEXT, es2);
    if (!context || !eglMakeCurrent(display, surface, surface, context)) fail("EGL gives no OpenGL ES context", "");
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glEnable(GL_CULL_FACE);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_LEQUAL);
    glClearColor(0.77f, 0.84f, 0.91f, 1);
}

static ct_scene *open_scene(const char *path, const char *device) {
    const char *extensions = (const char *)glGetString(GL_EXTENSIONS);
    ct_scene *scene;
    ct_options options;
    memset(&options, 0, sizeof options);
    options.device = device;
    options.api = is_es3 ? CT_OPENGL : CT_OPENGL_ES2;
    options.es2_atlas_mips = strstr(extensions, "_shader_texture_lod") && strstr(extensions, "_standard_derivatives");
    options.encode_srgb = 1;
    options.create = create;
    options.destroy = destroy;
    check(ct_open_file(&scene, path, &options));
    for (uint32_t k = 0; k < scene->variant_count; k++) build_program(&programs[k], &scene->variants[k]);
    for (uint32_t k = 0; k < scene->package.part_count; k++)
        if (!ct_has_part(scene, k))
            fprintf(stderr, "warning: the part %s is missing\n", ct_get_part(&scene->package, k).name);
    return scene;
}

/* `toward` is the direction in which it looks, and `fov` the height of its view in degrees. It sees without end. */
static ct_camera make_camera(ct_point position, ct_point toward, double fov, double aspect, double nearest) {
    double level = hypot(toward.x, toward.z), length = hypot(level, toward.y), zoom = 1 / tan(fov * acos(-1) / 360);
    double forward[3] = {toward.x / length, toward.y / length, toward.z / length};
    double right[3] = {-toward.z / level, 0, toward.x / level};
    double up[3] = {-right[2] * forward[1], level / length, right[0] * forward[1]};
    ct_camera camera = {position, {0}};
    for (int axis = 0; axis < 3; axis++) {
        camera.view_projection[4 * axis] = (float)(right[axis] * zoom / aspect);
        camera.view_projection[4 * axis + 1] = (float)(up[axis] * zoom);
        camera.view_projection[4 * axis + 2] = camera.view_projection[4 * axis + 3] = (float)forward[axis];
    }
    camera.view_projection[14] = (float)(-2 * nearest);
    return camera;
}

/* From the south rim toward the middle, as `progress` goes from 0 to 1. */
static ct_camera fly(const ct_scene *scene, double progress) {
    const double *origin = scene->package.terrain.origin;
    double width = ct_ground_end(&scene->package, 0) - origin[0], depth = ct_ground_end(&scene->package, 1) - origin[1];
    ct_point position = {origin[0] + 0.45 * width, 0, origin[1] + (1 - 0.22 * progress) * depth};
    ct_point toward = {0.1, -0.15, -1};
    position.y = ct_height_at(scene, position.x, position.z) + depth / 40;
    return make_camera(position, toward, 60, (double)WIDTH / HEIGHT, depth / 2000);
}

static void save_picture(FILE *file) {
    static uint8_t pixels[HEIGHT][WIDTH][4];
    glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    fprintf(file, "P6 %d %d 255\n", WIDTH, HEIGHT);
    for (int row = HEIGHT - 1; row >= 0; row--)
        for (int column = 0; column < WIDTH; column++) fwrite(pixels[row][column], 1, 3, file);
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3) fail("usage: example PACKAGE [DEVICE]", "");
    start_opengl();
    ct_scene *scene = open_scene(argv[1], argc > 2 ? argv[2] : NULL);
    while (stream(scene, fly(scene, 0).position, SIZE_MAX)) continue; /* a game shows its loading screen here */
    for (int number = 1; number <= FRAMES; number++) {
        ct_camera camera = fly(scene, (double)number / FRAMES);
        size_t changes = stream(scene, camera.position, CHANGES_A_FRAME), triangles = 0;
        ct_frame frame = draw_frame(scene, &camera);
        for (size_t k = 0; k < frame.count; k++) triangles += frame.draws[k].index_count / 3;
        printf("frame %d: %zu changes, %zu draw calls, %zu triangles\n", number, changes, frame.count, triangles);
    }
    FILE *file = fopen("terrain.ppm", "wb");
    if (file) save_picture(file);
    if (!file || fclose(file)) fail("cannot write ", "terrain.ppm");
    puts("The last frame is in terrain.ppm.");
    ct_close(scene);
    return 0;
}
