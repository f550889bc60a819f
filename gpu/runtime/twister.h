/*
 * MT19937, PyTorch's CPU generator, as a window of 624 successive untempered words that can be
 * moved any distance in milliseconds. gpu/runtime/draw.cu makes the same jumps on the GPU.
 */
#ifndef GPU_RUNTIME_TWISTER_H
#define GPU_RUNTIME_TWISTER_H

#include <stdint.h>

enum { TWISTER_WORDS = 624, TWISTER_JUMPS = 40 };

/*
 * TWISTER_JUMPS rows of TWISTER_WORDS words. Word n + 2^k of the stream is the XOR of the words
 * n + i for each bit i that is set in row k. The first call computes them, and is not thread-safe.
 */
const uint32_t *warpback_twister_jumps(void);

/* Moves the window on by `count` words, fewer than 2^TWISTER_JUMPS. */
void warpback_twister_advance(uint32_t window[TWISTER_WORDS], uint64_t count);

#endif
