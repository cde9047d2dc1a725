#include "tests/fuzz/targets.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>

#include "gpu_bridge/module/description.h"
#include "gpu_bridge/remote/messages.h"
#include "gpu_bridge/replay/recording.h"
#include "gpu_bridge/replay/replay.h"
#include "tests/gpu_bridge/replay/sample_program.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using namespace bridge;

std::span<const std::byte> bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }
std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Any other exception ends the program, which is a finding.
template <class Refusal, class Parse>
bool succeeds(Parse parse) {
  try {
    parse();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

template <class Message>
std::string frame_of(const Message& message) {
  std::vector<std::byte> bytes;
  protocol::encode(message, bytes);
  return text_of(bytes);
}

/// What was understood must also survive being passed on.
template <class Decode>
bool decodes(std::string_view frame, Decode decode) {
  std::string again;
  if (!succeeds<protocol::Violation>([&] { again = frame_of(decode(bytes_of(frame))); })) return false;
  if (frame_of(decode(bytes_of(again))) != again) std::abort();
  return true;
}

bool accepts_frame(std::string_view frame) {
  const bool is_request = decodes(frame, protocol::decode_request);
  return decodes(frame, protocol::decode_reply) || is_request;
}

std::vector<std::string> frame_seeds() {
  using protocol::Reply;
  using protocol::Request;
  const ModuleImage image = ptx_image(SampleProgram::ptx);
  return {frame_of(Request(protocol::Hello{.token = "token"})),
          frame_of(Request(protocol::Map{device_window_start, 1_MiB})),
          frame_of(Request(protocol::WriteShared{device_window_start, 1_KiB, 64})),
          frame_of(Request(protocol::Load{{make_fatbin(""), {make_fatbin("")}}, device_window_start})),
          frame_of(Request(Launch{.arguments = pack_arguments(1, 2.0)})),
          frame_of(Reply(describe_module(image, device_window_start).info({}))),
          frame_of(Reply(LaunchResult{KernelCounters{}, "out", "error", KernelFault{.detail = "detail"}})),
          frame_of(Reply(LaunchResult{MeasuredTime{1ms, "card"}}))};
}

bool accepts_image(const ModuleImage& image) {
  return succeeds<RequestError>([&] {
    const ModuleDescription module = describe_module(image, device_window_start);
    replay::identify_code(image);
    if (!module.kernels.empty()) replay::argument_bytes_read(image, module.kernels.back());
  });
}

bool accepts_fatbin(std::string_view fatbin) {
  return accepts_image({{bytes_of(fatbin).begin(), bytes_of(fatbin).end()}});
}
std::vector<std::string> fatbin_seeds() { return {text_of(ptx_image(SampleProgram::ptx).fatbin)}; }

bool accepts_ptx(std::string_view text) { return accepts_image({make_fatbin(text)}); }
std::vector<std::string> ptx_seeds() {
  return {".version 8.0\n.target sm_75\n.address_size 64\n" + std::string(SampleProgram::ptx)};
}

/// No mutation gets past a checksum. So input without a file's signature is taken as the root's Extent and then the
/// content, and is packed here.
bool accepts_recording(std::string_view bytes) {
  const FileDescriptor file(::memfd_create("recording", MFD_CLOEXEC));
  if (replay::Extent root; bytes.starts_with("gpuvprec") || bytes.size() < sizeof root) {
    write_all(file.get(), bytes);
  } else {
    std::memcpy(&root, bytes.data(), sizeof root);
    replay::BlockWriter writer(file.get());
    writer.append(bytes_of(bytes.substr(sizeof root)));
    writer.finish(root);
  }
  return succeeds<Error>([&] {
    const replay::Recording recording(fmt::format("/proc/self/fd/{}", file.get()));
    for (const auto& [owner, process] : recording.index().processes) add_up(recording, process);
    const auto session = open_replay(recording, {"main"}, {});
    SampleProgram(*session).run_whole();
  });
}

std::vector<std::string> recording_seeds() {
  const std::filesystem::path path = source_path("tests/gpu_bridge/replay/version1.rec");
  const replay::BlockFile file(path);
  const replay::Extent root = file.root();
  return {read_file(path, 1_MiB), text_of(std::as_bytes(std::span(&root, 1))) + text_of(file.block(0))};
}

constexpr FuzzTarget targets[] = {{"frame", accepts_frame, frame_seeds},
                                  {"fatbin", accepts_fatbin, fatbin_seeds},
                                  {"ptx", accepts_ptx, ptx_seeds},
                                  {"recording", accepts_recording, recording_seeds}};

}  // namespace

std::span<const FuzzTarget> fuzz_targets() { return targets; }

}  // namespace gpuvp::tests
