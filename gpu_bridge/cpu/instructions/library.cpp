// The functions that the driver supplies to kernels.

#include <fmt/core.h>

#include <cstring>

#include "gpu_bridge/cpu/block.h"
#include "gpu_bridge/cpu/instructions/printf_format.h"
#include "gpu_bridge/cpu/instructions/table.h"
#include "gpu_bridge/cpu/memory/access.h"

namespace gpuvp::bridge::cpu {
namespace {

/// One thread's call.
class Call {
 public:
  Call(Warp& warp, const Step& step, unsigned lane)
      : warp_(warp), step_(step), lane_(lane), signature_(warp.frame().function->calls[step.immediate]) {}

  u64 argument(std::size_t index) const {
    const Parameter place = signature_.arguments[index];
    u64 value = 0;
    std::copy_n(warp_.parameter(lane_, place), std::min<u32>(place.size, sizeof value),
                reinterpret_cast<std::byte*>(&value));
    return value;
  }

  void set_result(u64 value) const {
    for (const Parameter place : signature_.results) {
      std::copy_n(reinterpret_cast<std::byte*>(&value), std::min<u32>(place.size, sizeof value),
                  warp_.parameter(lane_, place));
    }
  }

  u64 read(u64 address, unsigned size) const {
    u64 value = 0;
    std::memcpy(&value, locate_generic(warp_, step_, lane_, address, size), size);
    return value;
  }

  std::string read_text(u64 address, std::size_t limit = SIZE_MAX) const {
    std::string text;
    while (text.size() < std::min(limit, output_limit.count)) {
      const auto character = static_cast<char>(read(address + text.size(), 1));
      if (character == '\0') break;
      text += character;
    }
    return text;
  }

 private:
  Warp& warp_;
  const Step& step_;
  unsigned lane_;
  const Signature& signature_;
};

/// printf's arguments lie in one buffer, each at its natural alignment.
class PackedArguments final : public PrintfArguments {
 public:
  explicit PackedArguments(const Call& call) : call_(call), address_(call.argument(1)) {}

  u64 next(unsigned size) override {
    ++count_;
    address_ = round_up(address_, size) + size;
    return call_.read(address_ - size, size);
  }
  std::string text_at(u64 address, std::size_t limit) override { return call_.read_text(address, limit); }
  u64 count() const { return count_; }

 private:
  const Call& call_;
  u64 address_;
  u64 count_ = 0;
};

/// Unlike the host's, it returns the number of arguments.
void print(Warp& warp, const Step& step) {
  std::string& output = warp.block().batch().outcome().standard_output;
  for (const unsigned lane : LanesOf{warp.active()}) {
    const Call call(warp, step, lane);
    if (call.argument(0) == 0) {
      call.set_result(~u64{0});
      continue;
    }
    PackedArguments arguments(call);
    const std::string text = format_printf(call.read_text(call.argument(0)), arguments);
    if (output.size() <= output_limit.count) output += text;
    call.set_result(arguments.count());
  }
}

void fail_assertion(Warp& warp, const Step& step) {
  const Dim3 block = warp.block().index();
  for (const unsigned lane : LanesOf{warp.active()}) {
    const Call call(warp, step, lane);
    const Dim3 thread = warp.thread(lane);
    warp.block().batch().outcome().standard_error +=
        fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
                    call.read_text(call.argument(1)), call.argument(2), call.read_text(call.argument(3)), block.x,
                    block.y, block.z, thread.x, thread.y, thread.z, call.read_text(call.argument(0)));
  }
  const Call first(warp, step, first_lane(warp.active()));
  warp.fail(step, first_lane(warp.active()), KernelFault::Kind::assertion,
            fmt::format("failed the assertion `{}`", first.read_text(first.argument(0))));
}

void allocate(Warp& warp, const Step& step) {
  warp.block().end_probe();
  warp.block().batch().take_turn();
  for (const unsigned lane : LanesOf{warp.active()}) {
    const Call call(warp, step, lane);
    const Grid& grid = warp.block().grid();
    call.set_result(grid.memory.allocate_in_heap(call.argument(0), grid.launch.limits.heap));
  }
}

void release(Warp& warp, const Step& step) {
  warp.block().batch().take_turn();
  for (const unsigned lane : LanesOf{warp.active()}) {
    const u64 address = Call(warp, step, lane).argument(0);
    if (address != 0 && !warp.block().grid().memory.free_in_heap(address)) {
      warp.fail(step, lane, KernelFault::Kind::illegal_address,
                fmt::format("freed {:#x}, which no malloc in a kernel gave, or which was freed before", address));
    }
  }
}

struct LibraryFunction {
  std::string_view name;
  std::size_t arguments;
  Execute execute;
};

constexpr LibraryFunction library[] = {
    {"vprintf", 2, print},
    {"__assertfail", 5, fail_assertion},
    {"malloc", 1, allocate},
    {"free", 1, release},
};

}  // namespace

Execute find_library_function(std::string_view name, const Signature& call) {
  for (const LibraryFunction& function : library) {
    if (function.name == name && function.arguments == call.arguments.size()) return function.execute;
  }
  return nullptr;
}

}  // namespace gpuvp::bridge::cpu
