/* ---- Bytes and numbers ------------------------------------------------------------------------------------ */

#define CT_HEADER_BYTES_ 40
#define CT_RECORD_BYTES_ 40
#define CT_PART_HEADER_BYTES_ 24
#define CT_TERRAIN_BYTES_ 128      /* as far as this loader knows its fields */
#define CT_LONGEST_ROW_BYTES_ 1024 /* of any table, in any version */
#define CT_REQUIRE_(condition, status) do { if (!(condition)) return status; } while (0)
#define CT_TRY_(call) do { ct_status tried_ = (call); if (tried_ != CT_OK) return tried_; } while (0)

static inline uint16_t ct_u16_(const uint8_t *at) { return (uint16_t)(at[0] | at[1] << 8); }

static inline uint32_t ct_u32_(const uint8_t *at) {
    return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline uint64_t ct_u64_(const uint8_t *at) { return ct_u32_(at) | (uint64_t)ct_u32_(at + 4) << 32; }

static inline float ct_f32_(const uint8_t *at) {
    uint32_t bits = ct_u32_(at);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double ct_f64_(const uint8_t *at) {
    uint64_t bits = ct_u64_(at);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Finiteness is read from the bits, because -ffast-math removes a test on the value. */
static inline int ct_finite_f32_(const uint8_t *at, int count) {
    for (int k = 0; k < count; k++)
        if ((ct_u32_(at + 4 * k) >> 23 & 0xFF) == 0xFF) return 0;
    return 1;
}

static inline int ct_finite_f64_(const uint8_t *at, int count) {
    for (int k = 0; k < count; k++)
        if ((ct_u64_(at + 8 * k) >> 52 & 0x7FF) == 0x7FF) return 0;
    return 1;
}

static inline uint32_t ct_min_(uint32_t a, uint32_t b) { return a < b ? a : b; }
static inline uint32_t ct_max_(uint32_t a, uint32_t b) { return a > b ? a : b; }
static inline double ct_lesser_(double a, double b) { return a < b ? a : b; }
static inline double ct_greater_(double a, double b) { return a > b ? a : b; }

static inline int ct_power_of_two_(uint32_t value) { return value && !(value & (value - 1)); }

static inline uint32_t ct_halved_(uint32_t side, uint32_t times) {
    return times < 32 && side >> times ? side >> times : 1;
}

static inline uint32_t ct_crc_byte_(uint32_t crc) {
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
    return crc;
}

static inline void ct_build_crc_(ct_package *package) {
    uint32_t(*table)[256] = package->crc_;
    for (uint32_t byte = 0; byte < 256; byte++) table[0][byte] = ct_crc_byte_(byte);
    for (int k = 1; k < 8; k++)
        for (int byte = 0; byte < 256; byte++)
            table[k][byte] = table[k - 1][byte] >> 8 ^ table[0][table[k - 1][byte] & 0xFF];
}

/* Eight bytes a step: table k holds the CRC of a byte followed by k zeros. */
static inline uint32_t ct_crc_(const ct_package *package, const uint8_t *at, size_t bytes) {
    const uint32_t(*table)[256] = package->crc_;
    uint32_t crc = 0xFFFFFFFFu;
    for (; bytes >= 8; at += 8, bytes -= 8) {
        uint32_t rest = table[3][at[4]] ^ table[2][at[5]] ^ table[1][at[6]] ^ table[0][at[7]];
        crc ^= ct_u32_(at);
        crc = rest ^ table[7][crc & 0xFF] ^ table[6][crc >> 8 & 0xFF] ^ table[5][crc >> 16 & 0xFF] ^
              table[4][crc >> 24];
    }
    for (; bytes; at++, bytes--) crc = crc >> 8 ^ table[0][(crc ^ *at) & 0xFF];
    return ~crc;
}

/* Rounds a product, so that no compiler fuses it into a sum and picks another LOD than `cooker stat` does. */
static inline double ct_product_(double a, double b) {
    volatile double product = a * b;
    return product;
}

/* The correctly rounded root, two bits a step, so that no program has to link the maths library. */
static inline double ct_square_root_(double value) {
    const uint64_t one = (uint64_t)1 << 52;
    uint64_t bits, root = 0, rest = 0;
    memcpy(&bits, &value, sizeof bits);
    uint64_t exponent = bits >> 52, digits = bits % one + one;
    if (!exponent || exponent >= 0x7FF) return value; /* zero or as good as zero, or no positive number */
    if (exponent % 2 == 0) digits <<= 1;
    for (int step = 0; step < 54; step++, digits <<= 2) {
        uint64_t trial = root << 2 | 1;
        rest = rest << 2 | (digits >> 52 & 3);
        root <<= 1;
        if (rest < trial) continue;
        rest -= trial;
        root |= 1;
    }
    bits = ((exponent + 1023) / 2 - 1) * one + (root + 1) / 2;
    memcpy(&value, &bits, sizeof value);
    return value;
}
