/* Prints, as JSON, what the loader says of a package's parts, for test_parts.py to compare with the Python reader.
 *
 *     parts ROOT
 *
 * Each question on stdin is three doubles: x, z and a radius.
 */
#include <assert.h>

#include "probing.h"

static const char *const STATUSES[] = {"OK",        "READ",   "MAGIC",  "VERSION", "LENGTH", "CHECKSUM",
                                       "MALFORMED", "MEMORY", "ABSENT", "PARTS",   "MISSING"};

const char *__asan_default_options(void) { return "detect_leaks=0"; }

static const char *comma(uint32_t number) { return number ? "," : ""; }

static const ct_source *file_of(const ct_source *files, uint32_t part) {
    return part != CT_ROOT && files[part].user ? &files[part] : NULL;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    open_for_probing(argv[1], NULL);
    ct_source *files = (ct_source *)calloc(package.part_count, sizeof *files);
    size_t room = strlen(argv[1]) - strlen(".terrain") + 47;
    char *path = (char *)malloc(room);
    printf("{\"parts\":[");
    for (uint32_t number = 0; number < package.part_count; number++) {
        ct_part part = ct_get_part(&package, number);
        assert(ct_part_path(&package, number, argv[1], path, room - 1) == CT_ERROR_MEMORY);
        check(ct_part_path(&package, number, argv[1], path, room));
        files[number] = whole_file(path);
        printf("%s[\"%s\",%llu,%llu,\"%s\"]", comma(number), path, (unsigned long long)part.start,
               (unsigned long long)part.file_bytes, STATUSES[ct_check_part_(&package, number, file_of(files, number))]);
    }
    assert(ct_part_path(&package, package.part_count, argv[1], path, room) == CT_ERROR_ABSENT);
    assert(ct_part_path(&package, 0, "a.b/root", path, room) == CT_OK && !strncmp(path, "a.b/root.parts/", 15));

    printf("],\"chunks\":[");
    uint8_t *out = unaligned(package.largest_bytes);
    for (uint32_t number = 0; number < package.record_count; number++) {
        ct_record record = ct_get_record(&package, number);
        uint32_t part = ct_part_of(&package, &record);
        ct_status plain = ct_read(&package, &worker, &record, out, package.largest_bytes);
        ct_status status = ct_read_part_(&package, &worker, &record, file_of(files, part), out, package.largest_bytes);
        printf("%s[%d,\"%s\",\"%s\"]", comma(number), (int)part, STATUSES[plain], STATUSES[status]);
    }

    printf("],\"near\":[");
    double place[3];
    for (uint32_t question = 0; fread(place, sizeof place, 1, stdin); question++) {
        uint32_t count = ct_parts_at(&package, place[0], place[1], place[2], NULL, 0);
        uint32_t *numbers = (uint32_t *)malloc(count * sizeof *numbers);
        ct_parts_at(&package, place[0], place[1], place[2], numbers, count);
        printf("%s[", comma(question));
        for (uint32_t k = 0; k < count; k++) printf("%s%u", comma(k), numbers[k]);
        printf("]");
    }
    printf("]}\n");
    return 0;
}
