/* Drives example.c's own functions, and watches the calls that they make to OpenGL.
 *
 *     gl_flight PACKAGE DEVICE           draws a frame for each question on stdin
 *     gl_flight PACKAGE DEVICE example   is the example itself
 *
 * A question is eight doubles: a position, a direction, the view's height in degrees, and the most changes to make, or
 * -1 for all. An answer is a line of JSON, with a row for each glDrawElements: u_sections, u_first_section, and the
 * triangles of each LOD, by a_lod. The frames go into frames.ppm.
 */
#include <GLES3/gl3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint8_t *buffers[1 << 16];
static int is_watching;

static GLuint current(GLenum binding) {
    GLint name;
    glGetIntegerv(binding, &name);
    return (GLuint)name;
}

static void spied_buffer_data(GLenum target, GLsizeiptr bytes, const void *data, GLenum usage) {
    GLuint name = current(target == GL_ARRAY_BUFFER ? GL_ARRAY_BUFFER_BINDING : GL_ELEMENT_ARRAY_BUFFER_BINDING);
    buffers[name] = (uint8_t *)memcpy(realloc(buffers[name], (size_t)bytes), data, (size_t)bytes);
    glBufferData(target, bytes, data, usage);
}

static void spied_draw_elements(GLenum mode, GLsizei count, GLenum type, const void *offset) {
    const void *indices = buffers[current(GL_ELEMENT_ARRAY_BUFFER_BINDING)];
    GLuint program = current(GL_CURRENT_PROGRAM), triangles[8] = {0};
    GLint lods;
    float sections, first[2];
    glDrawElements(mode, count, type, offset);
    if (!is_watching) return;
    glGetVertexAttribiv(1, GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING, &lods);
    glGetUniformfv(program, glGetUniformLocation(program, "u_sections"), &sections);
    glGetUniformfv(program, glGetUniformLocation(program, "u_first_section"), first);
    for (GLsizei k = 0; k < count; k += 3) {
        size_t index = type == GL_UNSIGNED_INT ? ((const uint32_t *)indices)[k] : ((const uint16_t *)indices)[k];
        triangles[buffers[lods][4 * index]]++;
    }
    printf("[%g,%g,%g", (double)sections, (double)first[0], (double)first[1]);
    for (int lod = 0; lod < 8; lod++) printf(",%u", triangles[lod]);
    printf("],");
}

#define glBufferData spied_buffer_data
#define glDrawElements spied_draw_elements
#define main example_main
#include "example.c"
#undef main

int main(int argc, char **argv) {
    if (argc > 3) return example_main(3, argv);
    FILE *pictures = fopen("frames.ppm", "wb");
    start_opengl();
    glClearColor(1, 0, 1, 1);
    ct_scene *scene = open_scene(argv[1], argv[2]);
    is_watching = 1;
    for (double question[8]; fread(question, sizeof question, 1, stdin);) {
        const ct_point position = {question[0], question[1], question[2]};
        const ct_point toward = {question[3], question[4], question[5]};
        ct_camera camera = make_camera(position, toward, question[6], (double)WIDTH / HEIGHT, 0.1);
        if (question[7] >= 0) stream(scene, position, (size_t)question[7]);
        while (question[7] < 0 && stream(scene, position, SIZE_MAX)) continue;
        printf("[");
        draw_frame(scene, &camera);
        printf("null]\n");
        save_picture(pictures);
    }
    ct_close(scene);
    return fclose(pictures);
}
