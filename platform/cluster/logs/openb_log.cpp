#include "platform/cluster/logs/formats.h"
#include "platform/cluster/logs/log_times.h"

// The pod lists of Alibaba's cluster-trace-gpu-v2023.
namespace gpuvp::platform::cluster {
namespace {

constexpr std::uint64_t most_mebibytes = 1 << 30;

/// Files that went through pandas say "nan".
bool is_absent(std::string_view cell) { return cell.empty() || same_but_for_case(cell, "nan"); }

class PodReader {
 public:
  PodReader(const Header& header, LogBuilder& builder) : header_(header), builder_(builder) {}

  bool has_times() const { return creation_ && deletion_; }

  void read(const Row& row) {
    const std::string line = row.text(name_).empty() ? std::to_string(row.line) : "";
    LoggedJob job{.id = line.empty() ? row.text(name_) : line, .name = row.text(name_), .partition = row.text(qos_)};
    job.request = request_in(row);
    if (!is_absent(row.text(types_))) job.gpu_types = row.text(types_);
    if (has_times()) {
      job.submit = seconds_in(row, creation_);
      job.run_time = run_time_in(row);
    }
    builder_.add(job);
  }

 private:
  Request request_in(const Row& row) const {
    Request request{.memory = {memory_ ? row.count(memory_, most_mebibytes) << 20 : 0}};
    request.milli_cpus = row.count(cpus_, std::uint64_t{LoggedJob::most_cpus} * whole);
    request.gpus = row.count(gpus_, most_gpus_per_node);
    if (request.gpus > 0 && share_) request.gpu_share = row.count(share_, whole);
    if (request.gpu_share == 0) row.fail(share_, "it is 0 for a pod that asks for a GPU. Write 1 to 1000");
    return request;
  }

  LogTime run_time_in(const Row& row) const {
    const Column& start = scheduled_ ? scheduled_ : creation_;
    if (is_absent(row.text(start))) return never_started;
    const LogTime run_time = seconds_in(row, deletion_) - seconds_in(row, start);
    if (run_time < LogTime{}) row.fail(deletion_, "the pod is deleted before it starts");
    return run_time;
  }

  const Header& header_;
  LogBuilder& builder_;
  Column name_ = header_.find("name");
  Column cpus_ = header_.find("cpu_milli");
  Column memory_ = header_.find("memory_mib");
  Column gpus_ = header_.find("num_gpu");
  Column share_ = header_.find("gpu_milli");
  Column types_ = header_.find("gpu_spec");
  Column qos_ = header_.find("qos");
  Column creation_ = header_.find("creation_time");
  Column deletion_ = header_.find("deletion_time");
  Column scheduled_ = header_.find("scheduled_time");
};

}  // namespace

bool read_openb_log(TableReader& table, LogBuilder& builder) {
  const std::optional<Header> header =
      table.find_header([](const Header& titles) { return titles.has("cpu_milli") && titles.has("num_gpu"); });
  if (!header) return false;
  PodReader reader(*header, builder);
  builder.contents().has_times = reader.has_times();
  builder.read_rows(table, *header, [&](const Row& row) { reader.read(row); });
  return true;
}

}  // namespace gpuvp::platform::cluster
