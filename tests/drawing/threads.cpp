// Runs gpu/runtime/draw.cu on the CPU. A block's threads are coroutines that take turns at each
// barrier, forwards and backwards by turns, so that a missing barrier gives wrong numbers.
#include <math.h>
#include <ucontext.h>

static struct {
    unsigned x;
} threadIdx, blockIdx;
static ucontext_t scheduler, threads[1024];

#define __device__
#define __global__
#define __launch_bounds__(threads)
#define __shared__ static
#define __ffs __builtin_ffs
#define __syncthreads() swapcontext(&threads[threadIdx.x], &scheduler)

#include "../../gpu/runtime/draw.cu"

static const Draw *current;
static unsigned running;

static void run_thread()
{
    warpback_draw(*current);
    running--;
}

extern "C" void launch(unsigned blocks, const Draw *draw)
{
    static char stacks[THREADS][1 << 15];
    current = draw;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (running = 0; running < THREADS; running++) {
            getcontext(&threads[running]);
            threads[running].uc_stack = {stacks[running], 0, sizeof stacks[running]};
            threads[running].uc_link = &scheduler;
            makecontext(&threads[running], run_thread, 0);
        }
        for (unsigned round = 0; running; round++) {
            for (unsigned i = 0; i < THREADS; i++) {
                threadIdx.x = round % 2 ? i : THREADS - 1 - i;
                swapcontext(&scheduler, &threads[threadIdx.x]);
            }
        }
    }
}
