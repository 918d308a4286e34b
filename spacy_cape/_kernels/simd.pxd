"""What simd.h offers. A module that uses `simd` calls `choose_loops` when it is imported."""

from libc.stdint cimport int8_t, int16_t, int32_t, uint64_t


cdef extern from "simd.h" nogil:
    ctypedef struct Term:
        const int8_t* row
        float weight

    enum:
        AHEAD
        SKETCHED

    ctypedef struct Loops:
        const char* name
        float sum(const float* a, Py_ssize_t n) noexcept nogil
        float dot(const float* a, const float* b, Py_ssize_t n) noexcept nogil
        float dot_int8(const float* a, const int8_t* b, Py_ssize_t n) noexcept nogil
        int32_t dot_whole(const int16_t* a, const int8_t* b, Py_ssize_t n) noexcept nogil
        float squared_distance(const float* a, const float* b, Py_ssize_t n) noexcept nogil
        float quantise(int8_t* codes, const float* x, Py_ssize_t n, int levels) noexcept nogil
        void add_scaled(float* out, float weight, const float* x, Py_ssize_t n) noexcept nogil
        void sum_rows(
            float* out, Py_ssize_t n, const float* rows, const int32_t* ids, Py_ssize_t count
        ) noexcept nogil
        void shrink(
            float* values, float step, const float* x, Py_ssize_t n, const float* limits
        ) noexcept nogil
        void add_terms(float* out, Py_ssize_t n, const Term* terms, Py_ssize_t count) noexcept nogil
        uint64_t score_sketches(
            float* out,
            const uint64_t* signs,
            const uint64_t* query,
            Py_ssize_t words,
            const float* bonus,
            float cost,
            float floor,
        ) noexcept nogil
        void bayes_factors(
            float* out, float* products, const float* run, const float* rest, Py_ssize_t n, float k
        ) noexcept nogil
        void through_factors(
            float* fits, float* weights, const float* precisions, float precision, Py_ssize_t n
        ) noexcept nogil

    Loops simd
    void choose_loops()
    void prefetch(const void* address)
    void prefetch_bytes(const void* start, Py_ssize_t size)
    int lowest_bit(uint64_t bits)  # or 64, if none is set
    int bit_length(uint64_t bits)
