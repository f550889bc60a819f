// Fills a tensor with the numbers that PyTorch's CPU generator would give. Each block jumps to its
// own span of the stream, as gpu/runtime/twister.c does, and walks it from there.
// Built without contraction: a multiply and an add are fused exactly where PyTorch's AVX2 code has
// them fused.

enum { WORDS = 624, MIDDLE = 397, RING = 2048 };
// A new word needs the one 227 before it. This is the largest multiple of 32 below that.
enum { THREADS = 224 };
enum Kind { UNIFORM, NORMAL, INTEGER };

struct Draw {
    unsigned window[WORDS]; // starts at the first element's word
    const unsigned *jumps;
    void *out; // floats, or 64-bit integers
    unsigned long long count;
    long long low;
    float scale, offset;
    unsigned range;
    int kind, span_log2;
};

// With the words from `at` on in the ring, adds the next THREADS.
static __device__ void extend(unsigned *ring, unsigned at)
{
    unsigned own = at + threadIdx.x;
    unsigned joined = (ring[own % RING] & 0x80000000u) | (ring[(own + 1) % RING] & 0x7fffffffu);
    ring[(own + WORDS) % RING] =
        ring[(own + MIDDLE) % RING] ^ joined >> 1 ^ (joined & 1 ? 0x9908b0dfu : 0);
    __syncthreads();
}

static __device__ void jump(unsigned *ring, const unsigned *polynomial)
{
    unsigned sums[3] = {0, 0, 0};
    for (unsigned word = 0; word < WORDS; word++) {
        if (32 * word % THREADS == 0)
            extend(ring, 32 * word);
        for (unsigned bits = polynomial[word]; bits; bits &= bits - 1) {
            unsigned at = 32 * word + __ffs(bits) - 1 + threadIdx.x;
            for (int i = 0; i < 3; i++)
                sums[i] ^= ring[(at + i * THREADS) % RING];
        }
    }
    __syncthreads();
    for (int i = 0; i < 3; i++)
        ring[threadIdx.x + i * THREADS] = sums[i];
    __syncthreads();
}

static __device__ unsigned tempered(unsigned word)
{
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680u;
    word ^= word << 15 & 0xefc60000u;
    return word ^ word >> 18;
}

static __device__ float uniform(unsigned word)
{
    return (float)(tempered(word) & 0xffffff) * (1.0f / (1 << 24));
}

template <int N> static __device__ float horner(float x, const float (&coefficients)[N])
{
    float sum = coefficients[0];
    for (int i = 1; i < N; i++)
        sum = fmaf(sum, x, coefficients[i]);
    return sum;
}

// PyTorch takes its logarithm, sine and cosine from Moshier's Cephes polynomials. The GPU's own
// functions round otherwise.
static __device__ float logarithm(float value)
{
    const float series[] = {7.0376836292e-2f,  -1.1514610310e-1f, 1.1676998740e-1f,
                            -1.2420140846e-1f, 1.4249322787e-1f,  -1.6668057665e-1f,
                            2.0000714765e-1f,  -2.4999993993e-1f, 3.3333331174e-1f};
    int power;
    float fraction = frexpf(value, &power);
    bool is_low = fraction < 0.707106781186547524f;
    float x = fraction - 1 + (is_low ? fraction : 0), twos = (float)(power - is_low);
    float rest = fmaf(horner(x, series) * x, x * x, twos * -2.12194440e-4f);
    return fmaf(twos, 0.693359375f, x + fmaf(x * x, -0.5f, rest));
}

static __device__ float sine_or_cosine(float angle, bool wants_cosine)
{
    const float eighth_turn[] = {0.78515625f, 2.4187564849853515625e-4f, 3.77489497744594108e-8f};
    const float sine[] = {-1.9515295891e-4f, 8.3321608736e-3f, -1.6666654611e-1f};
    const float cosine[] = {2.443315711809948e-5f, -1.388731625493765e-3f, 4.166664568298827e-2f};
    int quarters = ((int)(angle * 1.27323954473516f) + 1) / 2;
    for (float part : eighth_turn)
        angle = fmaf(-2.0f * quarters, part, angle);
    quarters += wants_cosine;
    float square = angle * angle;
    float size = quarters & 1 ? fmaf(horner(square, cosine) * square, square, -0.5f * square) + 1
                              : fmaf(horner(square, sine) * square, angle, angle);
    return quarters & 2 ? -size : size;
}

// Box-Muller on each 16 words: the first 8 give the radii, the last 8 the angles.
static __device__ float normal(const unsigned *ring, unsigned own)
{
    float radius = sqrtf(-2 * logarithm(1 - uniform(ring[(own & ~8u) % RING])));
    float angle = 6.283185307179586f * uniform(ring[(own | 8u) % RING]);
    return radius * sine_or_cosine(angle, !(own & 8));
}

extern "C" __global__ void __launch_bounds__(THREADS) warpback_draw(const Draw draw)
{
    __shared__ unsigned ring[RING];
    for (unsigned i = threadIdx.x; i < WORDS; i += THREADS)
        ring[i] = draw.window[i];
    __syncthreads();
    for (int bit = 0; blockIdx.x >> bit; bit++)
        if (blockIdx.x >> bit & 1)
            jump(ring, draw.jumps + (draw.span_log2 + bit) * WORDS);

    unsigned long long first = (unsigned long long)blockIdx.x << draw.span_log2;
    unsigned span = 1u << draw.span_log2;
    if (draw.count - first < span)
        span = (unsigned)(draw.count - first);
    for (unsigned at = 0; at < span; at += THREADS) {
        unsigned own = at + threadIdx.x;
        if (own < span && draw.kind == INTEGER)
            ((long long *)draw.out)[first + own] =
                tempered(ring[own % RING]) % draw.range + draw.low;
        else if (own < span)
            ((float *)draw.out)[first + own] =
                fmaf(draw.kind == NORMAL ? normal(ring, own) : uniform(ring[own % RING]),
                     draw.scale, draw.offset);
        extend(ring, at);
    }
}
