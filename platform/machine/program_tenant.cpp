#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "models/gpu/device/backend_executor.h"
#include "platform/debug/instruments.h"
#include "platform/machine/backend_session.h"
#include "platform/machine/contended_lines.h"
#include "platform/machine/tenant.h"
#include "platform/os/files/standard_streams.h"
#include "platform/os/process/process.h"
#include "platform/toolchain/toolchain.h"

namespace gpuvp::platform {
namespace {

/// The `cpu` back end's watchdog counts instructions. This is the pace of a block that waits on each result.
constexpr double cycles_per_watchdog_instruction = 8;

/// Tells of each kernel as it completes.
class ReportingExecutor : public models::BackendExecutor {
 public:
  ReportingExecutor(Options options, std::function<void()> on_kernel)
      : BackendExecutor(std::move(options)), on_kernel_(std::move(on_kernel)) {}

  models::KernelEffects finish_kernel(const models::KernelLaunch& launch, models::HostMemory& host) override {
    on_kernel_();
    return BackendExecutor::finish_kernel(launch, host);
  }

 private:
  std::function<void()> on_kernel_;
};

FileDescriptor open_or_throw(const std::filesystem::path& path, int flags) {
  FileDescriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!file) throw InputError(fmt::format("{}: cannot open it: {}", path.string(), std::strerror(errno)));
  return file;
}

FileDescriptor own_stream(int descriptor) { return FileDescriptor(::fcntl(descriptor, F_DUPFD_CLOEXEC, 3)); }

class ProgramTenant : public Tenant {
 public:
  explicit ProgramTenant(Setting setting)
      : Tenant(std::move(setting)),
        program_(std::get<ProgramSpec>(spec_.work)),
        executor_({.open_session = [this] { return open_backend_session(plan_, {spec_.name}, os_.events()); },
                   .watchdog = watchdog(),
                   .checks = plan_.checks,
                   .review_cost = std::bind_front(&ProgramTenant::review_cost, this)},
                  [this] { advance(0, 1); }),
        streams_{input(), output(output_file(spec_.name), STDOUT_FILENO),
                 output(error_file(spec_.name), STDERR_FILENO)} {}

  void start() override {
    const std::filesystem::path name = is_source_file(program_.path) ? program_.path.stem() : program_.path.filename();
    std::vector<std::string> arguments{"./" + name.string()};
    arguments.insert(arguments.end(), program_.args.begin(), program_.args.end());
    process_.emplace(os_, result_.cores,
                     ProcessSetup{.program = plan_.programs.at(program_.path),
                                  .arguments = std::move(arguments),
                                  .environment = program_.env,
                                  .files = {program_.working_folder, program_.files, plan_.files, plan_.unlisted_files},
                                  .standard_streams = streams_,
                                  .gpus = {spec_.gpus, {spec_.sharing, spec_.gpu_memory_limit}, &executor_},
                                  .cores = allowed_cores(),
                                  .priority = priority(),
                                  .seed = plan_.scenario.seed,
                                  .on_instructions = [this](std::uint64_t count) { advance(count, 0); },
                                  .on_end = [this](const ProcessEnd& ending) { process_ended(ending); }});
    sharing_log_ = process_->memory().space()->sharing_log();
    instruments_.attach(*process_, executor_);
  }

  void end_in_deadlock() override { process_->end_in_deadlock(); }

  void finish(RunOutcome& outcome) override {
    executor_.close_session();
    if (!ended() && process_ && is_fatal(process_->incident())) {
      result_.status = TenantStatus::failed;
      result_.cause = process_->incident()->text;
    }
    for (const auto& [name, total] : executor_.kernel_totals()) {
      result_.kernels.push_back({name, total.launches, total.time_alone, total.source, total.profile});
    }
    if (const auto& caches = plan_.scenario.cpu.caches; caches && process_) {
      result_.contended_lines = name_contended_lines(*sharing_log_, process_->program(), caches->line);
    }
    outcome.measured_times[spec_.name] = std::move(measured_times_);
    outcome.launches[spec_.name] = std::move(launches_);
  }

 private:
  static bool is_fatal(const std::optional<Incident>& incident) {
    return incident && incident->kind != Incident::Kind::deliberate_stop;
  }

  /// The strictest of its GPUs'.
  bridge::Watchdog watchdog() const {
    bridge::Watchdog strictest;
    for (const std::uint32_t index : spec_.gpus) {
      const GpuSpec& gpu = plan_.scenario.gpus[index];
      if (gpu.watchdog >= strictest.time) continue;
      strictest = {gpu.watchdog, static_cast<std::uint64_t>(gpu.description.clock.cycles_in(gpu.watchdog) /
                                                            cycles_per_watchdog_instruction)};
    }
    return strictest;
  }

  void review_cost(const models::KernelKey& key, models::KernelCost& cost) {
    const bool is_measured = cost.source == models::CostSource::measured;
    if (is_measured && plan_.backend.recording) cost.source = models::CostSource::recorded;
    if (plan_.lists_launches) {
      launches_[key.stream].push_back({key.index, std::string(key.name), cost.shape.blocks,
                                       cost.shape.threads_per_block, cost.duration, cost.source});
    }
    if (const auto own = plan_.known_times.find(spec_.name); own != plan_.known_times.end()) {
      const auto known = own->second.find({key.stream, key.index});
      if (known != own->second.end()) cost.duration = known->second;
      if (known != own->second.end() && !is_measured) cost.source = models::CostSource::recorded;
    }
    if (is_measured) measured_times_[{key.stream, key.index}] = cost.duration;
  }

  std::shared_ptr<OpenFile> input() const {
    if (!program_.standard_input.empty()) {
      const std::filesystem::path path =
          plan_.files.for_reading(std::filesystem::weakly_canonical(program_.standard_input));
      return input_stream(open_or_throw(path, O_RDONLY | O_NONBLOCK), *plan_.stop);
    }
    return plan_.passes_streams ? input_stream(own_stream(STDIN_FILENO), *plan_.stop) : text_file("");
  }

  std::shared_ptr<OpenFile> output(const std::string& file, int own_descriptor) const {
    OutputDestinations destinations;
    if (plan_.passes_streams) destinations.user = own_stream(own_descriptor);
    if (!plan_.output_folder.empty())
      destinations.log = open_or_throw(plan_.output_folder / file, O_WRONLY | O_CREAT | O_TRUNC);
    destinations.on_log_error = [this, file](int error) {
      os_.events().notice(fmt::format("{} is cut short: {}", file, std::strerror(error)));
    };
    return output_stream(std::move(destinations), *plan_.stop);
  }

  void process_ended(const ProcessEnd& ending) {
    result_.process = ending;
    // A GPU may be calling, and still be using the session.
    os_.clock().call_at(os_.clock().now(), [this] { executor_.close_session(); });
    if (ending.exit_code == 0 && !is_fatal(ending.incident)) {
      if (ending.incident)
        os_.events().notice(fmt::format("tenant \"{}\" went on after {}", spec_.name, ending.incident->text));
      return end(TenantStatus::finished);
    }
    end(TenantStatus::failed,
        ending.incident ? ending.incident->text : fmt::format("it exited with code {}", ending.exit_code.value_or(0)));
  }

  const ProgramSpec& program_;
  ReportingExecutor executor_;
  std::array<std::shared_ptr<OpenFile>, 3> streams_;
  std::optional<Process> process_;
  std::shared_ptr<const models::SharingLog> sharing_log_;
  MeasuredTimes measured_times_;
  Launches launches_;
};

}  // namespace

std::unique_ptr<Tenant> make_program_tenant(Tenant::Setting setting) {
  return std::make_unique<ProgramTenant>(std::move(setting));
}

}  // namespace gpuvp::platform
