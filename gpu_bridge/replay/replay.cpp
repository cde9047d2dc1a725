#include "gpu_bridge/replay/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>

#include "gpu_bridge/module/description.h"
#include "gpu_bridge/replay/recording.h"

namespace gpuvp::bridge::replay {
namespace {

/// How a transfer differs from one that reads the same in words, or nothing.
std::string difference(const Transfer& asked, const Transfer& recorded) {
  if (asked.rows != recorded.rows) return "its rows lie elsewhere";
  return asked.content != recorded.content ? "its bytes differ" : "";
}

class ReplayedSession : public Backend {
 public:
  ReplayedSession(const Recording& recording, const SessionOwner& owner, std::function<void(const std::string&)> notice)
      : recording_(recording),
        process_(recording.index().processes.contains(owner) ? recording.index().processes.at(owner) : no_process_),
        reader_(recording, process_),
        notice_(std::move(notice)) {}

  void map(DeviceAddress address, Bytes size) override {
    if (process_.refused_mappings.contains({address, size.count})) throw RequestError("the recorded GPU had no room");
  }

  void unmap(DeviceAddress address) override { shared_.remove(address); }

  void share_with_host(DeviceAddress address, Bytes size) override {
    shared_.add(address, size);
    for (const Module& module : modules_) {
      for (const ModuleVariable& variable : module.description.variables) {
        if (variable.info.address != address || variable.initial_bytes.size() > size.count) continue;
        std::ranges::copy(variable.initial_bytes, shared_.find(address, size.count).begin());
      }
    }
  }

  ModuleInfo load(const ModuleImage& image, DeviceAddress variables_at) override {
    modules_.push_back({image, describe_module(image, variables_at), identify_code(image)});
    return modules_.back().description.info(static_cast<ModuleId>(modules_.size() - 1));
  }

  void begin_operation(std::uint64_t stream) override {
    in_operation_ = true;
    stream_ = stream;
    number_ = operations_done_[stream]++;
    transfer_ = {};
    recorded_.reset();
    if (number_ >= reader_.count(stream)) return;
    recorded_ = reader_.read(stream, number_);
    if (const auto* refusal = std::get_if<Refusal>(&*recorded_)) throw RequestError(refusal->message);
  }

  void write(DeviceAddress to, std::span<const std::byte> bytes) override {
    require_operation();
    if (!shared_.write_for_host(to, bytes)) transfer_.write(to, bytes);
  }

  void read(DeviceAddress from, std::span<std::byte> bytes) override {
    if (const auto held = shared_.find(from, bytes.size()); !held.empty()) {
      std::memcpy(bytes.data(), held.data(), held.size());
      return;
    }
    require_operation();
    const Bytes done = transfer_.total().size;
    transfer_.read(from, {bytes.size()});
    // If the recording has something else, the operation fails at its end, where all of it can be named.
    const auto* download = recorded<Transfer>();
    if (download != nullptr && download->kind == Transfer::Kind::download && transfer_.total().size <= download->size) {
      reader_.content().read(download->answer_at + done.count, bytes);
    }
  }

  void copy(DeviceAddress to, DeviceAddress from, Bytes size) override { transfer_.copy(to, from, size); }
  void fill(DeviceAddress to, std::byte value, Bytes size) override { transfer_.fill(to, value, size); }

  LaunchResult launch(const Launch& launch) override {
    Module& module = modules_.at(static_cast<std::size_t>(launch.module));
    const KernelRun asked = kernel_run(launch, module.description.kernels.at(launch.kernel), module.identity, shared_);
    const KernelRun& run = expect(asked);
    for (const std::string& how :
         {code_difference(asked, run), argument_difference(asked, run, module), memory_difference(asked, run)}) {
      if (!how.empty()) diverge(asked, how);
    }
    for (const KernelWrites& writes : run.kernel_writes) {
      const std::span<std::byte> held = shared_.find(writes.address, writes.flipped_bits.size);
      if (held.empty()) diverge(asked, fmt::format("the managed or mapped memory at {:#x} is missing", writes.address));
      const std::vector<std::byte> flipped = reader_.content().read(writes.flipped_bits, {held.size()});
      std::ranges::transform(held, flipped, held.begin(), std::bit_xor());
    }
    return run.result;
  }

  void end_operation() override {
    in_operation_ = false;
    const Transfer& asked = transfer_.total();
    if (asked.size == Bytes{}) return;
    if (const std::string how = difference(asked, expect(asked)); !how.empty()) diverge(asked, how);
  }

 private:
  struct Module {
    ModuleImage image;
    ModuleDescription description;
    CodeIdentity identity;
    std::map<std::uint32_t, std::vector<bool>> argument_bytes_read;  // by kernel, once needed
  };

  void require_operation() const {
    if (!in_operation_) throw RequestError("a replay does not know what the GPU's memory holds");
  }

  template <class Kind>
  const Kind* recorded() const {
    return recorded_ ? std::get_if<Kind>(&*recorded_) : nullptr;
  }

  /// The recorded operation, if it reads the same in words.
  template <class Kind>
  const Kind& expect(const Kind& asked) const {
    if (!recorded_) diverge(asked, absence());
    if (recorded<Kind>() == nullptr || describe(*recorded_) != describe(asked)) {
      diverge(asked, "what was recorded there is " + describe(*recorded_));
    }
    return *recorded<Kind>();
  }

  std::string absence() const {
    if (&process_ != &no_process_) {
      const std::uint64_t count = reader_.count(stream_);
      return count == 0 ? "that stream was never used" : fmt::format("that stream ended after {}", count);
    }
    std::string tenants;
    for (const auto& [owner, process] : recording_.index().processes) {
      if (owner.rank == 0) tenants += fmt::format("{}\"{}\"", tenants.empty() ? "" : ", ", owner.tenant);
    }
    return tenants.empty() ? "no tenant used a GPU" : "this tenant is not in it, only " + tenants;
  }

  std::string code_difference(const KernelRun& asked, const KernelRun& run) {
    if (asked.module.digest == run.module.digest) return asked.index == run.index ? "" : "it is another overload";
    if (asked.module.compiler == run.module.compiler) return "the program's device code has changed";
    if (notice_) {
      std::exchange(notice_, {})(fmt::format(
          "{} was recorded with another nvcc ({}, now {}), so a change to a kernel's code would go unnoticed",
          recording_.file().name(), run.module.compiler.empty() ? "no PTX" : run.module.compiler,
          asked.module.compiler.empty() ? "no PTX" : asked.module.compiler));
    }
    return "";
  }

  static std::string argument_difference(const KernelRun& asked, const KernelRun& run, Module& module) {
    if (asked.dynamic_shared != run.dynamic_shared) {
      return fmt::format("it has {} bytes of dynamic shared memory, and had {}", asked.dynamic_shared.count,
                         run.dynamic_shared.count);
    }
    if (asked.arguments == run.arguments) return "";
    if (asked.arguments.size() != run.arguments.size()) return "its parameters have changed";
    const KernelInfo& kernel = module.description.kernels[asked.index];
    const auto [entry, is_new] = module.argument_bytes_read.try_emplace(asked.index);
    if (is_new) entry->second = argument_bytes_read(module.image, kernel);
    for (std::size_t number = 0; number < kernel.parameters.size(); ++number) {
      const auto [offset, size] = kernel.parameters[number];
      for (std::size_t at = offset; at < std::min(std::size_t{offset} + size, asked.arguments.size()); ++at) {
        if (entry->second[at] && asked.arguments[at] != run.arguments[at])
          return fmt::format("its argument {} differs", number + 1);
      }
    }
    return "";
  }

  /// Another thread may be half-way through filling a range for a kernel of its own, which is when that one is checked.
  /// A range that no kernel is passed may be reached by any.
  std::string memory_difference(const KernelRun& asked, const KernelRun& run) const {
    const std::vector<DeviceAddress> passed = shared_.ranges_passed(asked.arguments);
    for (const auto& [range, digest] : asked.host_writes) {
      const auto then = std::ranges::lower_bound(run.host_writes, range, {}, &HostWrites::range);
      if (then == run.host_writes.end() || then->range != range || then->digest == digest) continue;
      if (std::ranges::count(passed, range) > 0 || !process_.passed_ranges.contains(range)) {
        return fmt::format("the host has written other values to the managed or mapped memory at {:#x}", range);
      }
    }
    return "";
  }

  [[noreturn]] void diverge(const Operation& asked, std::string_view how) const {
    throw Divergence(fmt::format(
        "{}, operation {} of its stream, departs from the recording {}: {}. Record this run again with --record",
        describe(asked), number_ + 1, recording_.file().name(), how));
  }

  const Recording& recording_;
  const ProcessIndex no_process_;
  const ProcessIndex& process_;
  OperationReader reader_;
  std::function<void(const std::string&)> notice_;
  std::deque<Module> modules_;
  HostSharedMemory shared_;
  std::map<std::uint64_t, std::uint64_t> operations_done_;  // by stream

  // The operation under way.
  bool in_operation_ = false;
  std::uint64_t stream_ = 0, number_ = 0;
  TransferCalls transfer_;
  std::optional<Operation> recorded_;
};

}  // namespace

std::unique_ptr<Backend> open_replay(const Recording& recording, const SessionOwner& owner,
                                     std::function<void(const std::string&)> notice) {
  return std::make_unique<ReplayedSession>(recording, owner, std::move(notice));
}

}  // namespace gpuvp::bridge::replay
