// For programs that check CUDA's behaviour. They build with nvcc too, so that a real GPU can confirm what they expect.
// Each takes the name of a case, prints what went wrong, and then exits with 1. With no name it lists its cases.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <initializer_list>

inline std::atomic<int> failures{0};

inline void expect(bool holds, const char* text, int line) {
  if (holds) return;
  std::printf("line %d: not true: %s\n", line, text);
  ++failures;
}

inline void expect_equal(long long actual, long long expected, const char* text, int line) {
  if (actual == expected) return;
  std::printf("line %d: %s is %lld, not %lld\n", line, text, actual, expected);
  ++failures;
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define EXPECT_EQ(actual, expected) expect_equal(actual, expected, #actual, __LINE__)
#define OK(call) expect_equal(call, cudaSuccess, #call, __LINE__)

// CUDA 13 gave the calls that concern a graph's edges one more parameter.
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

struct Case {
  const char* name;
  void (*run)();
};
#define CASE(function) \
  Case { #function, function }

inline int run_case(int argc, char** argv, std::initializer_list<Case> cases) {
  for (const Case& one : cases) {
    if (argc < 2) {
      std::puts(one.name);
    } else if (std::strcmp(argv[1], one.name) == 0) {
      one.run();
      return failures == 0 ? 0 : 1;
    }
  }
  return argc < 2 ? 0 : 2;
}

template <class Value>
Value* on_device(size_t count = 1) {
  void* memory = nullptr;
  OK(cudaMalloc(&memory, count * sizeof(Value)));
  OK(cudaMemset(memory, 0, count * sizeof(Value)));
  OK(cudaDeviceSynchronize());
  return static_cast<Value*>(memory);
}

template <class Value>
Value* pinned(size_t count = 1) {
  void* memory = nullptr;
  OK(cudaMallocHost(&memory, count * sizeof(Value)));
  return static_cast<Value*>(std::memset(memory, 0, count * sizeof(Value)));
}

template <class Value>
Value fetch(const Value* from) {
  Value value{};
  OK(cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreateWithFlags(&event, flags));
  return event;
}
