#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "gpu_bridge/backend.h"
#include "tests/gpu_bridge/ptx_image.h"

namespace gpuvp::tests {

/// Makes the calls that the GPU model would for a small program. Each function is one operation of a stream.
class SampleProgram {
 public:
  using Words = std::vector<std::uint32_t>;

  static constexpr bridge::DeviceAddress buffer = bridge::device_window_start + (1_GiB).count;
  static constexpr bridge::DeviceAddress managed = bridge::device_window_start;
  static constexpr bridge::DeviceAddress other_managed = managed + (1_MiB).count;
  static constexpr Bytes buffer_size = 2_MiB, managed_size = 256_KiB;

  /// `add` reads the first four bytes of `amount` only.
  static constexpr std::string_view ptx = R"(
// Cuda compilation tools, release 13.0, V13.0.88
.file 1 "/home/one/add.cu"
.func _ZN37_GLOBAL__N__11111111_6_add_cu_222222224idleEv() { ret; }
.visible .entry add(.param .u64 words, .param .align 4 .b8 amount[8]) {
  .reg .b32 %r<4>; .reg .b64 %rd<4>;
  .loc 1 12 3
  ld.param.u64 %rd1, [words];
  ld.param.u32 %r1, [amount];
  mov.u32 %r2, %tid.x;
  mad.wide.u32 %rd2, %r2, 4, %rd1;
  atom.global.add.u32 %r3, [%rd2], %r1;
  ret;
})";

  explicit SampleProgram(bridge::Backend& backend, std::string_view code = ptx) : backend_(backend) {
    module_ = backend.load(ptx_image(code), bridge::device_window_end - bridge::module_variable_room.count).id;
    backend.map(buffer, buffer_size);
    for (const bridge::DeviceAddress range : {managed, other_managed}) {
      backend.map(range, managed_size);
      backend.share_with_host(range, managed_size);
    }
  }

  /// In calls of `step` words.
  void upload(std::uint64_t stream, bridge::DeviceAddress to, const Words& words, std::size_t step = SIZE_MAX) {
    backend_.begin_operation(stream);
    for (std::size_t done = 0; done < words.size(); done += std::min(step, words.size() - done)) {
      backend_.write(to + 4 * done, std::as_bytes(std::span(words).subspan(done, std::min(step, words.size() - done))));
    }
    backend_.end_operation();
  }

  Words download(std::uint64_t stream, bridge::DeviceAddress from, std::size_t count, std::size_t step = SIZE_MAX) {
    Words words(count);
    backend_.begin_operation(stream);
    for (std::size_t done = 0; done < count; done += std::min(step, count - done)) {
      backend_.read(from + 4 * done,
                    std::as_writable_bytes(std::span(words).subspan(done, std::min(step, count - done))));
    }
    backend_.end_operation();
    return words;
  }

  void fill(std::uint64_t stream, bridge::DeviceAddress to, int value, Bytes size) {
    backend_.begin_operation(stream);
    backend_.fill(to, static_cast<std::byte>(value), size);
    backend_.end_operation();
  }

  /// It goes up with the next launch.
  void host_writes(bridge::DeviceAddress to, std::uint32_t word) { host_writes_.emplace_back(to, word); }

  /// Adds `amount` to each of `threads` words.
  bridge::LaunchResult add(std::uint64_t stream, bridge::DeviceAddress words, std::uint32_t amount,
                           std::uint32_t threads = 1, std::uint32_t padding = 0) {
    backend_.begin_operation(stream);
    for (const auto& [to, word] : std::exchange(host_writes_, {}))
      backend_.write(to, std::as_bytes(std::span(&word, 1)));
    bridge::LaunchResult result = backend_.launch(
        {.module = module_, .block = {threads}, .arguments = pack_arguments(words, std::array{amount, padding})});
    if (!result.fault) {
      backend_.read(managed, std::as_writable_bytes(std::span(managed_words)));
      backend_.read(other_managed, std::as_writable_bytes(std::span(other_managed_words)));
    }
    backend_.end_operation();
    return result;
  }

  /// What version1.rec holds. Returns what was read back.
  Words run_whole() {
    upload(1, buffer, {1, 2, 3, 4});
    fill(2, buffer + 256, 1, {8});
    add(1, buffer, 10, 4);
    host_writes(managed, 100);
    add(2, managed, 5, 2);
    Words words = download(1, buffer, 4);
    words.insert(words.end(), {download(2, buffer + 256, 2).back(), managed_words[0], managed_words[1]});
    return words;
  }

  // As of the last launch.
  Words managed_words = Words(managed_size.count / 4), other_managed_words = managed_words;

 private:
  bridge::Backend& backend_;
  bridge::ModuleId module_{};
  std::vector<std::pair<bridge::DeviceAddress, std::uint32_t>> host_writes_;
};

}  // namespace gpuvp::tests
