/* Memory accounting, copies and error state, common to both executors. */
#include "device.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

struct Allocation {
  struct Allocation *older;
  void *pointer;
  size_t device_bytes;
  Memory memory;
};

void device_fail(Device *device, DeviceStatus status, const char *format, ...)
{
  if (device->status) return;
  device->status = status;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(device->message, sizeof device->message, format, arguments);
  va_end(arguments);
}

void device_enter(Device *device)
{
  if (device->executor->enter) device->executor->enter(device);
}

void device_close(Device *device)
{
  if (device->executor && device->executor->close) device->executor->close(device);
  *device = (Device){0};
}

size_t device_free_bytes(Device *device)
{
  const size_t free_bytes = device->executor->free_bytes(device), allowed = device->limit - device->in_use;
  return device->limit && allowed < free_bytes ? allowed : free_bytes;
}

static void report_no_memory(Device *device, Memory memory, size_t bytes)
{
  if (memory != MEMORY_DEVICE) {
    device_fail(device, DEVICE_OUT_OF_MEMORY, "out of host memory: %zu more bytes are needed", bytes);
    return;
  }
  device_fail(device, DEVICE_OUT_OF_MEMORY, "out of device memory: %zu more bytes are needed and %zu are free (gpuaij holds %zu)", bytes,
              device_free_bytes(device), device->in_use);
}

void ask_for_huge_pages(void *array, size_t bytes)
{
  const size_t page = 2 << 20, skipped = -(uintptr_t)array % page;
  if (bytes >= skipped + page) (void)madvise((char *)array + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
}

void *arena_allocate(Arena *arena, Memory memory, size_t bytes)
{
  Device *device = arena->device;
  if (device->status) return NULL;
  if (!bytes) bytes = 1;
  const size_t device_bytes = memory == MEMORY_DEVICE ? bytes : 0;
  struct Allocation *record = malloc(sizeof *record);
  void *pointer = NULL;
  if (record && (!device->limit || device->in_use + device_bytes <= device->limit))
    pointer = memory == MEMORY_HOST ? malloc(bytes) : device->executor->allocate(device, memory, bytes);
  if (!pointer) {
    free(record);
    report_no_memory(device, memory, bytes);
    return NULL;
  }
  if (memory == MEMORY_HOST || device->is_host) ask_for_huge_pages(pointer, bytes);
  *record = (struct Allocation){arena->newest, pointer, device_bytes, memory};
  arena->newest = record;
  arena->bytes += device_bytes;
  device->in_use += device_bytes;
  return pointer;
}

void arena_free(Arena *arena, const void *pointer)
{
  struct Allocation **link = &arena->newest;
  while (*link && (*link)->pointer != pointer) link = &(*link)->older;
  struct Allocation *record = *link;
  if (!record) return;
  *link = record->older;
  arena->bytes -= record->device_bytes;
  arena->device->in_use -= record->device_bytes;
  if (record->memory == MEMORY_HOST) free(record->pointer);
  else arena->device->executor->release(arena->device, record->memory, record->pointer);
  free(record);
}

void arena_release_since(Arena *arena, const struct Allocation *before)
{
  while (arena->newest != before) arena_free(arena, arena->newest->pointer);
}

void arena_release(Arena *arena)
{
  arena_release_since(arena, NULL);
}

bool arena_keep(Arena *arena, const struct Allocation *before)
{
  if (!arena->device->status) return true;
  arena_release_since(arena, before);
  return false;
}

int *arena_upload_ints(Arena *arena, const int *host, size_t count)
{
  int *values = ARENA_NEW(arena, int, count);
  device_upload(arena->device, values, host, count * sizeof(int));
  return values;
}

int *arena_download_ints(Arena *arena, const int *values, size_t count)
{
  int *host = ARENA_HOST(arena, int, count);
  if (host) device_download(arena->device, host, values, count * sizeof(int));
  return host;
}

int *arena_zero_ints(Arena *arena, size_t count)
{
  int *values = ARENA_NEW(arena, int, count);
  device_fill(arena->device, values, 0, count * sizeof(int));
  return values;
}

static void counted_copy(Device *device, Traffic *traffic, void *to, const void *from, size_t bytes)
{
  traffic->copies += bytes > 0;
  traffic->bytes += (double)bytes;
  device_copy(device, to, from, bytes);
}

void device_start_upload(Device *device, void *to, const void *host, size_t bytes)
{
  counted_copy(device, &device->uploads, to, host, bytes);
}

void device_upload(Device *device, void *to, const void *host, size_t bytes)
{
  device_start_upload(device, to, host, bytes);
  device_wait(device);
}

void device_start_download(Device *device, void *host, const void *from, size_t bytes)
{
  counted_copy(device, &device->downloads, host, from, bytes);
}

void device_download(Device *device, void *host, const void *from, size_t bytes)
{
  device_start_download(device, host, from, bytes);
  device_wait(device);
  if (device->status && bytes) memset(host, 0, bytes);
}

int device_read_int(Device *device, const int *value)
{
  int host = 0;
  device_download(device, &host, value, sizeof host);
  return host;
}

void device_copy(Device *device, void *to, const void *from, size_t bytes)
{
  if (bytes && !device->status) device->executor->copy(device, to, from, bytes);
}

void device_fill(Device *device, void *to, int byte, size_t bytes)
{
  if (bytes && !device->status) device->executor->fill(device, to, byte, bytes);
}

void device_scan(Device *device, int *counts, int count)
{
  if (!device->status) device->executor->scan(device, counts, count + 1);
}

int device_scan_total(Device *device, int *counts, int count)
{
  if (device->status) return 0;
  device_scan(device, counts, count);
  return device_read_int(device, counts + count);
}

void device_record(Device *device, DeviceEvent *event)
{
  if (!device->status && device->executor->record) device->executor->record(device, event);
}

void device_wait_event(Device *device, DeviceEvent *event)
{
  if (!device->status && device->executor->wait_event) device->executor->wait_event(device, event);
}

void device_wait(Device *device)
{
  if (!device->status && device->executor->wait) device->executor->wait(device);
}
