/* ---- Decoding --------------------------------------------------------------------------------------------- */

/* Undoing left + up - upleft is two running sums of the residuals: down the columns, then along the rows.
 * The first works in place on a lane's planes, in blocks of 16 on the stack, which compilers turn into SIMD at -O2.
 * The second also interleaves the lanes. */
static inline uint32_t ct_residual_(uint32_t zigzag) { return zigzag >> 1 ^ (0u - (zigzag & 1)); }

/* The same in narrow types: given 32 bits anywhere, GCC widens every lane. */
static inline uint8_t ct_residual_u8_(uint8_t zigzag) {
    uint8_t half = (uint8_t)(zigzag >> 1), sign = (uint8_t)-(zigzag & 1);
    return (uint8_t)(half ^ sign);
}

static inline uint16_t ct_residual_u16_(uint16_t zigzag) {
    uint16_t half = (uint16_t)(zigzag >> 1), sign = (uint16_t)-(zigzag & 1);
    return (uint16_t)(half ^ sign);
}

static inline void ct_sum_columns_u8_(uint8_t *plane, size_t width, size_t count) {
    size_t at = 0;
    for (; at < width; at++) plane[at] = (uint8_t)ct_residual_(plane[at]);
    for (; width >= 16 && at + 16 <= count; at += 16) {
        uint8_t sums[16];
        for (size_t k = 0; k < 16; k++) sums[k] = (uint8_t)(ct_residual_u8_(plane[at + k]) + plane[at - width + k]);
        memcpy(plane + at, sums, 16);
    }
    for (; at < count; at++) plane[at] = (uint8_t)(ct_residual_(plane[at]) + plane[at - width]);
}

static inline uint16_t ct_join_(const uint8_t *plane, size_t count, size_t at) {
    return (uint16_t)(plane[at] | plane[count + at] << 8);
}

static inline void ct_part_(uint8_t *low, uint8_t *high, uint32_t value) {
    *low = (uint8_t)value;
    *high = (uint8_t)(value >> 8);
}

static inline void ct_sum_columns_u16_(uint8_t *plane, size_t width, size_t count) {
    size_t at = 0;
    for (; at < width; at++) ct_part_(plane + at, plane + count + at, ct_residual_(ct_join_(plane, count, at)));
    for (; width >= 16 && at + 16 <= count; at += 16) {
        uint8_t low[16], high[16];
        for (size_t k = 0; k < 16; k++) {
            uint16_t residual = ct_residual_u16_(ct_join_(plane, count, at + k));
            uint16_t sum = (uint16_t)(residual + ct_join_(plane, count, at - width + k));
            low[k] = (uint8_t)sum;
            high[k] = (uint8_t)(sum >> 8);
        }
        memcpy(plane + at, low, 16);
        memcpy(plane + count + at, high, 16);
    }
    for (; at < count; at++)
        ct_part_(plane + at, plane + count + at,
                 ct_residual_(ct_join_(plane, count, at)) + ct_join_(plane, count, at - width));
}

/* The row sums of one part of a format, from element `at`, which starts a row. */
static inline void ct_sum_rows_(char part, const uint8_t *plane, size_t width, size_t count, size_t at, uint8_t *out,
                                size_t stride) {
    uint8_t *low = out + (part == 'H'), *high = out + (part != 'H');
    for (size_t end = at + width; at < count; end += width) {
        uint32_t sum = 0, second = 0;
        if (part == 'b') {
            for (; at < end; at++) out[at] = (uint8_t)(sum += plane[at]);
        } else if (part == 'p') {
            for (; at < end; at++) {
                low[at * stride] = (uint8_t)(sum += plane[at]);
                high[at * stride] = (uint8_t)(second += plane[count + at]);
            }
        } else {
            for (; at < end; at++) ct_part_(low + at * stride, high + at * stride, sum += ct_join_(plane, count, at));
        }
    }
}

#ifdef CT_SSE2_
static inline __m128i ct_add_(char part, __m128i a, __m128i b) {
    return part == 'p' ? _mm_add_epi8(a, b) : _mm_add_epi16(a, b);
}

/* The running sums of eight elements of a two-byte part. `carry` holds the sum before them, eight times. */
static inline __m128i ct_sum_eight_(char part, const uint8_t *plane, size_t count, __m128i *carry) {
    __m128i sums = _mm_unpacklo_epi8(_mm_set_epi64x(0, (long long)ct_u64_(plane)),
                                     _mm_set_epi64x(0, (long long)ct_u64_(plane + count)));
    sums = ct_add_(part, sums, _mm_slli_si128(sums, 2));
    sums = ct_add_(part, sums, _mm_slli_si128(sums, 4));
    sums = ct_add_(part, ct_add_(part, sums, _mm_slli_si128(sums, 8)), *carry);
    *carry = _mm_shuffle_epi32(_mm_shufflehi_epi16(sums, 0xFF), 0xFF);
    return part == 'H' ? _mm_or_si128(_mm_slli_epi16(sums, 8), _mm_srli_epi16(sums, 8)) : sums;
}

/* The row sums of all parts at once. A row's last step spills into the next row, which then overwrites it; so
 * the last rows are left over. Gives the number of elements done. */
static inline size_t ct_sum_rows_sse2_(const char *parts, const uint8_t *planes, size_t width, size_t count,
                                       uint8_t *out) {
    char first = parts[0], second = parts[1];
    size_t row = 0;
    for (; first != 'b' && row + (width + 7) / 8 * 8 <= count; row += width) {
        __m128i carries[2] = {_mm_setzero_si128(), _mm_setzero_si128()};
        for (size_t at = row; at < row + width; at += 8) {
            __m128i sums = ct_sum_eight_(first, planes + at, count, &carries[0]);
            if (second) {
                __m128i others = ct_sum_eight_(second, planes + 2 * count + at, count, &carries[1]);
                _mm_storeu_si128((__m128i *)(void *)(out + 4 * at), _mm_unpacklo_epi16(sums, others));
                _mm_storeu_si128((__m128i *)(void *)(out + 4 * at + 16), _mm_unpackhi_epi16(sums, others));
            } else {
                _mm_storeu_si128((__m128i *)(void *)(out + 2 * at), sums);
            }
        }
    }
    return row;
}
#endif

/* A u32 lane is a whole element, and a small part of a package: both sums in one plain pass. */
static inline void ct_unpredict_u32_(const uint8_t *plane, size_t width, size_t count, uint8_t *out) {
    for (size_t at = 0; at < count;) {
        uint32_t sum = 0;
        for (size_t end = at + width; at < end; at++) {
            sum += ct_residual_(ct_join_(plane, count, at) | (uint32_t)ct_join_(plane + 2 * count, count, at) << 16);
            uint32_t value = sum + (at < width ? 0 : ct_u32_(out + 4 * (at - width)));
            ct_part_(out + 4 * at, out + 4 * at + 1, value);
            ct_part_(out + 4 * at + 2, out + 4 * at + 3, value >> 16);
        }
    }
}

static inline void ct_unpredict_(const ct_record *record, uint8_t *planes, uint8_t *out) {
    ct_format_ format = ct_format_of_(record->format);
    size_t width = record->width, count = width * record->height, done = 0;
    if (*format.parts == 'w') {
        ct_unpredict_u32_(planes, width, count, out);
        return;
    }
    for (size_t byte = 0; byte < format.bytes; byte++) {
        char part = format.parts[byte / 2];
        if (part == 'b' || part == 'p') ct_sum_columns_u8_(planes + byte * count, width, count);
        else if (byte % 2 == 0) ct_sum_columns_u16_(planes + byte * count, width, count);
    }
#ifdef CT_SSE2_
    done = ct_sum_rows_sse2_(format.parts, planes, width, count, out);
#endif
    for (size_t byte = 0; byte < format.bytes; byte += 2)
        ct_sum_rows_(format.parts[byte / 2], planes + byte * count, width, count, done, out + byte, format.bytes);
}

/* The GPU and PhysX index arrays with these values, and check nothing themselves. */
static inline int ct_references_fit_(const ct_package *package, const ct_record *record, const uint8_t *data) {
    size_t bytes = record->decoded_bytes;
    uint32_t stray = 0;
    if (record->kind == CT_INDICES) {
        uint32_t ring = ct_record_ring_(package, record), side = ct_ring_side_(package, ring, record->first_lod);
        uint32_t first = (uint32_t)ct_vertices_from_(package, ring, record->first_lod + 1u);
        if (record->format == CT_UINT16)
            for (size_t at = 0; at < bytes; at += 2) stray |= ct_u16_(data + at) - first >= side * side;
        else
            for (size_t at = 0; at < bytes; at += 4) stray |= ct_u32_(data + at) - first >= side * side;
    } else if (record->kind == CT_COLLISION) {
        /* Four materials a step. Adding 1 takes CT_HOLE to 0; adding the headroom then sets bit 7 of any that is
         * past the list. The last step overlaps the one before it where the samples are odd in number. */
        const uint64_t ones = 0x0101000001010000u, low_bits = 0x7F * ones;
        uint64_t headroom = (CT_HOLE - package->material_count_) * ones, carried = 0;
        for (size_t at = 0; at < bytes; at += 8)
            carried |= (((ct_u64_(data + (at < bytes - 8 ? at : bytes - 8)) & low_bits) + ones) & low_bits) + headroom;
        stray = (carried & 0x80 * ones) != 0;
    } else if (record->kind == CT_SHADE) {
        for (size_t at = 0; at < bytes; at += 4) stray |= !ct_finite_f32_(data + at, 1);
    }
    return !stray;
}

static inline int ct_is_predicted_(const ct_record *record) {
    return record->filter == CT_FILTER_PREDICTED || record->filter == CT_FILTER_PREDICTED_DEFLATE;
}

#ifndef CT_NO_ZSTD
static inline ct_status ct_undo_zstd_(ZSTD_DCtx *zstd, const ct_record *record, const uint8_t *stored, void *out) {
    size_t stored_bytes = record->stored_bytes, bytes = record->decoded_bytes;
    CT_REQUIRE_(zstd, CT_ERROR_MEMORY);
    /* The magic keeps out zstd's legacy formats, whose decoders allocate. */
    CT_REQUIRE_(stored_bytes >= 4 && ct_u32_(stored) == ZSTD_MAGICNUMBER, CT_ERROR_MALFORMED);
    CT_REQUIRE_(ZSTD_getFrameContentSize(stored, stored_bytes) == bytes, CT_ERROR_MALFORMED);
    CT_REQUIRE_(ZSTD_findFrameCompressedSize(stored, stored_bytes) == stored_bytes, CT_ERROR_MALFORMED);
    size_t got = ZSTD_decompressDCtx(zstd, out, bytes, stored, stored_bytes);
    return !ZSTD_isError(got) && got == bytes ? CT_OK : CT_ERROR_MALFORMED;
}
#endif

/* The game's hook goes first, and libzstd takes what that leaves. */
static inline ct_status ct_decompress_(const ct_package *package, const ct_worker *worker, const ct_record *record,
                                       const uint8_t *stored, void *out) {
    ct_codec codec = record->filter >= CT_FILTER_DEFLATE ? CT_DEFLATE : CT_ZSTD;
    ct_status status = CT_ERROR_CODEC;
    if (package->decompress_)
        status = package->decompress_(package->user_, codec, stored, record->stored_bytes, out, record->decoded_bytes);
#ifdef CT_NO_ZSTD
    (void)worker;
#else
    if (status == CT_ERROR_CODEC && codec == CT_ZSTD) status = ct_undo_zstd_(worker->zstd, record, stored, out);
#endif
    return status;
}

/* Checks and decodes a chunk whose `stored_bytes` you have read or mapped yourself. `record` is one that this
 * package gave. `out` takes `decoded_bytes`, is read as well as written, and holds rubbish after an error.
 * The three buffers must not overlap, save that a plain chunk may have `stored` == `out`. */
static inline ct_status ct_decode(const ct_package *package, const ct_worker *worker, const ct_record *record,
                                  const void *stored, size_t stored_bytes, void *out, size_t out_bytes) {
    const uint8_t *from = (const uint8_t *)stored;
    size_t bytes = record->decoded_bytes;
    int predicted = ct_is_predicted_(record);
    CT_REQUIRE_(ct_is_known(record->kind), CT_ERROR_ABSENT);
    if (!bytes) return CT_OK;
    CT_REQUIRE_(stored && stored_bytes >= record->stored_bytes && out && out_bytes >= bytes, CT_ERROR_MEMORY);
    CT_REQUIRE_(ct_crc_(package, from, record->stored_bytes) == record->crc, CT_ERROR_CHECKSUM);
    if (record->filter == CT_FILTER_PLAIN) {
        if (out != stored) memcpy(out, stored, bytes);
    } else {
        CT_REQUIRE_(!predicted || (worker->scratch && worker->scratch_bytes >= bytes), CT_ERROR_MEMORY);
        CT_TRY_(ct_decompress_(package, worker, record, from, predicted ? worker->scratch : out));
        if (predicted) ct_unpredict_(record, (uint8_t *)worker->scratch, (uint8_t *)out);
    }
    return ct_references_fit_(package, record, (const uint8_t *)out) ? CT_OK : CT_ERROR_MALFORMED;
}

static inline uint64_t ct_scratch_for_(const ct_record *record) {
    if (record->filter == CT_FILTER_PLAIN) return 0;
    return (uint64_t)record->stored_bytes + (ct_is_predicted_(record) ? record->decoded_bytes : 0);
}

/* `offset` counts from the start of `source`, which is NULL if the chunk's file is not at hand. */
static inline ct_status ct_read_from_(const ct_package *package, const ct_worker *worker, const ct_record *record,
                                      const ct_source *source, uint64_t offset, void *out, size_t out_bytes) {
    ct_worker rest = *worker;
    void *stored = out;
    CT_REQUIRE_(ct_is_known(record->kind), CT_ERROR_ABSENT);
    if (!record->decoded_bytes) return CT_OK;
    CT_REQUIRE_(out && out_bytes >= record->decoded_bytes, CT_ERROR_MEMORY);
    CT_REQUIRE_(source, CT_ERROR_MISSING);
    if (record->filter != CT_FILTER_PLAIN) {
        CT_REQUIRE_(worker->scratch && worker->scratch_bytes >= ct_scratch_for_(record), CT_ERROR_MEMORY);
        rest.scratch_bytes -= record->stored_bytes;
        stored = (uint8_t *)worker->scratch + rest.scratch_bytes;
    }
    CT_REQUIRE_(source->read(source->user, offset, stored, record->stored_bytes), CT_ERROR_READ);
    return ct_decode(package, &rest, record, stored, record->stored_bytes, out, out_bytes);
}

static inline int ct_in_root_(const ct_package *package, const ct_record *record) {
    return record->offset <= package->source_.file_bytes;
}

/* Reads a chunk from the package's source, in one call, and decodes it as ct_decode does. A chunk that lies in a part
 * gives CT_ERROR_MISSING: see ct_read_chunk. */
static inline ct_status ct_read(const ct_package *package, const ct_worker *worker, const ct_record *record,
                                void *out, size_t out_bytes) {
    const ct_source *source = ct_in_root_(package, record) ? &package->source_ : NULL;
    return ct_read_from_(package, worker, record, source, record->offset, out, out_bytes);
}
