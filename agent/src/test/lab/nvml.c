// A stand-in for NVIDIA's driver, compiled against NVIDIA's own nvml.h so that the compiler checks each call and layout.
// Built with -shared it is libnvidia-ml.so.1. Built as a program it plays the GPUs, in the file that $FAKE_GPUS names:
//
//   nvml init MINOR...                  a GPU for each, in the order of the bus
//   nvml set GPU FAULT VALUE            see `faults` below
//   nvml hold GPU MIB PERCENT SECONDS   be a process on it, and print for how long; with 0 seconds, until stdin ends
//
// A GPU draws 60 W, and 3.4 W more for each percent that it is busy.
#define _GNU_SOURCE
#include <fcntl.h>
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { GPUS = 8, CLIENTS = 8 };
enum { START, LOST, HANG, SLICED, WIDE, NO_SAMPLES, NO_BUSY, NO_COUNTER, NO_POWER, NO_CLIENT_BUSY, FAULTS };
static const char *faults[] = {"start",      "lost",    "hang",       "sliced",   "wide",
                               "no-samples", "no-busy", "no-counter", "no-power", "no-client-busy"};

struct nvmlDevice_st {
  int minor, fault[FAULTS];
  double at, busy_seconds, joules;
  struct { int pid, percent; long bytes; } clients[CLIENTS];
};
static struct { int count; struct nvmlDevice_st gpus[GPUS]; } *node;
static int file;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void attach(void) {
  file = open(getenv("FAKE_GPUS"), O_RDWR | O_CREAT, 0666);
  if (file < 0 || ftruncate(file, sizeof *node)) abort();
  node = mmap(NULL, sizeof *node, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static int percent(nvmlDevice_t gpu) {
  int sum = 0;
  for (int i = 0; i < CLIENTS; i++) sum += gpu->clients[i].percent;
  return sum < 100 ? sum : 100;
}

static double watts(nvmlDevice_t gpu) { return 60 + 3.4 * percent(gpu); }

// Brings a GPU's totals up to now, and then seats a process or, with a pid of 0, frees this one's seat.
static void advance(nvmlDevice_t gpu, int seat_of, int pid, long bytes, int busy) {
  flock(file, LOCK_EX);
  double time = now();
  gpu->busy_seconds += (time - gpu->at) * percent(gpu) / 100;
  gpu->joules += (time - gpu->at) * watts(gpu);
  gpu->at = time;
  for (int i = 0; i < CLIENTS && seat_of >= 0; i++) {
    if (gpu->clients[i].pid != seat_of) continue;
    gpu->clients[i].pid = pid, gpu->clients[i].bytes = bytes, gpu->clients[i].percent = busy;
    break;
  }
  flock(file, LOCK_UN);
}

#define ANSWER_UNLESS(unsupported)                         \
  while (gpu->fault[HANG]) pause();                        \
  if (gpu->fault[LOST]) return NVML_ERROR_GPU_IS_LOST;     \
  if (unsupported) return NVML_ERROR_NOT_SUPPORTED

nvmlReturn_t nvmlInit_v2(void) { return attach(), node->gpus[0].fault[START]; }

const char *nvmlErrorString(nvmlReturn_t code) {
  return code == NVML_ERROR_NOT_SUPPORTED             ? "Not Supported"
         : code == NVML_ERROR_GPU_IS_LOST             ? "GPU is lost"
         : code == NVML_ERROR_LIB_RM_VERSION_MISMATCH ? "Driver/library version mismatch"
                                                      : "Unknown Error";
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) { return *count = node->count, NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *handle) {
  nvmlDevice_t gpu = &node->gpus[index];
  ANSWER_UNLESS(0);
  return *handle = gpu, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t gpu, unsigned *minor) { return *minor = gpu->minor, NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t gpu, char *uuid, unsigned length) {
  return snprintf(uuid, length, "GPU-minor-%d", gpu->minor), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t gpu, char *name, unsigned length) {
  return snprintf(name, length, "Stand-in 80GB"), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t gpu, unsigned *current, unsigned *pending) {
  return *current = *pending = gpu->fault[SLICED] ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t gpu, nvmlMemory_v2_t *memory) {
  ANSWER_UNLESS(0);
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  *memory = (nvmlMemory_v2_t){.version = nvmlMemory_v2, .total = 80L << 30, .reserved = 500 << 20};
  for (int i = 0; i < CLIENTS; i++) memory->used += gpu->clients[i].bytes;
  memory->free = memory->total - memory->reserved - memory->used;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t gpu, nvmlUtilization_t *rates) {
  ANSWER_UNLESS(gpu->fault[NO_BUSY] || gpu->fault[SLICED]);
  return *rates = (nvmlUtilization_t){.gpu = percent(gpu), .memory = 7}, NVML_SUCCESS;
}

// Six a second since the last call, each with the mean of that time.
nvmlReturn_t nvmlDeviceGetSamples(nvmlDevice_t gpu, nvmlSamplingType_t type, unsigned long long since,
                                  nvmlValueType_t *value_type, unsigned *count, nvmlSample_t *samples) {
  static struct { double at, busy_seconds; } lasts[GPUS], *last;
  ANSWER_UNLESS(type != NVML_GPU_UTILIZATION_SAMPLES || gpu->fault[NO_SAMPLES] || gpu->fault[NO_BUSY] || gpu->fault[SLICED]);
  last = &lasts[gpu - node->gpus];
  advance(gpu, -1, 0, 0, 0);
  double at = gpu->at, busy_seconds = gpu->busy_seconds;
  unsigned due = last->at ? (at - since / 1e6) * 6 : 0;
  *count = due < *count ? due : *count;
  for (unsigned i = 0; i < *count; i++)
    samples[i] = (nvmlSample_t){at * 1e6, {.uiVal = 100 * (busy_seconds - last->busy_seconds) / (at - last->at) + 0.5}};
  *value_type = NVML_VALUE_TYPE_UNSIGNED_INT;
  last->at = at, last->busy_seconds = busy_seconds;
  return due ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t gpu, unsigned long long *millijoules) {
  ANSWER_UNLESS(gpu->fault[NO_COUNTER]);
  advance(gpu, -1, 0, 0, 0);
  return *millijoules = gpu->joules * 1000, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t gpu, unsigned *milliwatts) {
  ANSWER_UNLESS(gpu->fault[NO_POWER]);
  return *milliwatts = watts(gpu) * 1000, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t gpu, unsigned *count, nvmlProcessInfo_t *processes) {
  ANSWER_UNLESS(0);
  if (*count < CLIENTS) return *count = CLIENTS, NVML_ERROR_INSUFFICIENT_SIZE;
  size_t size = sizeof *processes + (gpu->fault[WIDE] ? 8 : 0);
  *count = 0;
  for (int i = 0; i < CLIENTS; i++) {
    if (!gpu->clients[i].pid) continue;
    nvmlProcessInfo_t *entry = memset((char *)processes + size * (*count)++, 0, size);
    entry->pid = gpu->clients[i].pid, entry->usedGpuMemory = gpu->clients[i].bytes;
    entry->gpuInstanceId = entry->computeInstanceId = ~0u;
  }
  return NVML_SUCCESS;
}

// There is no call for MPS clients, as in an older library.

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t gpu, nvmlProcessUtilizationSample_t *samples, unsigned *count,
                                             unsigned long long since) {
  ANSWER_UNLESS(gpu->fault[NO_CLIENT_BUSY] || gpu->fault[SLICED]);
  if (*count < CLIENTS) return *count = CLIENTS, NVML_ERROR_INSUFFICIENT_SIZE;
  *count = 0;
  for (int i = 0; i < CLIENTS; i++)
    if (gpu->clients[i].percent)
      samples[(*count)++] = (nvmlProcessUtilizationSample_t){
          .pid = gpu->clients[i].pid, .timeStamp = now() * 1e6, .smUtil = gpu->clients[i].percent, .memUtil = 7};
  return *count ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

int main(int argc, char **argv) {
  attach();
  if (!strcmp(argv[1], "init")) {
    memset(node, 0, sizeof *node);
    for (int i = 2; i < argc; i++)
      node->gpus[node->count++] = (struct nvmlDevice_st){.minor = atoi(argv[i]), .at = now(), .joules = 1e7};
    return 0;
  }
  nvmlDevice_t gpu = &node->gpus[atoi(argv[2])];
  if (!strcmp(argv[1], "set")) {
    for (int i = 0; i < FAULTS; i++)
      if (!strcmp(argv[3], faults[i])) return gpu->fault[i] = atoi(argv[4]), 0;
    return 2;
  }
  advance(gpu, 0, getpid(), atol(argv[3]) << 20, atoi(argv[4]));
  double start = now(), seconds = atof(argv[5]);
  if (seconds > 0) usleep(seconds * 1e6);
  else while (getchar() != EOF) {}
  advance(gpu, getpid(), 0, 0, 0);
  printf("held %.3f\n", now() - start);
}
