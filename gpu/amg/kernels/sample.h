/* Pseudo-random numbers that are the same on every run. */
#pragma once
#include "gpu/backends/kernel.h"

ROW_FN uint32_t scrambled(uint32_t number)
{
  uint32_t hash = number * 0x9E3779B1U + 0x7F4A7C15U;
  hash = (hash ^ hash >> 15) * 0x85EBCA6BU;
  return (hash ^ hash >> 13) * 0xC2B2AE35U;
}

/* One node out of each `share` consecutive ones. The last sample may lie past the last node. */
ROW_FN int sampled_node(int sample, int share)
{
  return sample * share + (int)(scrambled(sample) >> 8) % share;
}
