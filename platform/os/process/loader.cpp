#include "platform/os/process/loader.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <vector>

#include "platform/os/process/identity.h"
#include "platform/os/process/layout.h"

namespace gpuvp::platform {
namespace {

using models::page_size;

/// Floating point and NEON. Any more, and glibc picks instructions that the cores lack or are slow at.
constexpr std::uint64_t hardware_capabilities = 3;

void load_segments(const Executable& program, ProcessMemory& memory) {
  std::uint64_t mapped_end = 0;
  for (const Executable::Segment& segment : program.segments()) {
    // A segment may start in the page in which the one before it ends.
    const std::uint64_t start = std::max(mapped_end, round_down(segment.address, page_size));
    mapped_end = round_up(segment.address + segment.size, page_size);
    if (start < mapped_end) memory.map(start, mapped_end - start, models::read_write);
    memory.write(segment.address, std::as_bytes(std::span(segment.content)));
  }
  for (const Executable::Segment& segment : program.segments()) {
    const std::uint64_t start = round_down(segment.address, page_size);
    memory.protect(start, round_up(segment.address + segment.size, page_size) - start, segment.permissions);
  }
  memory.start_heap(mapped_end);
}

void map_signal_return(ProcessMemory& memory) {
  // mov x8, #139 (rt_sigreturn); svc #0. Unwinders know a signal frame by these very words.
  constexpr std::array<std::uint32_t, 2> code{0xd2801168, 0xd4000001};
  memory.map(layout::signal_return, page_size, models::read_write);
  memory.put(layout::signal_return, code);
  memory.protect(layout::signal_return, page_size, {.read = true, .execute = true});
}

class Stack {
 public:
  explicit Stack(ProcessMemory& memory) : memory_(memory) {
    memory.map(layout::stack_end - layout::stack_size.count, layout::stack_size.count, models::read_write);
  }

  std::uint64_t push(std::span<const std::byte> bytes, std::uint64_t alignment = 1) {
    pointer_ = round_down(pointer_ - bytes.size(), alignment);
    memory_.write(pointer_, bytes);
    return pointer_;
  }

  std::uint64_t push(const std::string& text) { return push(std::as_bytes(std::span(text.c_str(), text.size() + 1))); }

 private:
  ProcessMemory& memory_;
  std::uint64_t pointer_ = layout::stack_end;
};

}  // namespace

models::Registers load_program(const Executable& program, std::span<const std::string> arguments,
                               std::span<const std::string> environment, RandomStream& random, ProcessMemory& memory) {
  load_segments(program, memory);
  map_signal_return(memory);

  Stack stack(memory);
  std::vector<std::uint64_t> words{arguments.size()};
  for (const std::span<const std::string> strings : {arguments, environment}) {
    for (const std::string& text : strings) words.push_back(stack.push(text));
    words.push_back(0);
  }
  const std::array seed{random.next(), random.next()};
  const std::pair<std::uint64_t, std::uint64_t> auxiliary_vector[] = {
      {AT_PHDR, program.program_headers()},
      {AT_PHENT, sizeof(Elf64_Phdr)},
      {AT_PHNUM, program.program_header_count()},
      {AT_ENTRY, program.entry()},
      {AT_PAGESZ, page_size},
      {AT_HWCAP, hardware_capabilities},
      {AT_CLKTCK, identity::clock_ticks_per_second},
      {AT_UID, identity::user},
      {AT_EUID, identity::user},
      {AT_GID, identity::user},
      {AT_EGID, identity::user},
      {AT_SECURE, 0},
      {AT_RANDOM, stack.push(std::as_bytes(std::span(seed)))},
      {AT_PLATFORM, stack.push("aarch64")},
      {AT_EXECFN, words[1]},
      {AT_NULL, 0},
  };
  for (const auto& [key, value] : auxiliary_vector) words.insert(words.end(), {key, value});
  return {.sp = stack.push(std::as_bytes(std::span(words)), 16), .pc = program.entry()};
}

}  // namespace gpuvp::platform
