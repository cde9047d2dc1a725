#pragma once

#include <cstdio>
#include <cstdlib>

/// Ends the program if a CUDA call fails.
#define CHECK(call)                                                        \
  do {                                                                     \
    if (const cudaError_t status = (call)) {                               \
      std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status)); \
      std::exit(1);                                                        \
    }                                                                      \
  } while (false)
