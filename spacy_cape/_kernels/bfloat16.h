/* Matrix products in bfloat16, summed in float32, for processors that have the instruction.
 *
 * A matrix is packed as panels of PANEL rows. A panel has, for each pair of columns, each row's
 * two numbers in one 32-bit word. Rows and columns that are missing are zeros. simd.h comes first.
 */
enum { PANEL = 32, TILE = 8 };

#ifdef HAS_BF16
#define BF16 TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx512bf16")

static inline int multiplies_bfloat16(void) { return simd.name == loops_avx512bf16.name; }

static inline uint32_t first_bits(ptrdiff_t count) {
    return count >= 32 ? ~0u : count > 0 ? (1u << count) - 1 : 0;
}

/* From a matrix whose rows lie `stride` floats apart. */
BF16 static void pack_rows(uint32_t *out, const float *x, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride) {
    ptrdiff_t pairs = (columns + 1) / 2;
    for (ptrdiff_t row = 0; row < (rows + PANEL - 1) / PANEL * PANEL; row++) {
        uint32_t *place = out + row / PANEL * PANEL * pairs + row % PANEL, words[16];
        for (ptrdiff_t at = 0; at < columns; at += 32) {
            uint32_t there = row < rows ? first_bits(columns - at) : 0;
            __m512 low = _mm512_maskz_loadu_ps(there, x + row * stride + at);
            __m512 high = _mm512_maskz_loadu_ps(there >> 16, x + row * stride + at + 16);
            _mm512_storeu_si512(words, (__m512i)_mm512_cvtne2ps_pbh(high, low));
            for (ptrdiff_t i = 0; i < 16 && at / 2 + i < pairs; i++) place[(at / 2 + i) * PANEL] = words[i];
        }
    }
}

BF16 static inline __m512i widened(uint32_t there, const float *x) {
    return _mm512_cvtepu16_epi32((__m256i)_mm512_cvtneps_pbh(_mm512_maskz_loadu_ps(there, x)));
}

/* From one whose columns do. */
BF16 static void pack_columns(uint32_t *out, const float *x, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride) {
    ptrdiff_t pairs = (columns + 1) / 2;
    for (ptrdiff_t pair = 0; pair < pairs; pair++) {
        for (ptrdiff_t row = 0; row < (rows + PANEL - 1) / PANEL * PANEL; row += 16) {
            uint32_t there = first_bits(rows - row);
            const float *first = x + 2 * pair * stride + row;
            __m512i second = widened(2 * pair + 1 < columns ? there : 0, first + stride);
            uint32_t *place = out + (row / PANEL * pairs + pair) * PANEL + row % PANEL;
            _mm512_storeu_si512(place, _mm512_or_si512(widened(there, first), _mm512_slli_epi32(second, 16)));
        }
    }
}

/* out[i, j] is the product of a's row i and b's row j. A tile's 16 sums stay in registers. */
BF16 static void multiply(float *out, const uint32_t *a, const uint32_t *b, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t pairs) {
    for (ptrdiff_t column = 0; column < columns; column += PANEL) {
        uint32_t there = first_bits(columns - column);
        for (ptrdiff_t row = 0; row < rows; row += TILE) {
            const uint32_t *left = a + row / PANEL * PANEL * pairs + row % PANEL, *right = b + column * pairs;
            __m512 sums[TILE][2];
            for (int i = 0; i < TILE; i++) sums[i][0] = sums[i][1] = _mm512_setzero_ps();
            for (ptrdiff_t pair = 0; pair < pairs; pair++, left += PANEL, right += PANEL) {
                __m512bh low = (__m512bh)_mm512_loadu_si512(right), high = (__m512bh)_mm512_loadu_si512(right + 16);
                for (int i = 0; i < TILE; i++) {
                    __m512bh both = (__m512bh)_mm512_set1_epi32(left[i]);
                    sums[i][0] = _mm512_dpbf16_ps(sums[i][0], both, low);
                    sums[i][1] = _mm512_dpbf16_ps(sums[i][1], both, high);
                }
            }
            for (int i = 0; i < TILE; i++) {
                uint32_t wanted = row + i < rows ? there : 0;
                _mm512_mask_storeu_ps(out + (row + i) * columns + column, wanted, sums[i][0]);
                _mm512_mask_storeu_ps(out + (row + i) * columns + column + 16, wanted >> 16, sums[i][1]);
            }
        }
    }
}

#else
#define multiplies_bfloat16() 0
#define pack_rows(...) abort()
#define pack_columns(...) abort()
#define multiply(...) abort()
#endif
