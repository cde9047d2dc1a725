#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "dispatcher.h"

namespace gpuvp::dataflow {
namespace {

bool mpi_is_running() {
  int has_started = 0, has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  return has_started != 0 && has_ended == 0;
}

/// Of this process. MPI_Finalize waits for all ranks, which a rank that exits in the midst of a graph must not do.
std::atomic<int> living_graphs = 0;

void start_mpi() {
  int threads = 0;
  if (mpi_is_running()) {
    MPI_Query_thread(&threads);
  } else {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threads);
    std::atexit([] {
      if (mpi_is_running() && living_graphs == 0) MPI_Finalize();
    });
  }
  if (threads != MPI_THREAD_MULTIPLE) fail("it needs MPI_THREAD_MULTIPLE. Ask MPI_Init_thread for that");
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
}

void check_component(const Stage& stage, int rank_count) {
  if (!stage.cpu && !stage.gpu) fail(name_of(stage) + " has no implementation. Set its cpu, its gpu or both");
  if (!stage.output_size) fail(name_of(stage) + " has no output_size");
  for (const int rank : stage.ranks) {
    if (rank >= 0 && rank < rank_count) continue;
    fail(name_of(stage) + " names rank " + std::to_string(rank) + ", and the job has ranks 0 to " +
         std::to_string(rank_count - 1));
  }
}

}  // namespace

void fail(const std::string& cause) {
  std::fprintf(stderr, "dataflow: %s\n", cause.c_str());
  if (mpi_is_running()) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::exit(EXIT_FAILURE);
}

Mapping mapping_named(const std::string& name) {
  if (name == "static") return Mapping::fixed;
  if (name == "central") return Mapping::central;
  if (name == "two-level") return Mapping::two_level;
  fail("unknown mapping \"" + name + "\". There are static, central and two-level");
}

std::string Report::text() const {
  std::array<char, 128> line{};
  std::snprintf(line.data(), line.size(), "%.3f ms\n", seconds * 1e3);
  std::string text = line.data();
  for (std::size_t number = 0; number < ranks.size(); ++number) {
    const Rank& rank = ranks[number];
    std::snprintf(line.data(), line.size(), "  rank %zu: %zu tasks on its cores, %zu on its GPU", number,
                  rank.cpu_tasks, rank.gpu_tasks);
    text += line.data() + (rank.has_failed ? ", " + std::to_string(rank.lost_tasks) + " lost with its node\n" : "\n");
  }
  return text;
}

struct Graph::State {
  Plan plan;
  MPI_Comm ranks = MPI_COMM_NULL;
  int rank = 0, rank_count = 0;
  std::size_t capacity = 0;  ///< of all channels
  bool has_started = false, is_running = false;
  std::optional<Dispatcher> dispatcher;

  void require_unstarted() const {
    if (has_started) fail("the graph cannot change once it has run or served. Make another");
  }
};

Graph::Graph(Mapping mapping) : state_(std::make_unique<State>()) {
  start_mpi();
  ++living_graphs;
  state_->plan.mapping = mapping;
  MPI_Comm_dup(MPI_COMM_WORLD, &state_->ranks);
  MPI_Comm_rank(state_->ranks, &state_->rank);
  MPI_Comm_size(state_->ranks, &state_->rank_count);
}

Graph::~Graph() {
  if (!mpi_is_running()) fail("MPI_Finalize was called while a graph still existed. Destroy the graph first");
  if (!state_->has_started && rank() != 0) {
    // The job would wait for ever. An exception has a better cause to tell.
    if (std::uncaught_exceptions() == 0) fail("rank " + std::to_string(rank()) + " has not called serve()");
    return;
  }
  if (!state_->has_started) run(0);
  state_->dispatcher.reset();
  MPI_Comm_free(&state_->ranks);
  --living_graphs;
}

int Graph::rank() const { return state_->rank; }

bool Graph::has_gpu() const { return current_gpu() >= 0; }

Report Graph::run(std::size_t items) {
  if (rank() != 0) fail("rank " + std::to_string(rank()) + " has called run(), which is for rank 0. Call serve()");
  if (std::exchange(state_->is_running, true)) fail("run() was called while the graph was running");
  if (!std::exchange(state_->has_started, true))
    state_->dispatcher.emplace(state_->plan, state_->ranks, state_->rank_count);
  Report report = state_->dispatcher->run(items);
  state_->is_running = false;
  return report;
}

void Graph::serve() {
  if (rank() == 0) fail("rank 0 has called serve(), which is for the other ranks. Call run()");
  if (!std::exchange(state_->has_started, true)) Worker(state_->plan, state_->ranks).serve();
}

std::size_t Graph::own(const Graph* graph, std::size_t channel) const {
  if (graph != this || channel >= state_->plan.stages.size()) fail("a channel of another graph cannot be read");
  return channel;
}

std::size_t Graph::add_stage(Stage stage) {
  state_->require_unstarted();
  if (!stage.source) check_component(stage, state_->rank_count);
  if (stage.capacity == 0 || stage.capacity > most_capacity - state_->capacity) {
    fail(name_of(stage) + " has a capacity of " + std::to_string(stage.capacity) +
         ". A channel holds at least 1 item, and all together at most " + std::to_string(most_capacity));
  }
  state_->capacity += stage.capacity;
  state_->plan.stages.push_back(std::move(stage));
  return state_->plan.stages.size() - 1;
}

void Graph::add_sink(std::size_t channel, std::function<void(std::size_t, Bytes)> take) {
  state_->require_unstarted();
  state_->plan.sinks.push_back({channel, std::move(take)});
}

}  // namespace gpuvp::dataflow
