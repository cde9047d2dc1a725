#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "gpu_bridge/cpu/cpu_backend.h"
#include "tests/gpu_bridge/ptx_image.h"

namespace gpuvp::tests {

using Words = std::vector<std::uint32_t>;

/// Runs the body of a hand-written kernel, which finds these at its start:
///
///     %t  the thread's x index    %b  the block's    %i  their index in the whole grid
///     %out  a buffer of `buffer_size` zeros          %mine  the address of word %i in it
///
/// and %p0, %h0, %r0, %d0 to %p9, %h9, %r9, %d9 of 1, 16, 32 and 64 bits. File 1 is test.cu.
class TestDevice {
 public:
  static constexpr bridge::DeviceAddress buffer = bridge::device_window_start;
  static constexpr Bytes buffer_size = 4_MiB;

  explicit TestDevice(const bridge::CpuOptions& options = {}) : backend(bridge::make_cpu_backend(options)) {
    backend->map(buffer, buffer_size);
  }

  bridge::LaunchResult launch(const std::string& body, bridge::Dim3 grid = {}, bridge::Dim3 block = {32}) {
    const std::string text = declarations + R"(
      .entry kernel(.param .u64 out) {
        .reg .pred %p<10>; .reg .b16 %h<10>; .reg .b32 %r<10>, %t, %b, %i; .reg .b64 %d<10>, %out, %mine;
        mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %i, %ntid.x; mad.lo.u32 %i, %b, %i, %t;
        ld.param.u64 %out, [out]; mad.wide.u32 %mine, %i, 4, %out;
        .loc 1 1 0
        )" + body + "\n}\n.file 1 \"/home/me/test.cu\"";
    variables_at_ += module_variable_step;
    const bridge::ModuleInfo module = backend->load(ptx_image(text), variables_at_);
    return backend->launch({.module = module.id,
                            .grid = grid,
                            .block = block,
                            .dynamic_shared = dynamic_shared,
                            .arguments = pack_arguments(buffer),
                            .watchdog = {.instructions_per_block = watchdog},
                            .cooperative = cooperative,
                            .checks = checks});
  }

  /// The test fails if the kernel does.
  bridge::KernelCounters run(const std::string& body, bridge::Dim3 grid = {}, bridge::Dim3 block = {32}) {
    const bridge::LaunchResult result = launch(body, grid, block);
    EXPECT_FALSE(result.fault) << result.fault->detail;
    return std::get<bridge::KernelCounters>(result.cost);
  }

  Words words(std::size_t count) const {
    Words values(count);
    backend->read(buffer, std::as_writable_bytes(std::span(values)));
    return values;
  }

  std::unique_ptr<bridge::Backend> backend;
  std::string declarations;  ///< PTX that comes before the kernel
  Bytes dynamic_shared;
  bool cooperative = false;
  bridge::Checks checks;
  std::uint64_t watchdog = 1'000'000;

 private:
  static constexpr std::uint64_t module_variable_step = bridge::module_variable_room.count;
  bridge::DeviceAddress variables_at_ = buffer + 4 * module_variable_step;
};

/// `value_of(0)` to `value_of(count - 1)`.
template <class ValueOf>
Words words_of(std::uint32_t count, ValueOf value_of) {
  Words values;
  for (std::uint32_t index = 0; index < count; ++index) values.push_back(value_of(index));
  return values;
}

}  // namespace gpuvp::tests
