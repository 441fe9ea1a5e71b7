/* Forced in ahead of example.c: logs the part of the file that each fread takes from the system. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <unistd.h>

static size_t spied_fread(void *out, size_t size, size_t count, FILE *file) {
    long start = ftell(file);
    size_t got = fread(out, size, count, file);
    fprintf(stderr, "%ld %ld\n", start, (long)lseek(fileno(file), 0, SEEK_CUR));
    return got;
}
#define fread spied_fread
