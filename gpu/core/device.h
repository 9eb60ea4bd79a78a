/* A device: an executor, the memory taken from it, and its first error.

   Errors are sticky. After one, allocations return NULL, kernels and copies do nothing, and reads return zeros, so an
   algorithm runs straight through and its caller checks `status` once. */
#pragma once
#include "scalar.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Executor Executor;

typedef enum { DEVICE_OK, DEVICE_OUT_OF_MEMORY, DEVICE_TOO_LARGE, DEVICE_FAULT, DEVICE_BAD_INPUT } DeviceStatus;

typedef struct {
  double copies, bytes;
} Traffic;

typedef struct {
  const Executor *executor;
  void *context; /* the executor's own */
  void *stream;  /* the cudaStream_t that work is queued on, as device_enter() last chose it */
  /* Returns the caller's current stream, where NULL is CUDA's null stream. A caller that has no stream leaves the function out, and the
     work then goes on a stream that the back end owns. That stream is ordered with the null stream, and can be captured in a graph. */
  void *(*caller_stream)(void);
  bool is_host;
  int threads;                /* the host threads that large copies and analyses may use */
  struct Checksum *idle_work; /* what the calling thread works on while it waits for a GPU; may be NULL */
  char name[300];
  size_t in_use, limit; /* bytes; a limit of 0 is none */
  Traffic uploads, downloads;
  DeviceStatus status;
  char message[300];
} Device;

/* Allocations that are released together. Device and pinned memory may be released while queued work still uses it, and the release
   does not wait for that work. */
typedef struct {
  Device *device;
  struct Allocation *newest;
  size_t bytes; /* of device memory */
} Arena;

typedef enum {
  MEMORY_DEVICE,
  MEMORY_PINNED, /* host memory that the device copies without waiting, and that kernels may write */
  MEMORY_HOST,
  MEMORY_EVENT, /* a DeviceEvent, which is not memory but has the same life */
} Memory;

/* A point in the queue of the device's work, for which the host can wait while later work goes on. */
typedef struct DeviceEvent DeviceEvent;

/* Where a caller's array lies. Kernels cannot reach PLACE_ELSEWHERE. The host may read PLACE_MANAGED without a copy, so a call that
   writes such an array must wait for the device before it returns. */
typedef enum { PLACE_ELSEWHERE, PLACE_DEVICE, PLACE_MANAGED } Place;

/* What each back end supplies, beside its kernels. One that does its work at once, without a queue, leaves out the last five. */
struct Executor {
  void *(*allocate)(Device *, Memory, size_t bytes); /* NULL if there is no room */
  void (*release)(Device *, Memory, void *);
  size_t (*free_bytes)(Device *);
  Place (*locate)(Device *, const void *);
  void (*copy)(Device *, void *to, const void *from, size_t bytes);
  void (*fill)(Device *, void *to, int byte, size_t bytes);
  void (*scan)(Device *, int *values, int count); /* exclusive prefix sums, in place */
  void (*close)(Device *);
  void (*enter)(Device *);
  void (*record)(Device *, DeviceEvent *);
  void (*wait_event)(Device *, DeviceEvent *);
  void (*wait)(Device *);
};

/* Begins a series of calls: makes the device's GPU that of the calling thread, and chooses the stream. A change of stream waits. */
void device_enter(Device *device);
void device_close(Device *device);
/* The device memory that could still be allocated, within the limit. It may wait for the device. */
size_t device_free_bytes(Device *device);
void device_fail(Device *device, DeviceStatus status, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* The first pass over fresh host memory spends most of its time on page faults, unless the pages are huge. */
void ask_for_huge_pages(void *array, size_t bytes);

void *arena_allocate(Arena *arena, Memory memory, size_t bytes);
void arena_free(Arena *arena, const void *pointer);
void arena_release(Arena *arena);
/* Frees what was allocated since `before` was the newest allocation. */
void arena_release_since(Arena *arena, const struct Allocation *before);
/* Ends a step that began when `before` was the newest allocation. If the device has failed, frees the step's memory and returns false. */
bool arena_keep(Arena *arena, const struct Allocation *before);
#define ARENA_NEW(arena, Type, count) ((Type *)arena_allocate(arena, MEMORY_DEVICE, sizeof(Type) * (size_t)(count)))
#define ARENA_HOST(arena, Type, count) ((Type *)arena_allocate(arena, MEMORY_HOST, sizeof(Type) * (size_t)(count)))
#define ARENA_EVENT(arena) ((DeviceEvent *)arena_allocate(arena, MEMORY_EVENT, 0))
int *arena_upload_ints(Arena *arena, const int *host, size_t count);
int *arena_download_ints(Arena *arena, const int *values, size_t count);
int *arena_zero_ints(Arena *arena, size_t count);

/* Copies and fills are queued in order with the kernels. A copy that is only started needs its host memory until the next wait. */
void device_start_upload(Device *device, void *to, const void *host, size_t bytes);
void device_upload(Device *device, void *to, const void *host, size_t bytes);
void device_start_download(Device *device, void *host, const void *from, size_t bytes);
void device_download(Device *device, void *host, const void *from, size_t bytes);
int device_read_int(Device *device, const int *value);
void device_copy(Device *device, void *to, const void *from, size_t bytes);
void device_fill(Device *device, void *to, int byte, size_t bytes);

/* Turns counts into offsets: replaces count + 1 numbers by their exclusive prefix sums. The second call waits, and returns the last of
   these sums, which is the total of the first `count` numbers, or 0 after a failure. */
void device_scan(Device *device, int *counts, int count);
int device_scan_total(Device *device, int *counts, int count);

/* device_wait_event() waits for the work that was queued before the event was last recorded. */
void device_record(Device *device, DeviceEvent *event);
void device_wait_event(Device *device, DeviceEvent *event);
void device_wait(Device *device);

#ifdef __cplusplus
}
#endif
