#include "platform/os/process/backtrace.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t frames_searched = 1000;
constexpr std::size_t lines_shown = 16;

std::optional<std::uint64_t> word_at(const Process& process, std::uint64_t address) {
  const auto usable = process.memory().usable(address, sizeof(std::uint64_t), models::Access::read);
  if (!usable || usable->size < sizeof(std::uint64_t)) return std::nullopt;
  return process.memory().get<std::uint64_t>(address);
}

bool is_in_system_header(const SourcePlace& frame) {
  const auto has = [&](std::string_view part) { return frame.file.find(part) != std::string::npos; };
  return has("/include/c++/") || (frame.file.starts_with("/usr/") && has("/include/"));
}

bool is_users(const SourcePlace& frame) { return !frame.file.empty() && !is_in_system_header(frame); }

/// Of the libraries' inner workings, only the function that the user's code called tells the user anything.
std::vector<SourcePlace> without_libraries(const std::vector<SourcePlace>& frames) {
  std::vector<SourcePlace> kept;
  for (auto frame = frames.begin(); frame != frames.end(); ++frame) {
    const bool is_called_by_user = frame + 1 != frames.end() && is_users(frame[1]);
    const bool is_internal = is_in_system_header(*frame) || frame->function.starts_with("__") ||
                             frame->function == "execute_native_thread_routine";
    if (!is_internal || is_called_by_user) kept.push_back(*frame);
  }
  return kept.empty() ? frames : kept;
}

std::string text_of(const SourcePlace& frame) {
  if (!is_users(frame)) return frame.function;
  return fmt::format("{} ({}:{})", frame.function, std::filesystem::path(frame.file).filename().string(), frame.line);
}

}  // namespace

Backtracer::Backtracer(const Process& process)
    : information_(process.program().image(), process.program().load_offset()) {}

std::vector<std::uint64_t> Backtracer::addresses_of(const Thread& thread) {
  const Process& process = thread.process();
  const auto is_code = [&](std::uint64_t address) {
    return process.memory().usable(address, 1, models::Access::execute).has_value();
  };
  // After a call through a bad pointer, all is still as it was at the call.
  models::Registers registers = thread.registers;
  const bool is_astray = !is_code(registers.pc);
  if (is_astray) registers.pc = registers.x[models::Registers::link] - models::instruction_size;

  std::vector<std::uint64_t> addresses = information_.unwind(
      registers, [&](std::uint64_t address) { return word_at(process, address); }, frames_searched);
  if (is_astray) addresses.insert(addresses.begin(), thread.registers.pc);
  if (addresses.size() < 2) addresses = frame_pointer_chain(thread, frames_searched);
  addresses.erase(std::find_if_not(addresses.begin() + 1, addresses.end(), is_code), addresses.end());
  return addresses;
}

std::vector<SourcePlace> Backtracer::frames_of(const Thread& thread) {
  std::vector<SourcePlace> frames;
  for (const std::uint64_t address : addresses_of(thread)) {
    const std::string function = thread.process().program().symbol_at(address);
    if (function == "start_thread") break;
    const auto [entry, is_new] = places_.try_emplace(address);
    std::vector<SourcePlace>& places = entry->second;
    if (is_new) {
      places = information_.places_at(address);
      if (places.empty()) places.emplace_back();
      places.back().function = function.empty() ? fmt::format("{:#x}", address) : function;
    }
    frames.insert(frames.end(), places.begin(), places.end());
    if (function == "main") break;
  }
  return frames;
}

std::vector<std::string> Backtracer::describe(const Thread& thread) {
  std::vector<std::string> texts;
  for (const SourcePlace& frame : without_libraries(frames_of(thread))) texts.push_back(text_of(frame));

  std::vector<std::string> lines;
  for (auto text = texts.begin(); text != texts.end();) {
    if (lines.size() == lines_shown) {
      lines.emplace_back("and further functions");
      break;
    }
    const auto next = std::find_if(text, texts.end(), [&](const std::string& other) { return other != *text; });
    lines.push_back((lines.empty() ? "in " : "called from ") + *text + (next - text > 1 ? ", repeatedly" : ""));
    text = next;
  }
  return lines;
}

std::vector<std::uint64_t> frame_pointer_chain(const Thread& thread, std::size_t most_frames) {
  const models::Registers& registers = thread.registers;
  // A leaf function has no frame, and only the link register knows its caller.
  std::vector<std::uint64_t> addresses{registers.pc, registers.x[models::Registers::link] - models::instruction_size};
  for (std::uint64_t frame = registers.x[models::Registers::frame_pointer]; addresses.size() < most_frames;) {
    const std::optional<std::uint64_t> caller_frame = word_at(thread.process(), frame);
    const std::optional<std::uint64_t> return_address = word_at(thread.process(), frame + sizeof frame);
    if (!caller_frame || !return_address) break;
    addresses.push_back(*return_address - models::instruction_size);
    frame = *caller_frame;
  }
  return addresses;
}

}  // namespace gpuvp::platform
