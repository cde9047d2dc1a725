#include "gpu_bridge/replay/recorder.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "gpu_bridge/replay/recording_format.h"

namespace gpuvp::bridge::replay {
namespace {

/// What is known of a process before the file ends.
struct ProcessLog {
  ProcessIndex index;
  std::map<std::uint64_t, std::vector<Extent>> operations;  // by stream
};

class RecordedSession : public Backend {
 public:
  RecordedSession(std::unique_ptr<Backend> session, BlockWriter& content, ProcessLog& log)
      : session_(std::move(session)), content_(content), log_(log) {}

  void map(DeviceAddress address, Bytes size) override {
    try {
      session_->map(address, size);
    } catch (const RequestError&) {
      log_.index.refused_mappings.emplace(address, size.count);
      throw;
    }
  }

  void unmap(DeviceAddress address) override {
    shared_.remove(address);
    session_->unmap(address);
  }

  void share_with_host(DeviceAddress address, Bytes size) override { shared_.add(address, size); }

  ModuleInfo load(const ModuleImage& image, DeviceAddress variables_at) override {
    ModuleInfo info = session_->load(image, variables_at);
    modules_[info.id] = {info.kernels, identify_code(image)};
    return info;
  }

  void begin_operation(std::uint64_t stream) override {
    stream_ = stream;
    transfer_ = {};
    run_.reset();
    answer_at_ = content_.size();
  }

  void write(DeviceAddress to, std::span<const std::byte> bytes) override {
    noting_refusal([&] { session_->write(to, bytes); });
    if (!shared_.write_for_host(to, bytes)) transfer_.write(to, bytes);
  }

  void read(DeviceAddress from, std::span<std::byte> bytes) override {
    noting_refusal([&] { session_->read(from, bytes); });
    const std::span<std::byte> held = shared_.find(from, bytes.size());
    if (held.empty()) {
      if (!stream_) return;  // a debugger is looking
      transfer_.read(from, {bytes.size()});
      content_.append(bytes);
    } else if (std::memcmp(held.data(), bytes.data(), bytes.size()) != 0) {
      if (run_) run_->kernel_writes.push_back(keep_change(from, held, bytes));
      std::memcpy(held.data(), bytes.data(), bytes.size());
    }
  }

  void copy(DeviceAddress to, DeviceAddress from, Bytes size) override {
    noting_refusal([&] { session_->copy(to, from, size); });
    transfer_.copy(to, from, size);
  }

  void fill(DeviceAddress to, std::byte value, Bytes size) override {
    noting_refusal([&] { session_->fill(to, value, size); });
    transfer_.fill(to, value, size);
  }

  LaunchResult launch(const Launch& launch) override {
    LaunchResult result;
    noting_refusal([&] { result = session_->launch(launch); });
    const Module& module = modules_.at(launch.module);
    run_ = kernel_run(launch, module.kernels.at(launch.kernel), module.identity, shared_);
    run_->result = result;
    for (const DeviceAddress range : shared_.ranges_passed(launch.arguments)) log_.index.passed_ranges.insert(range);
    return result;
  }

  void end_operation() override {
    if (run_) return keep(std::move(*run_));
    Transfer transfer = transfer_.total();
    if (transfer.kind == Transfer::Kind::download) transfer.answer_at = answer_at_;
    keep(transfer);
  }

 private:
  struct Module {
    std::vector<KernelInfo> kernels;
    CodeIdentity identity;
  };

  template <class Call>
  void noting_refusal(Call call) {
    try {
      call();
    } catch (const RequestError& error) {
      if (stream_) keep(Refusal{error.what()});
      throw;
    }
  }

  /// Keeps the part from the first byte that differs to the last.
  KernelWrites keep_change(DeviceAddress address, std::span<const std::byte> before, std::span<const std::byte> after) {
    const std::size_t first = std::ranges::mismatch(before, after).in1 - before.begin();
    const std::size_t end = before.rend() - std::mismatch(before.rbegin(), before.rend(), after.rbegin()).first;
    std::vector<std::byte> flipped(end - first);
    for (std::size_t at = first; at < end; ++at) flipped[at - first] = before[at] ^ after[at];
    return {address + first, content_.append(flipped)};
  }

  void keep(const Operation& operation) {
    if (stream_) log_.operations[*stream_].push_back(content_.append(encode(operation)));
    stream_.reset();
    run_.reset();
  }

  std::unique_ptr<Backend> session_;
  BlockWriter& content_;
  ProcessLog& log_;
  std::map<ModuleId, Module> modules_;
  HostSharedMemory shared_;

  // The operation under way.
  std::optional<std::uint64_t> stream_;
  TransferCalls transfer_;
  std::uint64_t answer_at_ = 0;
  std::optional<KernelRun> run_;
};

}  // namespace

struct Recorder::State {
  BlockWriter content;
  Index index;
  std::map<SessionOwner, ProcessLog> logs;
};

Recorder::Recorder(int descriptor, std::string backend, std::string card)
    : state_(new State{BlockWriter(descriptor), {std::move(backend), std::move(card)}}) {}

Recorder::~Recorder() = default;

std::unique_ptr<Backend> Recorder::record(std::unique_ptr<Backend> session, const SessionOwner& owner) {
  return std::make_unique<RecordedSession>(std::move(session), state_->content, state_->logs[owner]);
}

void Recorder::finish() {
  auto& [content, index, logs] = *state_;
  for (auto& [owner, log] : logs) {
    for (const auto& [stream, operations] : log.operations) {
      log.index.streams[stream] = content.append(std::as_bytes(std::span(operations)));
    }
    index.processes[owner] = log.index;
  }
  if (const int error = content.finish(content.append(encode(index)))) throw Error(std::strerror(error));
}

}  // namespace gpuvp::bridge::replay
