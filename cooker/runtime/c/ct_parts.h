/* ---- Parts. All of this needs the tables. ----------------------------------------------------------------- */

static inline uint64_t ct_part_start_(const ct_package *package, uint32_t number) {
    uint64_t start;
    memcpy(&start, package->part_starts_ + number * sizeof start, sizeof start);
    return start;
}

/* Part `number` of `part_count`; zeros beyond them. */
static inline ct_part ct_get_part(const ct_package *package, uint32_t number) {
    const uint8_t *at = ct_row_(package, CT_PARTS, number);
    ct_part part = {{0}, 0, ct_u64_(at + 16), {ct_u16_(at + 24), ct_u16_(at + 26)},
                    {ct_u16_(at + 28), ct_u16_(at + 30)}};
    if (number >= ct_count(package, CT_PARTS)) return part;
    for (int k = 0; k < 32; k++) part.name[k] = "0123456789abcdef"[k % 2 ? at[k / 2] & 15 : at[k / 2] >> 4];
    memcpy(part.name + 32, ".chunks", 8);
    part.start = ct_part_start_(package, number);
    return part;
}

/* The number of the part that holds a chunk, or CT_ROOT. */
static inline uint32_t ct_part_of(const ct_package *package, const ct_record *record) {
    uint32_t low = 0, high = ct_count(package, CT_PARTS);
    if (ct_in_root_(package, record)) return CT_ROOT;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (ct_part_start_(package, middle) < record->offset) low = middle;
        else high = middle;
    }
    return low;
}

/* Whether a chunk lies in a missing part. `missing` has a byte for each part, which is not 0 if it is missing. */
static inline int ct_is_missing_(const ct_package *package, const uint8_t *missing, const ct_record *record) {
    return missing && !ct_in_root_(package, record) && missing[ct_part_of(package, record)];
}

/* Writes a part's path, given the root's path or address. That takes at most strlen(root) + 47 bytes. */
static inline ct_status ct_part_path(const ct_package *package, uint32_t number, const char *root, char *out,
                                     size_t out_bytes) {
    ct_part part = ct_get_part(package, number);
    size_t length = strlen(root), stem = length, name = 0;
    for (size_t k = 0; k < length; k++)
        if (root[k] == '/' || root[k] == '\\') name = k + 1;
    for (size_t k = name + 1; k < length; k++)
        if (root[k] == '.') stem = k;
    CT_REQUIRE_(part.file_bytes, CT_ERROR_ABSENT);
    CT_REQUIRE_(out && out_bytes >= stem + 7 + sizeof part.name, CT_ERROR_MEMORY);
    memcpy(out, root, stem);
    memcpy(out + stem, ".parts/", 7);
    memcpy(out + stem + 7, part.name, sizeof part.name);
    return CT_OK;
}

/* Counts the parts that hold any chunk of the ground within `radius` metres of a world x and z, and writes the numbers
 * of the first `room` of them. */
static inline uint32_t ct_parts_at(const ct_package *package, double x, double z, double radius, uint32_t *numbers,
                                   uint32_t room) {
    uint32_t count = 0;
    for (uint32_t number = 0; number < ct_count(package, CT_PARTS); number++) {
        ct_part part = ct_get_part(package, number);
        double squared = 0;
        for (int axis = 0; axis < 2; axis++) {
            double before = ct_section_edge(package, axis, part.first[axis]) - (axis ? z : x);
            double beyond = (axis ? z : x) - ct_section_edge(package, axis, part.end[axis]);
            double gap = ct_greater_(0, ct_greater_(before, beyond));
            squared += gap * gap;
        }
        if (!(radius >= 0 && squared <= radius * radius)) continue;
        if (count < room) numbers[count] = number;
        count++;
    }
    return count;
}

/* Checks the length and the header of a part's file. NULL, for a file that is missing, gives CT_ERROR_MISSING. */
static inline ct_status ct_check_part_(const ct_package *package, uint32_t number, const ct_source *source) {
    uint8_t header[CT_PART_HEADER_BYTES_];
    CT_REQUIRE_(number < ct_count(package, CT_PARTS), CT_ERROR_ABSENT);
    CT_REQUIRE_(source, CT_ERROR_MISSING);
    CT_REQUIRE_(source->file_bytes == ct_get_part(package, number).file_bytes, CT_ERROR_LENGTH);
    CT_REQUIRE_(source->read(source->user, 0, header, sizeof header), CT_ERROR_READ);
    CT_REQUIRE_(!memcmp(header, "\211TERPART", 8), CT_ERROR_MAGIC);
    return memcmp(header + 8, ct_row_(package, CT_PARTS, number), 16) ? CT_ERROR_CHECKSUM : CT_OK;
}

/* As ct_read, for any chunk. `source` is the file of the part that ct_part_of names, or NULL if that is missing, which
 * gives CT_ERROR_MISSING. It is not used for a chunk in the root. */
static inline ct_status ct_read_part_(const ct_package *package, const ct_worker *worker, const ct_record *record,
                                     const ct_source *source, void *out, size_t out_bytes) {
    if (!source || ct_in_root_(package, record)) return ct_read(package, worker, record, out, out_bytes);
    ct_part part = ct_get_part(package, ct_part_of(package, record));
    CT_REQUIRE_(part.file_bytes, CT_ERROR_ABSENT);
    CT_REQUIRE_(source->file_bytes == part.file_bytes, CT_ERROR_LENGTH);
    return ct_read_from_(package, worker, record, source, record->offset - part.start, out, out_bytes);
}

/* Checks the rows of the table, and keeps where each part starts in `memory`. */
static inline ct_status ct_load_parts_(ct_package *package, uint8_t *memory) {
    uint64_t start = package->source_.file_bytes;
    package->part_starts_ = memory;
    for (uint32_t number = 0; number < package->part_count; number++) {
        memcpy(memory + number * sizeof start, &start, sizeof start);
        ct_part part = ct_get_part(package, number);
        CT_REQUIRE_(part.file_bytes > CT_PART_HEADER_BYTES_, CT_ERROR_MALFORMED);
        CT_REQUIRE_(part.file_bytes <= (uint64_t)1 << 40 && part.file_bytes <= UINT64_MAX - start, CT_ERROR_MALFORMED);
        for (int axis = 0; axis < 2; axis++) {
            uint32_t first = part.first[axis], end = part.end[axis], side = package->terrain.sections;
            CT_REQUIRE_(first < end && end <= package->section_counts[axis], CT_ERROR_MALFORMED);
            CT_REQUIRE_(first % side == 0 && end % side == 0, CT_ERROR_MALFORMED);
        }
        start += part.file_bytes;
    }
    return CT_OK;
}

/* Each chunk outside the root lies within one part, whose ground holds its own; and they add up to the parts. */
static inline int ct_parts_fit_(const ct_package *package) {
    uint64_t room = 0;
    for (uint32_t number = 0; number < package->part_count; number++)
        room += ct_get_part(package, number).file_bytes - CT_PART_HEADER_BYTES_;
    for (uint32_t number = 0; package->part_count && number < package->record_count; number++) {
        ct_record record = ct_get_record(package, number);
        if (ct_in_root_(package, &record)) continue;
        ct_part part = ct_get_part(package, ct_part_of(package, &record));
        uint64_t at = record.offset - part.start;
        if (at < CT_PART_HEADER_BYTES_ || at > part.file_bytes || record.stored_bytes > part.file_bytes - at) return 0;
        room -= record.stored_bytes;
        ct_unit area = record.component == CT_WHOLE ? ct_page_area_(package, record.index)
                                                    : ct_get_unit(package, record.component);
        for (int axis = 0; axis < 2 && ct_is_known(record.kind); axis++)
            if (area.first[axis] < part.first[axis] || area.end[axis] > part.end[axis]) return 0;
    }
    return !room;
}
