/*
 * The stream is linear over GF(2), so it obeys its characteristic polynomial P: a jump of n words
 * is the polynomial x^n mod P, applied to the words that follow the window.
 */
#include "gpu/runtime/twister.h"

#include <string.h>

enum { MIDDLE = 397, DEGREE = 19937, MOST_TERMS = 256 };
/* Stepping through fewer words than 2 to this power is quicker than a jump. */
enum { SHORTEST_JUMP = 20 };

#define TWIST 0x9908b0dfU
#define TOP_BIT 0x80000000U

struct terms {
    int exponents[MOST_TERMS], count;
};

/* Multiplies a polynomial of one byte a coefficient by x^high + x^low. */
static void multiply(uint8_t *coefficients, int high, int low)
{
    for (int i = DEGREE; i >= 0; i--)
        coefficients[i] =
            (i >= high ? coefficients[i - high] : 0) ^ (i >= low ? coefficients[i - low] : 0);
}

/* P without its leading term, by Horner's rule on the formula in Matsumoto and Nishimura (1998). */
static struct terms lower_terms(void)
{
    uint8_t coefficients[DEGREE + 1] = {1};
    for (int bit = 0; bit < 32; bit++) {
        multiply(coefficients, TWISTER_WORDS - (bit < 31), MIDDLE - (bit < 31));
        coefficients[0] ^= TWIST >> bit & 1;
    }
    struct terms terms = {0};
    for (int i = 0; i < DEGREE; i++)
        if (coefficients[i])
            terms.exponents[terms.count++] = i;
    return terms;
}

static void xor_at(uint32_t *polynomial, int position, uint32_t bits)
{
    uint64_t shifted = (uint64_t)bits << position % 32;
    polynomial[position / 32] ^= (uint32_t)shifted;
    polynomial[position / 32 + 1] ^= (uint32_t)(shifted >> 32);
}

static void square(const uint32_t *polynomial, const struct terms *modulus, uint32_t *result)
{
    uint32_t wide[2 * TWISTER_WORDS + 1] = {0};
    for (int i = 0; i < DEGREE; i++)
        wide[i / 16] |= (polynomial[i / 32] >> i % 32 & 1) << 2 * i % 32;
    for (int excess = 32 * (TWISTER_WORDS - 1); excess >= 0; excess -= 32) {
        int at = DEGREE + excess;
        uint32_t bits = (uint32_t)(((uint64_t)wide[at / 32 + 1] << 32 | wide[at / 32]) >> at % 32);
        xor_at(wide, at, bits);
        for (int term = 0; bits && term < modulus->count; term++)
            xor_at(wide, excess + modulus->exponents[term], bits);
    }
    memcpy(result, wide, TWISTER_WORDS * sizeof *result);
}

const uint32_t *warpback_twister_jumps(void)
{
    static uint32_t jumps[TWISTER_JUMPS * TWISTER_WORDS];
    if (!jumps[0]) {
        struct terms modulus = lower_terms();
        jumps[0] = 2; /* x */
        for (size_t k = 1; k < TWISTER_JUMPS; k++)
            square(jumps + (k - 1) * TWISTER_WORDS, &modulus, jumps + k * TWISTER_WORDS);
    }
    return jumps;
}

/* Copies the window to the start of `stream`, and appends the next `count` words. */
static void extend(const uint32_t *window, uint32_t *stream, size_t count)
{
    memcpy(stream, window, TWISTER_WORDS * sizeof *stream);
    for (size_t i = 0; i < count; i++) {
        uint32_t joined = (stream[i] & TOP_BIT) | (stream[i + 1] & ~TOP_BIT);
        stream[i + TWISTER_WORDS] = stream[i + MIDDLE] ^ joined >> 1 ^ (-(joined & 1) & TWIST);
    }
}

static void step(uint32_t *window, uint64_t count)
{
    uint32_t stream[TWISTER_WORDS + DEGREE];
    for (size_t part; count; count -= part) {
        part = count < DEGREE ? count : DEGREE;
        extend(window, stream, part);
        memcpy(window, stream + part, TWISTER_WORDS * sizeof *window);
    }
}

static void jump(uint32_t *window, const uint32_t *polynomial)
{
    uint32_t stream[TWISTER_WORDS + DEGREE], sum[TWISTER_WORDS] = {0};
    extend(window, stream, DEGREE);
    for (int i = 0; i < DEGREE; i++)
        if (polynomial[i / 32] >> i % 32 & 1)
            for (int j = 0; j < TWISTER_WORDS; j++)
                sum[j] ^= stream[i + j];
    memcpy(window, sum, sizeof sum);
}

void warpback_twister_advance(uint32_t window[TWISTER_WORDS], uint64_t count)
{
    if (!count)
        return;
    /* Always one step first: the low bits of a freshly seeded first word do not obey P. */
    uint64_t stepped = (count - 1) % (1U << SHORTEST_JUMP) + 1;
    step(window, stepped);
    for (size_t k = SHORTEST_JUMP; k < TWISTER_JUMPS; k++)
        if ((count - stepped) >> k & 1)
            jump(window, warpback_twister_jumps() + k * TWISTER_WORDS);
}
