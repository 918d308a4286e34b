/* The inner loops, compiled once for each instruction set and chosen at run time.
 *
 * The file includes itself for each set, with PATH(name) and the operations on Floats defined.
 */
#ifndef PATH

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "spacy-cape's hashes and saved files need a little-endian processor."
#endif

#ifdef _MSC_VER
#include <intrin.h>
#define TARGET(features)
#define prefetch(address) PreFetchCacheLine(PF_TEMPORAL_LEVEL_1, address)
#include <windows.h>
static inline int lowest_bit(uint64_t x) { unsigned long i; return _BitScanForward64(&i, x) ? i : 64; }
static inline int bit_length(uint64_t x) { unsigned long i; return _BitScanReverse64(&i, x) ? i + 1 : 0; }
#ifdef _M_X64
#define count_bits __popcnt64
#else
#define count_bits _CountOneBits64
#endif
#else
#define count_bits __builtin_popcountll
#define TARGET(features) __attribute__((target(features)))
#define prefetch(address) __builtin_prefetch(address)
static inline int lowest_bit(uint64_t x) { return x ? __builtin_ctzll(x) : 64; }
static inline int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }
#endif

static inline void prefetch_bytes(const void *start, ptrdiff_t size) {
    for (ptrdiff_t at = 0; at < size; at += 64) prefetch((const char *)start + at);
    prefetch((const char *)start + size - 1);
}

/* Each is right to about 2e-7, with no branch, so that a loop over it vectorises. */
static inline float log_of_positive(float x) {
    int32_t bits, power;
    memcpy(&bits, &x, 4);
    power = (bits - 0x3F3504F3) >> 23; /* which leaves from √½ to √2 */
    bits -= power * (1 << 23);
    memcpy(&x, &bits, 4);
    float s = (x - 1) / (x + 1), t = s * s;
    return power * 0.69314718f + s * (2 + t * (2.0f / 3 + t * (2.0f / 5 + t * (2.0f / 7 + t * (2.0f / 9)))));
}

static inline float exp_within_80(float x) {
    int32_t power = (int32_t)(x * 1.44269504f + 127.5f), bits = power << 23;
    float r = x - (power - 127) * 0.693359375f + (power - 127) * 2.12194440e-4f, scale;
    memcpy(&scale, &bits, 4);
    return scale * (1 + r * (1 + r * (0.5f + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720)))))));
}

typedef struct { const int8_t *row; float weight; } Term;
enum { AHEAD = 24 }; /* terms whose rows are on their way from memory */
enum { SKETCHED = 64 }; /* rows whose sketches lie together, a word of each after another */

typedef struct {
    const char *name;
    float (*sum)(const float *, ptrdiff_t);
    float (*dot)(const float *, const float *, ptrdiff_t);
    float (*dot_int8)(const float *, const int8_t *, ptrdiff_t);
    int32_t (*dot_whole)(const int16_t *, const int8_t *, ptrdiff_t);
    float (*squared_distance)(const float *, const float *, ptrdiff_t);
    float (*quantise)(int8_t *, const float *, ptrdiff_t, int);
    void (*add_scaled)(float *, float, const float *, ptrdiff_t);
    void (*sum_rows)(float *, ptrdiff_t, const float *, const int32_t *, ptrdiff_t);
    void (*shrink)(float *, float, const float *, ptrdiff_t, const float *);
    void (*add_terms)(float *, ptrdiff_t, const Term *, ptrdiff_t);
    uint64_t (*score_sketches)(float *, const uint64_t *, const uint64_t *, ptrdiff_t, const float *, float, float);
    void (*bayes_factors)(float *, float *, const float *, const float *, ptrdiff_t, float);
    void (*through_factors)(float *, float *, const float *, float, ptrdiff_t);
} Loops;

/* The compiler vectorises this path with what every processor of the kind has: NEON, or SSE2. */
#define PATH(name) name##_portable
#define NAME "portable"
#define FEATURES
#define Floats float
#define spread(x) (x)
#define load(p) (*(p))
#define load_int8(p) ((float)*(p))
#define store(p, x) (*(p) = (x))
#define multiply_add(a, b, c) ((a) * (b) + (c))
#include "simd.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <immintrin.h>

#define PATH(name) name##_avx2
#define NAME "avx2"
#define FEATURES TARGET("avx2,fma,popcnt")
#define Floats __m256
#define spread _mm256_set1_ps
#define load _mm256_loadu_ps
#define load_int8(p) _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)(p))))
#define store _mm256_storeu_ps
#define multiply_add _mm256_fmadd_ps
#include "simd.h"

#define PATH(name) name##_avx512
#define NAME "avx512"
#define FEATURES TARGET("avx512f,avx512bw,avx2,fma,popcnt")
#define Floats __m512
#define spread _mm512_set1_ps
#define load _mm512_loadu_ps
#define load_int8(p) _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)(p))))
#define store _mm512_storeu_ps
#define multiply_add _mm512_fmadd_ps
#include "simd.h"

/* Zen 4 and Sapphire Rapids also count bits in vectors, and multiply 16-bit floats. */
#if !defined(_MSC_VER) && (__GNUC__ >= 11 || __clang_major__ >= 19)
#define HAS_BF16 (__builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512vpopcntdq"))
#define PATH(name) name##_avx512bf16
#define NAME "avx512bf16"
#define FEATURES TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx512vpopcntdq,avx2,fma,popcnt")
#define Floats __m512
#define spread _mm512_set1_ps
#define load _mm512_loadu_ps
#define load_int8(p) _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)(p))))
#define store _mm512_storeu_ps
#define multiply_add _mm512_fmadd_ps
#include "simd.h"
#endif

#ifdef _MSC_VER
#define HAS_AVX2 IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE)
#define HAS_AVX512 IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE)
#else
#define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define HAS_AVX512 __builtin_cpu_supports("avx512bw")
#endif
#endif

/* Each module sets its own copy when it is imported. */
static Loops simd;

/* The widest path that the processor has, unless SPACY_CAPE_SIMD names a narrower one. */
static inline void choose_loops(void) {
    simd = loops_portable;
#ifdef HAS_AVX2
    const char *widest = getenv("SPACY_CAPE_SIMD");
    if (!HAS_AVX2 || (widest && !strcmp(widest, simd.name))) return;
    simd = loops_avx2;
    if (!HAS_AVX512 || (widest && !strcmp(widest, simd.name))) return;
    simd = loops_avx512;
#endif
#ifdef HAS_BF16
    if (!HAS_BF16 || (widest && !strcmp(widest, simd.name))) return;
    simd = loops_avx512bf16;
#endif
}

#else /* The loops. */

#define WIDTH ((ptrdiff_t)(sizeof(Floats) / sizeof(float)))
#define EACH_VECTOR(lanes) for (ptrdiff_t v = 0; v < (lanes) / WIDTH; v++)

/* The sum over i of a product, as 32 running sums that do not wait for one another. */
#define RETURN_SUM(left, right, scalar)                                                   \
    Floats totals[32 / WIDTH];                                                            \
    float lanes[32], total = 0;                                                           \
    ptrdiff_t done = 0;                                                                   \
    EACH_VECTOR(32) totals[v] = spread(0.0f);                                             \
    for (; done + 32 <= n; done += 32) EACH_VECTOR(32) {                                  \
        ptrdiff_t i = done + v * WIDTH;                                                   \
        totals[v] = multiply_add(left, right, totals[v]);                                 \
    }                                                                                     \
    EACH_VECTOR(32) store(lanes + v * WIDTH, totals[v]);                                  \
    for (int i = 0; i < 8; i++) lanes[i] += lanes[i + 8] + (lanes[i + 16] + lanes[i + 24]); \
    for (int i = 0; i < 4; i++) total += lanes[i] + lanes[i + 4];                         \
    for (ptrdiff_t i = done; i < n; i++) total += scalar;                                 \
    return total

FEATURES static float PATH(sum)(const float *a, ptrdiff_t n) {
    RETURN_SUM(load(a + i), spread(1.0f), a[i]);
}

FEATURES static float PATH(dot)(const float *a, const float *b, ptrdiff_t n) {
    RETURN_SUM(load(a + i), load(b + i), a[i] * b[i]);
}

FEATURES static float PATH(dot_int8)(const float *a, const int8_t *b, ptrdiff_t n) {
    RETURN_SUM(load(a + i), load_int8(b + i), a[i] * b[i]);
}

FEATURES static float PATH(squared_distance)(const float *a, const float *b, ptrdiff_t n) {
#define DIFFERENCE multiply_add(load(b + i), spread(-1.0f), load(a + i))
    RETURN_SUM(DIFFERENCE, DIFFERENCE, (a[i] - b[i]) * (a[i] - b[i]));
}

FEATURES static int32_t PATH(dot_whole)(const int16_t *a, const int8_t *b, ptrdiff_t n) {
    int32_t total = 0;
    for (ptrdiff_t i = 0; i < n; i++) total += a[i] * (int16_t)b[i];
    return total;
}

/* Round a row to whole steps, of which its largest entry has `levels`, and give the step. */
FEATURES static float PATH(quantise)(int8_t *__restrict codes, const float *x, ptrdiff_t n, int levels) {
    int32_t most = 0, bits; /* Sizes compare as their bits do, and only that vectorises. */
    float step, divisor;
    for (ptrdiff_t i = 0; i < n; i++) {
        memcpy(&bits, x + i, 4);
        most = (bits & 0x7FFFFFFF) > most ? bits & 0x7FFFFFFF : most;
    }
    memcpy(&step, &most, 4);
    step /= levels;
    divisor = step > 1e-30f ? step : 1e-30f;
    for (ptrdiff_t i = 0; i < n; i++) {
        float shifted = x[i] / divisor + 12582912.0f; /* Its last bits are now the nearest integer. */
        memcpy(&bits, &shifted, 4);
        codes[i] = (int8_t)bits;
    }
    return step;
}

FEATURES static void PATH(add_scaled)(float *__restrict out, float weight, const float *x, ptrdiff_t n) {
    ptrdiff_t done = 0;
    for (; done + 32 <= n; done += 32) EACH_VECTOR(32) {
        ptrdiff_t i = done + v * WIDTH;
        store(out + i, multiply_add(load(x + i), spread(weight), load(out + i)));
    }
    for (; done < n; done++) out[done] += weight * x[done];
}

/* The sum of some rows of a matrix, in their order. The last block may overlap the one before. */
FEATURES static void PATH(sum_rows)(float *__restrict out, ptrdiff_t n, const float *rows, const int32_t *ids, ptrdiff_t count) {
    for (ptrdiff_t next = 0; n >= 32 && next < n; next += 32) {
        ptrdiff_t first = next < n - 32 ? next : n - 32;
        Floats totals[32 / WIDTH];
        EACH_VECTOR(32) totals[v] = spread(0.0f);
        for (ptrdiff_t at = 0; at < count; at++) EACH_VECTOR(32) {
            totals[v] = multiply_add(load(rows + ids[at] * n + first + v * WIDTH), spread(1.0f), totals[v]);
        }
        EACH_VECTOR(32) store(out + first + v * WIDTH, totals[v]);
    }
    for (ptrdiff_t i = 0; n < 32 && i < n; i++) {
        out[i] = 0;
        for (ptrdiff_t at = 0; at < count; at++) out[i] += rows[ids[at] * n + i];
    }
}

/* Multiply each value by 1 - step * x. `limits` has the largest change, and the lowest and highest value. */
FEATURES static void PATH(shrink)(float *__restrict values, float step, const float *x, ptrdiff_t n, const float *limits) {
    float most = limits[0], low = limits[1], high = limits[2];
    for (ptrdiff_t i = 0; i < n; i++) {
        float change = step * x[i], value;
        change = change < -most ? -most : change;
        value = values[i] * (1 - (change > most ? most : change));
        value = value < low ? low : value;
        values[i] = value > high ? high : value;
    }
}

/* Add weighted int8 rows in their order, 64 columns at a time so that the sums stay in registers.
 * It prefetches the rows of later terms meanwhile, so the array must go on for AHEAD more. */
FEATURES static void PATH(add_terms)(float *__restrict out, ptrdiff_t n, const Term *terms, ptrdiff_t count) {
    const Term *term, *end = terms + count;
    ptrdiff_t first, whole = n / 64 * 64;
    for (const Term *run = terms; run < end; run += AHEAD) {
        const Term *last = end - run < AHEAD ? end : run + AHEAD;
        for (term = run; term < last; term++) prefetch(term[AHEAD].row);
        for (first = 0; first < whole; first += 64) {
            Floats totals[64 / WIDTH];
            EACH_VECTOR(64) totals[v] = load(out + first + v * WIDTH);
            for (term = run; term < last; term++) {
                const int8_t *row = term->row + first;
                Floats weight = spread(term->weight);
                prefetch((const char *)((uintptr_t)term[AHEAD].row + first + 63));
                EACH_VECTOR(64) totals[v] = multiply_add(load_int8(row + v * WIDTH), weight, totals[v]);
            }
            EACH_VECTOR(64) store(out + first + v * WIDTH, totals[v]);
        }
    }
    for (term = terms; whole < n && term < end; term++) {
        const int8_t *row = term->row;
        float weight = term->weight;
        for (ptrdiff_t i = whole; i < n; i++) out[i] += weight * row[i];
    }
}

/* Each row's bonus, less `cost` for each of the query's levels whose sign the row does not share.
 * For each word, `query` has the signs and then the levels' two bits.
 * The result has a bit for each row that beats `floor`. */
FEATURES static uint64_t PATH(score_sketches)(float *__restrict out, const uint64_t *signs, const uint64_t *query, ptrdiff_t words, const float *bonus, float cost, float floor) {
    int64_t distances[SKETCHED] = {0};
    uint64_t beating = 0;
    for (ptrdiff_t word = 0; word < words; word++, signs += SKETCHED, query += 3) {
        for (int i = 0; i < SKETCHED; i += 8) prefetch((const char *)((uintptr_t)(signs + i) + 4096));
        for (int i = 0; i < SKETCHED; i++) {
            uint64_t differing = signs[i] ^ query[0];
            distances[i] += (int64_t)count_bits(differing & query[1]) + 2 * (int64_t)count_bits(differing & query[2]);
        }
    }
    for (int64_t i = 0; i < SKETCHED; i++) {
        out[i] = bonus[i] - cost * (int32_t)distances[i];
        beating |= (uint64_t)(out[i] > floor) << i;
    }
    return beating;
}

/* One run against n sequels, as objectives/bocd.py has it: write B, and turn each product into Q / D.
 * `run` has its q, 1 + A and e, and `sequels` has a row for each of their q, A and e. */
FEATURES static void PATH(bayes_factors)(float *__restrict factors, float *__restrict products, const float *run, const float *sequels, ptrdiff_t n, float k) {
    float square = run[0], precision = run[1], evidence = run[2];
    for (ptrdiff_t i = 0; i < n; i++) {
        float d = precision + sequels[n + i], fit = (square + 2 * products[i] + sequels[i]) / d;
        float log = k / 2 * (fit - log_of_positive(d) - 2 * (evidence + sequels[2 * n + i]));
        log = log < -30 ? -30 : log; /* Within these, float32 is finite and quick. */
        products[i] = fit;
        factors[i] = exp_within_80(log > 60 ? 60 : log);
    }
}

/* Backwards: Q / D becomes W / D, and W becomes W (Q / D + 1) / D. */
FEATURES static void PATH(through_factors)(float *__restrict fits, float *__restrict weights, const float *precisions, float precision, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++) {
        float share = weights[i] / (precision + precisions[i]);
        weights[i] = share * (fits[i] + 1);
        fits[i] = share;
    }
}

static const Loops PATH(loops) = {
    NAME, PATH(sum), PATH(dot), PATH(dot_int8), PATH(dot_whole), PATH(squared_distance),
    PATH(quantise), PATH(add_scaled), PATH(sum_rows), PATH(shrink), PATH(add_terms),
    PATH(score_sketches), PATH(bayes_factors), PATH(through_factors),
};

#undef PATH
#undef NAME
#undef FEATURES
#undef Floats
#undef spread
#undef load
#undef load_int8
#undef store
#undef multiply_add

#endif
