/* Opens a package for probe.c, frames.c and parts.c, in buffers that are all unaligned. */
#include <stdio.h>
#include <stdlib.h>

#include "cooker_terrain.h"

static ct_package package;
static ct_worker worker;

static void check(ct_status status) {
    if (status == CT_OK) return;
    fprintf(stderr, "%s\n", ct_status_text(status));
    exit(1);
}

/* At an odd address. The process is short, and frees nothing. */
static uint8_t *unaligned(size_t bytes) { return (uint8_t *)malloc(bytes + 1) + 1; }

/* Its `user` is NULL if there is no such file. */
static ct_source whole_file(const char *path) {
    FILE *file = fopen(path, "rb");
    ct_source source = {ct_read_memory, NULL, 0};
    if (!file || fseek(file, 0, SEEK_END)) return source;
    size_t bytes = (size_t)ftell(file);
    source.user = unaligned(bytes);
    source.file_bytes = bytes;
    rewind(file);
    if (fread(source.user, 1, bytes, file) != bytes || fclose(file)) exit(2);
    return source;
}

static void open_for_probing(const char *path, const char *device) {
    ct_source source = whole_file(path);
    size_t bytes;
    worker.zstd = ZSTD_createDCtx();
    check(ct_directory_bytes(&source, &bytes));
    check(ct_open_root_(&package, &source, worker.zstd, NULL, NULL, unaligned(bytes), bytes));
    worker.scratch = unaligned(package.scratch_bytes);
    worker.scratch_bytes = package.scratch_bytes;
    check(ct_load_tables(&package, &worker, device, unaligned(package.tables_bytes), package.tables_bytes));
    ct_use_full_shading_(&package);
}
