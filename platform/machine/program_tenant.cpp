#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "base/error.h"
#include "platform/debug/instruments.h"
#include "platform/machine/program_rank.h"
#include "platform/machine/tenant.h"
#include "platform/mpi/job.h"
#include "platform/os/files/standard_streams.h"

namespace gpuvp::platform {
namespace {

FileDescriptor open_or_throw(const std::filesystem::path& path, int flags) {
  FileDescriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!file) throw InputError(fmt::format("{}: cannot open it: {}", path.string(), std::strerror(errno)));
  return file;
}

FileDescriptor own_stream(int descriptor) { return FileDescriptor(::fcntl(descriptor, F_DUPFD_CLOEXEC, 3)); }

bool is_fatal(const std::optional<Incident>& incident) {
  return incident && incident->kind != Incident::Kind::deliberate_stop;
}

/// A program, as one process or as the ranks of an MPI job. Like mpirun, it ends them all when one fails.
class ProgramTenant : public Tenant {
 public:
  explicit ProgramTenant(Setup setup)
      : Tenant(std::move(setup)),
        program_(std::get<ProgramSpec>(spec_.work)),
        job_(rank_places(), job_options(), machine_.network(), machine_.clock(),
             [this](const Incident& incident, std::optional<int> exit_code) {
               fail({exit_code, {}, incident}, incident.text);
             }),
        input_(input()),
        output_(output(output_file(spec_.name), STDOUT_FILENO)),
        error_(output(error_file(spec_.name), STDERR_FILENO)) {
    for (std::uint32_t number = 0; number < spec_.ranks.size(); ++number) {
      ranks_.emplace_back(plan_, spec_, number, node_of(number),
                          ProgramRank::Hooks{std::bind_front(&ProgramTenant::advance, this),
                                             std::bind_front(&mpi::Job::serve, &job_, number),
                                             std::bind_front(&ProgramTenant::rank_ended, this, number)});
    }
  }

  void end_in_deadlock() override {
    if (job_.has_waiters()) return fail_for({Incident::Kind::beyond_the_platform, job_.describe_deadlock()});
    for (std::uint32_t number = 0; number < ranks_.size(); ++number) {
      if (!result_.ranks[number].finish) return ranks_[number].process()->end_in_deadlock();
    }
  }

  void finish(RunOutcome& outcome) override {
    for (std::uint32_t number = 0; number < ranks_.size(); ++number) {
      const Process* process = ranks_[number].process();
      if (result_.status == TenantStatus::stopped && process != nullptr && is_fatal(process->incident())) {
        result_.status = TenantStatus::failed;
        result_.cause = of_rank(number, process->incident()->text);
      }
      ranks_[number].finish(result_, outcome);
      const mpi::RankTotals totals = job_.totals(number);
      result_.ranks[number].messages = totals.messages_sent;
      result_.ranks[number].sent = totals.sent;
      result_.ranks[number].communicating = totals.waiting;
    }
  }

 private:
  void start_rank(std::uint32_t number) override {
    ProgramRank& rank = ranks_[number];
    Process& process =
        rank.start(result_.cores, {.standard_streams = {number == 0 ? input_ : text_file(""), output_, error_},
                                   .cores = allowed_cores(number),
                                   .priority = priority()});
    instruments_.attach(rank.name(), process, rank.executor());
    job_.rank_started(number, process, rank.executor());
  }

  void lose_rank(std::uint32_t number) override {
    if (!job_.survives_lost_ranks())
      return fail_for({Incident::Kind::beyond_the_platform, of_rank(number, loss_of(number))});
    events().notice(fmt::format("tenant \"{}\" went on without rank {}: {}", spec_.name, number, loss_of(number)));
    job_.rank_lost(number);
    ranks_[number].abandon();
    if (++ranks_done_ < ranks_.size()) return;
    if (std::ranges::all_of(result_.ranks, &RankResult::is_lost))
      return fail_for({Incident::Kind::beyond_the_platform, "the nodes of all its ranks have failed"});
    conclude();
  }

  void rank_ended(std::uint32_t number, const ProcessEnd& ending) {
    const bool is_unfinalized = job_.has_joined(number) && ranks_.size() > 1;
    job_.rank_ended(number);
    if (result_.ranks[number].finish) return;  // it was lost
    result_.ranks[number].finish = machine_.now();
    if (result_.process) return;  // the job has failed

    if (ending.exit_code != 0 || is_fatal(ending.incident)) {
      return fail(ending, of_rank(number, ending.incident
                                              ? ending.incident->text
                                              : fmt::format("it exited with code {}", ending.exit_code.value_or(0))));
    }
    if (is_unfinalized)
      return fail_for({Incident::Kind::program_error, of_rank(number, "it ended without calling MPI_Finalize")});
    if (ending.incident)
      events().notice(
          fmt::format("tenant \"{}\" went on after {}", spec_.name, of_rank(number, ending.incident->text)));
    if (++ranks_done_ == ranks_.size()) conclude();
  }

  void conclude() {
    if (const auto skipped = job_.skipped_collective()) return fail_for({Incident::Kind::program_error, *skipped});
    result_.process = ProcessEnd{.exit_code = 0};
    end(TenantStatus::finished);
  }

  void fail_for(const Incident& incident) { fail({.incident = incident}, incident.text); }

  void fail(const ProcessEnd& ending, const std::string& cause) {
    if (result_.process) return;
    result_.process = ending;
    for (ProgramRank& rank : ranks_) rank.abandon();
    end(TenantStatus::failed, cause);
  }

  std::vector<mpi::RankPlace> rank_places() {
    std::vector<mpi::RankPlace> places;
    for (const RankSpec& rank : spec_.ranks) {
      Node& node = machine_.node(rank.node);
      places.push_back({rank.node, node.take_process_number(), plan_.scenario.local_gpus(rank), &node.rank_gauges()});
    }
    return places;
  }

  mpi::Job::Options job_options() const {
    const NetworkSpec& network = plan_.scenario.network;
    return {network.links.gpudirect, program_.collectives, network.message_cost, network.failure_detection};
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
      events().notice(fmt::format("{} is cut short, because it could not be written: {}", file, std::strerror(error)));
    };
    return output_stream(std::move(destinations), *plan_.stop);
  }

  const ProgramSpec& program_;
  mpi::Job job_;
  const std::shared_ptr<OpenFile> input_, output_, error_;
  std::deque<ProgramRank> ranks_;
  std::size_t ranks_done_ = 0;
};

}  // namespace

std::unique_ptr<Tenant> make_program_tenant(Tenant::Setup setup) {
  return std::make_unique<ProgramTenant>(std::move(setup));
}

}  // namespace gpuvp::platform
