// What waits for what.
#pragma once

#include <chrono>
#include <thread>
#include <vector>

#include "check.h"
#include "memory_cases.h"

/// Keeps a stream busy for a while, and tells whether that is over: so a case can see whether a call has waited for it.
class Obstacle {
 public:
  explicit Obstacle(cudaStream_t stream) { OK(cudaLaunchHostFunc(stream, block, this)); }
  ~Obstacle() { OK(cudaDeviceSynchronize()); }

  bool is_over() const { return over_; }

 private:
  static void block(void* self) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    static_cast<Obstacle*>(self)->over_ = true;
  }

  std::atomic<bool> over_{false};
};

template <class Action>
bool waits_for(cudaStream_t stream, Action action) {
  const Obstacle obstacle(stream);
  action();
  return obstacle.is_over();
}

/// CUDA loads a kernel at its first launch, and may synchronise then.
inline int* warm_counter() {
  int* counter = on_device<int>(1 << 20);
  add<<<1, 1>>>(counter, 0);
  OK(cudaDeviceSynchronize());
  return counter;
}

inline void which_copies_wait() {
  int *device = warm_counter(), *host = pinned<int>(), small = 0;
  std::vector<int> large(1 << 20);
  const cudaMemcpyKind any = cudaMemcpyDefault;
  EXPECT(waits_for(nullptr, [&] { OK(cudaMemcpy(device, &small, 4, any)); }));
  EXPECT(waits_for(nullptr, [&] { OK(cudaMemcpy(device, host, 4, any)); }));
  EXPECT(waits_for(nullptr, [&] { OK(cudaMemcpy(host, device, 4, any)); }));
  EXPECT(!waits_for(nullptr, [&] { OK(cudaMemcpy(device, device + 1, 4, any)); }));
  EXPECT(waits_for(nullptr, [&] { OK(cudaMemcpy(host, &small, 4, any)); }));

  EXPECT(!waits_for(nullptr, [&] { OK(cudaMemcpyAsync(device, host, 4, any)); }));
  EXPECT(!waits_for(nullptr, [&] { OK(cudaMemcpyAsync(host, device, 4, any)); }));
  EXPECT(!waits_for(nullptr, [&] { OK(cudaMemcpyAsync(device, &small, 4, any)); }));
  EXPECT(waits_for(nullptr, [&] { OK(cudaMemcpyAsync(device, large.data(), 4 << 20, any)); }));
  EXPECT(waits_for(nullptr, [&] { OK(cudaMemcpyAsync(&small, device, 4, any)); }));

  EXPECT(!waits_for(nullptr, [&] { OK(cudaMemset(device, 0, 4)); }));
  EXPECT(waits_for(nullptr, [&] { OK(cudaMemset(host, 0, 4)); }));
  EXPECT(!waits_for(nullptr, [&] { OK(cudaMemsetAsync(host, 0, 4)); }));
  EXPECT(!waits_for(nullptr, [&] { add<<<1, 1>>>(device, 1); }));
  EXPECT(waits_for(new_stream(cudaStreamNonBlocking), [&] { OK(cudaFree(device)); }));
}

inline void pageable_source_is_staged() {
  int *device = warm_counter(), value = 1;
  const Obstacle obstacle(nullptr);
  OK(cudaMemcpyAsync(device, &value, sizeof value, cudaMemcpyHostToDevice));
  *static_cast<volatile int*>(&value) = 2;
  EXPECT_EQ(fetch(device), 1);
}

inline void legacy_default_stream() {
  int* counter = warm_counter();
  const cudaStream_t blocking = new_stream(), other = new_stream(), free = new_stream(cudaStreamNonBlocking);
  const auto run_in = [&](cudaStream_t stream) {
    return [=] {
      add<<<1, 1, 0, stream>>>(counter, 1);
      OK(cudaStreamSynchronize(stream));
    };
  };
  EXPECT(waits_for(blocking, run_in(cudaStreamLegacy)));
  EXPECT(waits_for(cudaStreamLegacy, run_in(blocking)));
  EXPECT(waits_for(cudaStreamLegacy, run_in(cudaStreamPerThread)));
  EXPECT(!waits_for(blocking, run_in(other)));
  EXPECT(!waits_for(blocking, run_in(cudaStreamPerThread)));
  EXPECT(!waits_for(free, run_in(cudaStreamLegacy)));
  EXPECT(!waits_for(cudaStreamLegacy, run_in(free)));

  EXPECT(waits_for(blocking, [] { OK(cudaStreamSynchronize(cudaStreamLegacy)); }));
  EXPECT(!waits_for(cudaStreamLegacy, [&] { OK(cudaStreamSynchronize(blocking)); }));
  EXPECT(!waits_for(blocking, [] { EXPECT_EQ(cudaStreamQuery(cudaStreamLegacy), cudaErrorNotReady); }));
  EXPECT(waits_for(free, [] { OK(cudaDeviceSynchronize()); }));
  OK(cudaGetLastError());
}

inline void managed_copies_take_their_turn() {
  int *managed = nullptr, *host = pinned<int>(), pageable = 0;
  OK(cudaMallocManaged(&managed, sizeof(int)));
  *managed = 0;
  warm_counter();
  const cudaStream_t stream = new_stream();
  for (int* to : {host, &pageable}) {
    const Obstacle obstacle(nullptr);
    add<<<1, 1>>>(managed, 1);
    OK(cudaMemcpyAsync(to, managed, sizeof(int), cudaMemcpyDefault, stream));
    if (to == host) EXPECT(!obstacle.is_over());
  }
  EXPECT(*host == 1 && pageable == 2);
}

inline void events() {
  const cudaStream_t first = new_stream(), second = new_stream();
  const cudaEvent_t start = new_event(), end = new_event(cudaEventBlockingSync);
  float milliseconds = 0;
  OK(cudaEventQuery(end));
  OK(cudaEventSynchronize(end));
  OK(cudaStreamWaitEvent(second, end));
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorInvalidResourceHandle);
  cudaGetLastError();

  OK(cudaEventRecord(start, first));
  const Obstacle obstacle(first);
  OK(cudaEventRecord(end, first));
  EXPECT_EQ(cudaEventQuery(end), cudaErrorNotReady);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorNotReady);
  OK(cudaGetLastError());
  OK(cudaEventSynchronize(end));
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT(milliseconds >= 100 && milliseconds < 150);

  const cudaEvent_t untimed = new_event(cudaEventDisableTiming);
  EXPECT(waits_for(first, [&] {
    OK(cudaEventRecord(untimed, first));
    OK(cudaStreamWaitEvent(second, untimed));
    OK(cudaEventRecord(untimed, new_stream()));  // the wait keeps the record that it saw
    OK(cudaStreamSynchronize(second));
  }));
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
}

inline void work_outlasts_its_stream_and_event() {
  int* counter = warm_counter();
  const cudaStream_t doomed = new_stream(), waiting = new_stream();
  const cudaEvent_t event = new_event();
  const Obstacle obstacle(doomed);
  add<<<1, 1, 0, doomed>>>(counter, 5);
  OK(cudaEventRecord(event, doomed));
  OK(cudaStreamDestroy(doomed));
  OK(cudaStreamWaitEvent(waiting, event));
  OK(cudaEventDestroy(event));
  EXPECT(!obstacle.is_over());
  OK(cudaStreamSynchronize(waiting));
  EXPECT(obstacle.is_over());
  for (int i = 0; i < 20; ++i) {
    const cudaStream_t brief = new_stream();
    add<<<1, 1, 0, brief>>>(counter + 1 + i, 1);
    OK(cudaStreamDestroy(brief));
  }
  EXPECT(fetch(counter) == 5 && fetch(counter + 20) == 1);
}

inline void callbacks_run_in_stream_order() {
  int *device = warm_counter(), *host = pinned<int>();
  const cudaStream_t stream = new_stream();
  const auto twice = [](cudaStream_t, cudaError_t status, void* value) {
    OK(status);
    *static_cast<int*>(value) *= 2;
  };
  for (int round = 0; round < 3; ++round) {
    add<<<1, 1, 0, stream>>>(device, 1);
    OK(cudaMemcpyAsync(host, device, sizeof(int), cudaMemcpyDeviceToHost, stream));
    OK(cudaStreamAddCallback(stream, twice, host, 0));
    OK(cudaMemcpyAsync(device, host, sizeof(int), cudaMemcpyHostToDevice, stream));
  }
  EXPECT_EQ(fetch(device), 14);
}

inline void priorities() {
  int least = 1, greatest = 1, priority = 0;
  unsigned flags = 0;
  cudaStream_t stream = nullptr;
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  EXPECT(least == 0 && greatest == -5);
  OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  OK(cudaStreamGetPriority(stream, &priority));
  OK(cudaStreamGetFlags(stream, &flags));
  EXPECT(priority == greatest && flags == cudaStreamNonBlocking);
  EXPECT_EQ(cudaStreamDestroy(nullptr), cudaErrorInvalidResourceHandle);
}

inline void every_way_of_waiting() {
  for (const unsigned flags : {cudaDeviceScheduleSpin, cudaDeviceScheduleYield, cudaDeviceScheduleBlockingSync}) {
    unsigned now = 0;
    OK(cudaSetDeviceFlags(flags));
    OK(cudaGetDeviceFlags(&now));
    EXPECT_EQ(now & cudaDeviceScheduleMask, flags);
    int* counter = warm_counter();
    add<<<1, 1>>>(counter, 2);
    EXPECT_EQ(fetch(counter), 2);
  }
  EXPECT_EQ(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield), cudaErrorInvalidValue);
}

inline void more_launches_than_the_ring_holds() {
  int* counter = warm_counter();
  for (int i = 0; i < 6000; ++i) add<<<1, 1>>>(counter, 1);
  EXPECT_EQ(fetch(counter), 6000);
}

inline void many_threads() {
  std::vector<std::thread> threads;
  for (int number = 1; number <= 6; ++number) {
    threads.emplace_back([number] {
      int* counter = on_device<int>();
      for (int i = 0; i < 50; ++i) add<<<1, 1, 0, cudaStreamPerThread>>>(counter, number);
      OK(cudaStreamSynchronize(cudaStreamPerThread));
      EXPECT_EQ(fetch(counter), 50 * number);
      OK(cudaFree(counter));
      EXPECT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
    });
  }
  for (std::thread& thread : threads) thread.join();
  OK(cudaGetLastError());  // each thread has its own
}

inline void two_devices() {
  int count = 0;
  OK(cudaGetDeviceCount(&count));
  const int other = count - 1;  // with one GPU, it stands in for the second
  int* here = warm_counter();
  const cudaEvent_t done = new_event();
  OK(cudaSetDevice(other));
  int* there = warm_counter();
  const cudaStream_t stream = new_stream(cudaStreamNonBlocking);
  EXPECT_EQ(attributes_of(there).device, other);

  OK(cudaSetDevice(0));
  const Obstacle obstacle(nullptr);
  add<<<1, 1>>>(here, 4);
  sum_weights<<<1, 4>>>();
  OK(cudaEventRecord(done));
  OK(cudaSetDevice(other));
  OK(cudaStreamWaitEvent(stream, done));
  OK(cudaMemcpyPeerAsync(there, other, here, 0, sizeof(int), stream));
  add<<<1, 1, 0, stream>>>(there, 1);
  OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(fetch(there), 5);

  int value = 0;
  OK(cudaMemcpyFromSymbol(&value, total, sizeof value));
  EXPECT_EQ(value, other == 0 ? 110 : 100);  // each GPU has its own
  EXPECT_EQ(cudaSetDevice(count), cudaErrorInvalidDevice);
}

inline void copies_between_devices_keep_their_order() {
  int count = 0;
  OK(cudaGetDeviceCount(&count));
  const int other = count - 1;
  OK(cudaSetDevice(other));
  int* there = warm_counter();
  const cudaStream_t stream = new_stream();
  OK(cudaSetDevice(0));
  int* here = warm_counter();

  const Obstacle before_the_source(nullptr);
  add<<<1, 1>>>(here, 5);
  OK(cudaMemcpy(there, here, sizeof(int), cudaMemcpyDeviceToDevice));
  OK(cudaSetDevice(other));
  add<<<1, 1>>>(there, 1);
  EXPECT_EQ(fetch(there), 6);

  const Obstacle before_the_copy(stream);
  OK(cudaMemcpyPeerAsync(there, other, here, 0, sizeof(int), stream));
  OK(cudaFree(here));
  EXPECT_EQ(fetch(there), 5);
}

inline void ends_before_its_kernel() { add<<<1, 1>>>(warm_counter(), 1); }

inline void synchronises_at_exit() {
  std::atexit([] { OK(cudaDeviceSynchronize()); });
  ends_before_its_kernel();
}
