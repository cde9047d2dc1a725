#include "platform/traces/pytorch_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "platform/traces/json_stream.h"
#include "platform/traces/pytorch_event.h"

namespace gpuvp::platform {
namespace {

using Category = PytorchEvent::Category;
using Direction = TraceOperation::Direction;

constexpr std::string_view how_to_profile =
    "Take one on a machine with an NVIDIA GPU:\n"
    "  with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as prof: ...\n"
    "  prof.export_chrome_trace(\"trace.json.gz\")";
constexpr std::int64_t cuda_device_type = 1;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// `name` is like "Memcpy HtoD (Pageable -> Device)". An A stands for a CUDA array, which is on the device.
Direction direction_of(std::string_view name) {
  if (contains(name, "Hto") || contains(name, "HostToDevice")) return Direction::to_device;
  if (contains(name, "toH") || contains(name, "DeviceToHost")) return Direction::to_host;
  return contains(name, "PtoP") ? Direction::between_devices : Direction::within_device;
}

class PytorchReader : public JsonVisitor {
 public:
  void on_value(JsonPath path, std::string_view text) override {
    if (path.size() < 2) return;
    const std::string_view key = path[1];
    if (is_event_list(path[0])) {
      if (path.size() == 2) event_.set_field(key, text);
      if (path.size() == 3 && key == "args") event_.set_argument(path[2], text);
    } else if (path.size() == 2 && is_gpu_list(path[0])) {
      set_gpu_property(key, text);
    } else if (path.size() == 2 && path[0] == "distributedInfo") {
      const std::int64_t number = std::min<std::int64_t>(leading_integer(text), INT32_MAX);
      if (key == "world_size" && number > 0) log_.world_size = number;
      if (key == "rank" && number >= 0) log_.rank = number;
    }
  }

  void on_object_end(JsonPath path) override {
    if (path.size() != 1) return;
    if (is_event_list(path[0])) {
      add_event();
      event_.clear();
    } else if (is_gpu_list(path[0])) {
      log_.gpus[gpu_id_] = std::exchange(gpu_, {});
      gpu_id_ = static_cast<std::int64_t>(log_.gpus.size());
    }
  }

  ProfilerLog finish() {
    if (!has_events_) {
      throw InputError(fmt::format("it is JSON, but no profiler trace: it has no traceEvents. {}", how_to_profile));
    }
    if (log_.operations.empty()) {
      const std::string_view cause = has_gpu_events_ ? "none of its kernels, copies and memsets has usable times"
                                                     : "it is a CPU-only trace, with no kernel, copy or memset";
      throw InputError(fmt::format("the trace has no GPU work: {}. {}", cause, how_to_profile));
    }
    log_.contents.format = "PyTorch profiler trace";
    log_.contents.processes = 1;
    return std::move(log_);
  }

 private:
  static bool is_event_list(std::string_view key) { return key == "traceEvents" || key.empty(); }
  static bool is_gpu_list(std::string_view key) { return key == "deviceProperties" || key == "computeProperties"; }

  /// Where there are two keys, the second is that of early 2021.
  void set_gpu_property(std::string_view key, std::string_view text) {
    const std::uint64_t number = std::max<std::int64_t>(leading_integer(text), 0);
    if (key == "id") gpu_id_ = static_cast<std::int64_t>(number);
    if (key == "name") gpu_.name = text;
    if (key == "totalGlobalMem") gpu_.memory = {number};
    if (key == "numSms" || key == "multiProcessorCount") gpu_.sms = number;
    if (key == "computeMajor" || key == "major") gpu_.compute_major = number;
    if (key == "computeMinor" || key == "minor") gpu_.compute_minor = number;
    if (key == "maxThreadsPerMultiprocessor" || key == "maxThreadsPerMultiProcessor") gpu_.threads_per_sm = number;
    if (key == "regsPerMultiprocessor") gpu_.registers_per_sm = number;
    if (key == "sharedMemPerMultiprocessor") gpu_.shared_memory_per_sm = {number};
  }

  void add_event() {
    has_events_ |= event_.phase != '\0' || event_.category != Category::unknown;
    switch (event_.category) {
      case Category::kernel:
        return add_operation(TraceOperation::Kind::kernel);
      case Category::copy:
        return add_operation(TraceOperation::Kind::copy);
      case Category::memset:
        return add_operation(TraceOperation::Kind::memset);
      case Category::call:
        return add_call();
      case Category::wait:
      case Category::event_record:
        return add_call_arguments();
      case Category::host_range:
        return add_host_range();
      case Category::unknown:
        return add_memory_sample();
      case Category::ignored:
        return;
    }
  }

  /// The GPU's events are on the row of their device and stream, so "pid" and "tid" say the same as "args".
  std::int64_t device() const {
    return event_.arguments.device >= 0 ? event_.arguments.device : std::max<std::int64_t>(event_.process, 0);
  }

  void add_operation(TraceOperation::Kind kind) {
    has_gpu_events_ = true;
    if (event_.phase != 'X') return log_.count_unusable("of GPU work that is not a complete event");
    if (kind == TraceOperation::Kind::copy && contains(event_.name, "HtoH")) {
      return log_.count_unusable("of a copy from host to host");
    }
    const PytorchEvent::Arguments& arguments = event_.arguments;
    TraceOperation operation{
        .name = log_.name_index(event_.name),
        .stream = log_.stream_index(
            device(), std::max<std::int64_t>(arguments.stream >= 0 ? arguments.stream : event_.thread, 0)),
        .kind = kind,
        .grid = arguments.grid,
        .block = arguments.block,
        .registers_per_thread = static_cast<std::uint32_t>(std::max<std::int64_t>(arguments.registers, 0)),
        .bytes = {static_cast<std::uint64_t>(std::max<std::int64_t>(arguments.bytes, 0))}};
    if (kind == TraceOperation::Kind::copy) {
      operation.direction = direction_of(event_.name);
      operation.pageable = contains(event_.name, "Pageable");
    }
    if (arguments.priority != 0)
      log_.streams[operation.stream].priority = static_cast<std::int32_t>(arguments.priority);
    log_.add(LoggedOperation{event_.times(), arguments.correlation, operation});
    if (auto collective = event_.collective ? event_.collective->described(log_) : std::nullopt) {
      log_.kernel_collectives[{operation.stream, event_.times().start}] = *std::move(collective);
    }
  }

  void add_host_range() {
    if (event_.phase != 'X') return;
    if (event_.name.starts_with("ProfilerStep")) return log_.add_step_mark(event_.times());
    if (event_.name.starts_with("nccl:")) {
      const TraceCollective collective = event_.collective.value_or(CollectiveArguments{}).of_range(event_.name);
      log_.add_to(log_.collective_ranges, {event_.times(), collective});
    } else if (auto collective = event_.collective ? event_.collective->described(log_) : std::nullopt) {
      log_.add_to(log_.collective_calls, {event_.times(), *std::move(collective)});
    }
  }

  void add_call() {
    const Api api = classify_api(event_.name);
    if (api == Api::other || event_.phase != 'X') return;
    log_.add(LoggedCall{event_.times(), event_.arguments.correlation, log_.thread_index(event_.thread), api});
  }

  void add_call_arguments() {
    const PytorchEvent::Arguments& given = event_.arguments;
    if (given.correlation < 0) return;
    // CUPTI's "no stream" is written as -1, or as the same bits without a sign.
    const auto stream_or_none = [&](std::int64_t number) {
      return number < 0 || number == no_index ? no_index : log_.stream_index(device(), number);
    };
    log_.arguments[given.correlation] = {.device = device(),
                                         .stream = stream_or_none(given.stream),
                                         .event = given.event,
                                         .record = given.awaited_record};
    if (given.awaited_record < 0) return;
    // The record's own entry, where there is one, also knows if it was on another device.
    log_.arguments.try_emplace(given.awaited_record, CallArguments{.stream = stream_or_none(given.awaited_stream)});
  }

  /// With profile_memory=True, each allocation tells how much PyTorch's allocator holds.
  void add_memory_sample() {
    const PytorchEvent::Arguments& sample = event_.arguments;
    if (event_.name != "[memory]" || sample.memory_device_type != cuda_device_type) return;
    if (sample.memory_reserved <= 0) return;
    log_.gpu_memory = std::max(log_.gpu_memory.value_or(Bytes{}), {static_cast<std::uint64_t>(sample.memory_reserved)});
  }

  ProfilerLog log_;
  PytorchEvent event_;
  TraceGpu gpu_;
  std::int64_t gpu_id_ = 0;
  bool has_events_ = false;
  bool has_gpu_events_ = false;
};

}  // namespace

ProfilerLog read_pytorch_log(UnpackedFile& file) {
  PytorchReader reader;
  read_json(file, reader);
  return reader.finish();
}

}  // namespace gpuvp::platform
