#include "platform/traces/nsight_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "base/add_once.h"
#include "base/error.h"
#include "platform/traces/nsight_collectives.h"
#include "platform/traces/sqlite_file.h"

namespace gpuvp::platform {
namespace {

using Direction = TraceOperation::Direction;

constexpr std::string_view kernel_table = "CUPTI_ACTIVITY_KIND_KERNEL";
constexpr std::string_view copy_table = "CUPTI_ACTIVITY_KIND_MEMCPY";
constexpr std::string_view memset_table = "CUPTI_ACTIVITY_KIND_MEMSET";
constexpr std::string_view graph_table = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE";

constexpr std::size_t most_gpus = 64;

// The values of the export's ENUM_ tables, which old releases lack.
constexpr std::int64_t pageable_memory = 0;
constexpr std::int64_t host_to_host = 9;
constexpr std::int64_t first_page_migration = 11;
constexpr std::int64_t blocking_stream = 1;
constexpr std::int64_t null_stream = 3;
constexpr std::int64_t deallocation = 1;

struct CopyKind {
  Direction direction;
  std::string_view name;
};

CopyKind copy_kind(std::int64_t code) {
  if (code == 1 || code == 3) return {Direction::to_device, "Memcpy HtoD"};
  if (code == 2 || code == 4) return {Direction::to_host, "Memcpy DtoH"};
  if (code == 10) return {Direction::between_devices, "Memcpy PtoP"};
  return {Direction::within_device, "Memcpy DtoD"};
}

/// A globalPid or globalTid has the process in bits 24 to 47, and the thread below.
std::int64_t process_of(std::int64_t global_id) { return (global_id >> 24) & 0xffffff; }

std::uint32_t count_in(const SqliteRows& row, int column) {
  return std::clamp<std::int64_t>(row.integer(column), 0, INT32_MAX);
}

Bytes bytes_in(const SqliteRows& row, int column) {
  return {static_cast<std::uint64_t>(std::max<std::int64_t>(row.integer(column), 0))};
}

Interval times_in(const SqliteRows& row) {
  return {Timestamp(row.integer(0, INT64_MAX)), Timestamp(row.integer(1, INT64_MIN))};
}

/// Every table of GPU work starts with these columns, and goes on with its own.
enum WorkColumn {
  start_column,
  end_column,
  process_column,
  device_column,
  context_column,
  stream_column,
  call_column,
  first_own_column
};

SqliteRows select_work(const SqliteFile& file, std::string_view table, std::vector<std::string_view> columns = {}) {
  columns.insert(columns.begin(), {"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId"});
  return file.select(table, columns);
}

class NsightReader {
 public:
  explicit NsightReader(const std::filesystem::path& path) : file_(path) {}

  ProfilerLog read(std::uint32_t rank) {
    log_.contents.format = "Nsight Systems export";
    choose_process(rank);
    for (SqliteRows row = file_.select("StringIds", {"id", "value"}); row.next();) {
      strings_.emplace(row.integer(0), row.text(1));
    }
    read_kernels();
    read_copies();
    read_memsets();
    read_whole_graphs();
    if (log_.operations.empty()) {
      throw InputError(
          "the database has no GPU work: it is a CPU-only trace, or no Nsight Systems export. Take one with:\n"
          "  nsys profile --trace=cuda,nvtx --cuda-graph-trace=node --export=sqlite PROGRAM");
    }
    read_calls();
    read_call_arguments("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION");
    read_call_arguments("CUPTI_ACTIVITY_KIND_CUDA_EVENT");
    read_ranges();
    read_streams();
    read_gpus();
    read_memory_use();
    return std::move(log_);
  }

 private:
  /// Whether a row with this globalPid or globalTid is of the chosen process. Some files have no such ids.
  bool is_chosen(std::int64_t global_id) const { return process_ == 0 || process_of(global_id) == process_; }

  /// The busiest process of each GPU is a rank.
  void choose_process(std::uint32_t rank) {
    std::map<std::int64_t, std::map<std::int64_t, double>> busy_time;  // by GPU and process
    std::set<std::int64_t> processes;
    for (const std::string_view table : {kernel_table, copy_table, memset_table, graph_table}) {
      for (SqliteRows row = select_work(file_, table); row.next();) {
        const std::int64_t process = process_of(row.integer(process_column));
        busy_time[physical_gpu(process, row.integer(device_column))][process] +=
            static_cast<double>(row.integer(end_column)) - static_cast<double>(row.integer(start_column));
        processes.insert(process);
      }
    }
    if (busy_time.size() > most_gpus) throw InputError(fmt::format("it has more than the limit of {} GPUs", most_gpus));
    std::vector<std::int64_t> ranks;
    for (const auto& [gpu, times] : busy_time) {
      const auto busiest = std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
      add_once(ranks, busiest);
    }
    if (rank >= ranks.size()) return;
    process_ = ranks[rank];
    log_.contents.processes = processes.size();
    log_.contents.ranks = ranks.size();
    log_.contents.gpus = busy_time.size();
    if (processes.size() == ranks.size()) return;
    log_.notices.push_back(
        fmt::format("{} processes used a GPU, and only the busiest of each GPU is replayed", processes.size()));
  }

  /// CUDA_VISIBLE_DEVICES gives each process its own numbers for the GPUs.
  std::int64_t physical_gpu(std::int64_t process, std::int64_t device) {
    const auto [entry, is_new] = physical_gpus_.try_emplace({process, device}, device);
    if (is_new) {
      SqliteRows row = file_.select("TARGET_INFO_CUDA_DEVICE", {"gpuId", "pid", "cudaId"},
                                    fmt::format("WHERE pid = {} AND cudaId = {}", process, device));
      if (row.next()) entry->second = row.integer(0, device);
    }
    return entry->second;
  }

  std::string_view string_at(const SqliteRows& row, int column) const {
    const auto found = strings_.find(row.integer(column, no_id));
    return found == strings_.end() ? std::string_view() : found->second;
  }

  void add_operation(const SqliteRows& row, std::string_view name, TraceOperation operation) {
    if (!is_chosen(row.integer(process_column))) return log_.count({times_in(row), no_id, operation});
    if (const std::int64_t context = row.integer(context_column, no_id); context != no_id) {
      device_of_context_[context] = row.integer(device_column);
    }
    operation.name = log_.name_index(name);
    operation.stream = log_.stream_index(row.integer(device_column), row.integer(stream_column));
    log_.add(LoggedOperation{times_in(row), row.integer(call_column, no_id), operation});
  }

  void read_kernels() {
    enum { full_name = first_own_column, short_name, registers, fixed_shared, dynamic_shared, grid, block = grid + 3 };
    for (SqliteRows row = select_work(file_, kernel_table,
                                      {"demangledName", "shortName", "registersPerThread", "staticSharedMemory",
                                       "dynamicSharedMemory", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"});
         row.next();) {
      std::string_view name = string_at(row, full_name);
      if (name.empty()) name = string_at(row, short_name);
      add_operation(row, name.empty() ? "unnamed kernel" : name,
                    {.kind = TraceOperation::Kind::kernel,
                     .grid = {count_in(row, grid), count_in(row, grid + 1), count_in(row, grid + 2)},
                     .block = {count_in(row, block), count_in(row, block + 1), count_in(row, block + 2)},
                     .registers_per_thread = count_in(row, registers),
                     .bytes = bytes_in(row, fixed_shared) + bytes_in(row, dynamic_shared)});
    }
  }

  void read_copies() {
    enum { bytes = first_own_column, kind, source, destination };
    for (SqliteRows row = select_work(file_, copy_table, {"bytes", "copyKind", "srcKind", "dstKind"}); row.next();) {
      if (row.integer(kind) == host_to_host) {
        log_.count_unusable("of a copy from host to host");
      } else if (row.integer(kind) >= first_page_migration) {
        log_.count_unusable("of a page migration, whose time the kernels include");
      } else {
        const auto [direction, name] = copy_kind(row.integer(kind));
        const int host_side = direction == Direction::to_host ? destination : source;
        add_operation(row, name,
                      {.kind = TraceOperation::Kind::copy,
                       .direction = direction,
                       .pageable = row.integer(host_side, no_id) == pageable_memory,
                       .bytes = bytes_in(row, bytes)});
      }
    }
  }

  void read_memsets() {
    for (SqliteRows row = select_work(file_, memset_table, {"bytes"}); row.next();) {
      add_operation(row, "Memset", {.kind = TraceOperation::Kind::memset, .bytes = bytes_in(row, first_own_column)});
    }
  }

  /// By default Nsight Systems times a graph as a whole, and not its nodes.
  void read_whole_graphs() {
    const TraceContents before = log_.contents;
    for (SqliteRows row = select_work(file_, graph_table); row.next();) {
      add_operation(row, "CUDA graph", {.kind = TraceOperation::Kind::kernel});
    }
    if (log_.contents.kernels == before.kernels) return;
    log_.contents.kernels = before.kernels;
    log_.contents.kernel_time = before.kernel_time;
    log_.notices.emplace_back(
        "its CUDA graphs were timed as wholes, so each is replayed as one kernel. For their nodes, profile with "
        "--cuda-graph-trace=node");
  }

  void read_calls() {
    for (SqliteRows row =
             file_.select("CUPTI_ACTIVITY_KIND_RUNTIME", {"start", "end", "globalTid", "correlationId", "nameId"});
         row.next();) {
      if (!is_chosen(row.integer(2))) continue;
      log_.add(LoggedCall{times_in(row), row.integer(3, no_id), log_.thread_index(row.integer(2)),
                          classify_api(string_at(row, 4))});
    }
  }

  void read_call_arguments(std::string_view table) {
    // CUPTI's "none" is all ones in 32 bits.
    const auto id_in = [](const SqliteRows& row, int column) {
      return row.integer(column) == no_index ? no_id : row.integer(column, no_id);
    };
    for (SqliteRows row =
             file_.select(table, {"globalPid", "correlationId", "deviceId", "streamId", "eventId", "contextId"});
         row.next();) {
      if (!is_chosen(row.integer(0)) || id_in(row, 1) < 0) continue;
      // Exports may give every wait the device 0. Its context is right.
      const auto known = device_of_context_.find(row.integer(5, no_id));
      const std::int64_t device = known != device_of_context_.end() ? known->second : id_in(row, 2);
      const std::int64_t stream = id_in(row, 3);
      log_.arguments[id_in(row, 1)] = {
          .device = device,
          .stream = stream < 0 ? no_index : log_.stream_index(std::max<std::int64_t>(device, 0), stream),
          .event = id_in(row, 4)};
    }
  }

  void read_ranges() {
    const NcclRanges nccl(file_);
    for (SqliteRows row = file_.select("NVTX_EVENTS", {"start", "end", "globalTid", "text", "textId", "binaryData"});
         row.next();) {
      if (!is_chosen(row.integer(2))) continue;
      const std::string_view name = row.text(3).empty() ? string_at(row, 4) : row.text(3);
      if (name.starts_with("ProfilerStep")) log_.add_step_mark(times_in(row));
      if (auto collective = nccl.described(name, row.blob(5), log_)) {
        log_.add_to(log_.collective_calls, {times_in(row), *std::move(collective)});
      }
    }
  }

  void read_streams() {
    for (SqliteRows row = file_.select("TARGET_INFO_CUDA_STREAM", {"processId", "streamId", "priority", "flag"});
         row.next();) {
      if (row.integer(0) != process_) continue;
      for (LoggedStream& stream : log_.streams) {
        if (stream.number != row.integer(1)) continue;
        stream.priority = static_cast<std::int32_t>(row.integer(2));  // -1 is stored as 4294967295
        if (row.integer(3) == blocking_stream) stream.kind = LoggedStream::Kind::blocking;
        if (row.integer(3) == null_stream) stream.kind = LoggedStream::Kind::legacy_default;
      }
    }
  }

  void read_gpus() {
    constexpr std::uint32_t warp_size = 32;
    for (SqliteRows row =
             file_.select("TARGET_INFO_GPU", {"id", "name", "smCount", "totalMemory", "computeMajor", "computeMinor",
                                              "maxWarpsPerSm", "maxRegistersPerSm", "maxShmemPerSm"});
         row.next();) {
      for (const auto& [user, gpu] : physical_gpus_) {
        if (user.first != process_ || gpu != row.integer(0)) continue;
        log_.gpus[user.second] = {.name = std::string(row.text(1)),
                                  .sms = count_in(row, 2),
                                  .memory = bytes_in(row, 3),
                                  .compute_major = count_in(row, 4),
                                  .compute_minor = count_in(row, 5),
                                  .threads_per_sm = count_in(row, 6) * warp_size,
                                  .registers_per_sm = count_in(row, 7),
                                  .shared_memory_per_sm = bytes_in(row, 8)};
      }
    }
  }

  /// With --cuda-memory-usage=true. The kinds are device memory, arrays and static device variables.
  void read_memory_use() {
    std::map<std::int64_t, Bytes> held;
    for (SqliteRows row = file_.select("CUDA_GPU_MEMORY_USAGE_EVENTS",
                                       {"globalPid", "deviceId", "bytes", "memoryOperationType", "memKind", "start"},
                                       "WHERE memKind IN (2, 3, 5) ORDER BY start");
         row.next();) {
      if (!is_chosen(row.integer(0))) continue;
      Bytes& on_device = held[row.integer(1)];
      const Bytes bytes = bytes_in(row, 2);
      on_device = row.integer(3) == deallocation ? on_device - std::min(on_device, bytes) : on_device + bytes;
      log_.gpu_memory = std::max(log_.gpu_memory.value_or(Bytes{}), on_device);
    }
  }

  SqliteFile file_;
  ProfilerLog log_;
  std::int64_t process_ = 0;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::map<std::int64_t, std::int64_t> device_of_context_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> physical_gpus_;  // by process and device
};

}  // namespace

ProfilerLog read_nsight_log(const std::filesystem::path& path, std::uint32_t rank) {
  return NsightReader(path).read(rank);
}

}  // namespace gpuvp::platform
