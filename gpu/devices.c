#include "gpu/devices.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "core/system/thread.h"

enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, NVML_INSUFFICIENT_SIZE = 7 };
enum { SM_THREADS = 39, SM_SHARED = 81, SM_REGISTERS = 82, SM_BLOCKS = 106, RESERVED_SHARED = 111 };
/* Power cap, hardware slowdown, thermal limits and the power brake; not idleness or a set clock. */
enum { HARMFUL_THROTTLES = 0x4 | 0x8 | 0x20 | 0x40 | 0x80 };

static void *cuda, *nvml;
static int visible;
static struct error why_none;

/* Calls a function that gives a status, and gives -1 if the library lacks it. */
#define CALL(library, name, parameters, ...)                                                       \
    ((library) && dlsym(library, name) ? ((int(*) parameters)dlsym(library, name))(__VA_ARGS__)    \
                                       : -1)

static void open_driver(void)
{
    cuda = dlopen("libcuda.so.1", RTLD_LAZY);
    int status = CALL(cuda, "cuInit", (unsigned), 0);
    const char *meaning = "it sees no device";
    if (status)
        CALL(cuda, "cuGetErrorString", (int, const char **), status, &meaning);
    else
        CALL(cuda, "cuDeviceGetCount", (int *), &visible);
    if (!cuda)
        error_set(&why_none, "no GPU: the NVIDIA driver (libcuda.so.1) is not installed");
    else
        error_set(&why_none, "no GPU: the NVIDIA driver says: %s",
                  meaning ? meaning : "unknown error");
    if (visible) {
        nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
        if (CALL(nvml, "nvmlInitWithFlags", (unsigned), 0) != 0)
            nvml = NULL;
    }
}

int gpu_count(struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_driver);
    if (!visible)
        *error = why_none;
    return visible;
}

int gpu_driver_cuda(void)
{
    int number = 0;
    gpu_count(&(struct error){0});
    CALL(cuda, "cuDriverGetVersion", (int *), &number);
    return number;
}

static void *wake(void *unused)
{
    gpu_count(&(struct error){0});
    return unused;
}

bool gpu_start_waking(void)
{
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (!dlopen("libcuda.so.1", RTLD_LAZY))
        return false;
    if (!atomic_flag_test_and_set(&started))
        pthread_detach(thread_start(wake, NULL));
    return true;
}

static void write_selector(int index, struct gpu *gpu)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    for (int i = 0; list && i < index; i++)
        if ((list = strchr(list, ',')))
            list++;
    if (list)
        snprintf(gpu->selector, sizeof gpu->selector, "%.*s", (int)strcspn(list, ","), list);
    else
        snprintf(gpu->selector, sizeof gpu->selector, "%d", index);
}

static void write_uuid(int device, struct gpu *gpu)
{
    uint8_t bytes[16] = {0};
    CALL(cuda, "cuDeviceGetUuid", (uint8_t *, int), bytes, device);
    size_t len = (size_t)snprintf(gpu->uuid, sizeof gpu->uuid, "GPU");
    for (size_t i = 0; i < sizeof bytes; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        len += (size_t)snprintf(gpu->uuid + len, sizeof gpu->uuid - len, "%s%02x",
                                starts_group ? "-" : "", bytes[i]);
    }
}

static int attribute(int device, int number)
{
    int value = 0;
    CALL(cuda, "cuDeviceGetAttribute", (int *, int, int), &value, number, device);
    return value;
}

bool gpu_find(int index, struct gpu *gpu, struct error *error)
{
    int count = gpu_count(error), device = 0;
    if (index >= count)
        return count ? error_set(error, "no GPU %d: %d can be seen, counted from 0", index, count)
                     : false;
    *gpu = (struct gpu){0};
    CALL(cuda, "cuDeviceGet", (int *, int), &device, index);
    CALL(cuda, "cuDeviceGetName", (char *, int, int), gpu->name, sizeof gpu->name, device);
    gpu->limits = (struct sm_limits){attribute(device, SM_THREADS), attribute(device, SM_BLOCKS),
                                     attribute(device, SM_REGISTERS), attribute(device, SM_SHARED),
                                     attribute(device, RESERVED_SHARED)};
    CALL(nvml, "nvmlSystemGetDriverVersion", (char *, unsigned), gpu->driver, sizeof gpu->driver);
    snprintf(gpu->arch, sizeof gpu->arch, "sm_%d",
             10 * attribute(device, CAPABILITY_MAJOR) + attribute(device, CAPABILITY_MINOR));
    write_selector(index, gpu);
    write_uuid(device, gpu);
    return true;
}

struct gpu_state gpu_state(const struct gpu *gpu)
{
    void *device = NULL;
    unsigned processes = 0;
    unsigned long long throttles = 0;
    if (CALL(nvml, "nvmlDeviceGetHandleByUUID", (const char *, void **), gpu->uuid, &device) != 0)
        return (struct gpu_state){.processes = -1};
    int status = CALL(nvml, "nvmlDeviceGetComputeRunningProcesses_v3", (void *, unsigned *, void *),
                      device, &processes, NULL);
    CALL(nvml, "nvmlDeviceGetCurrentClocksThrottleReasons", (void *, unsigned long long *), device,
         &throttles);
    return (struct gpu_state){
        .processes = status == 0 || status == NVML_INSUFFICIENT_SIZE ? (int)processes : -1,
        .throttled = throttles & HARMFUL_THROTTLES,
    };
}
