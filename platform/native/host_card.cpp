#include "platform/native/host_card.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <sstream>
#include <thread>

#include "base/child_process.h"
#include "base/error.h"

namespace gpuvp::platform {
namespace {

constexpr char mps_control[] = "nvidia-cuda-mps-control";
/// A desktop's own drawing stays below this.
constexpr int most_idle_percent = 5;

using Row = std::vector<std::string>;

std::vector<Row> ask_nvidia_smi(const std::string& query, std::size_t columns, const std::atomic<bool>* stop) {
  const Finished answer = run_to_end({.words = {"nvidia-smi", query, "--format=csv,noheader,nounits"}}, stop);
  if (answer.exit_code != 0) throw UnavailableError("this needs a real GPU, and there is none: " + answer.output);
  std::vector<Row> rows;
  std::istringstream lines(answer.output);
  for (std::string line; std::getline(lines, line);) {
    Row row;
    std::istringstream cells(line);
    for (std::string cell; std::getline(cells >> std::ws, cell, ',');) row.push_back(cell);
    if (row.size() >= columns) rows.push_back(std::move(row));
  }
  return rows;
}

/// `rows` start with a card's index and UUID.
Row chosen_card(const std::vector<Row>& rows) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible == nullptr && !rows.empty()) return rows.front();
  std::string wanted = visible != nullptr ? visible : "";
  wanted = wanted.substr(0, wanted.find(','));
  for (const Row& row : rows) {
    if (row[0] == wanted || (wanted.starts_with("GPU-") && row[1].starts_with(wanted))) return row;
  }
  throw UnavailableError(visible != nullptr
                             ? fmt::format("CUDA_VISIBLE_DEVICES=\"{}\" names no whole GPU of this machine", visible)
                             : "this needs a real GPU, and nvidia-smi lists none");
}

/// What has the card, if anything. In a container, others' processes show only as load.
std::optional<std::string> user_of(const std::string& uuid, const std::atomic<bool>* stop) {
  for (const Row& row : ask_nvidia_smi("--query-compute-apps=gpu_uuid,pid,process_name", 3, stop)) {
    if (row[0] == uuid) return fmt::format("process {} ({}) is using it", row[1], row[2]);
  }
  for (const Row& row : ask_nvidia_smi("--query-gpu=uuid,utilization.gpu", 2, stop)) {
    if (row[0] == uuid && std::atoi(row[1].c_str()) > most_idle_percent) return fmt::format("its load is {}%", row[1]);
  }
  return {};
}

}  // namespace

HostCard::HostCard(const std::atomic<bool>* stop) : stop_(stop) {
  const Row card = chosen_card(
      ask_nvidia_smi("--query-gpu=index,uuid,name,driver_version,compute_cap,compute_mode,mig.mode.current", 7, stop));
  uuid_ = card[1];
  name_ = card[2];
  driver_ = card[3];
  architecture_ = static_cast<int>(std::lround(10 * std::atof(card[4].c_str())));
  takes_many_contexts_ = card[5] == "Default";
  if (card[6] == "Enabled") throw UnavailableError(name_ + " is divided by MIG, and only a whole GPU can be measured");
  require_idle();

  std::string id = uuid_.substr(uuid_.find('-') + 1);
  std::erase(id, '-');
  lock_.emplace(id).lock();
}

HostCard::~HostCard() {
  try {
    stop_mps();
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpuvp: the MPS daemon may still be running: {}\n", error.what());
  }
}

std::vector<std::string> HostCard::environment() const {
  return {"CUDA_VISIBLE_DEVICES=" + uuid_, "CUDA_MPS_PIPE_DIRECTORY=" + absolute(mps_folder_.path()).string(),
          "CUDA_MPS_LOG_DIRECTORY=" + absolute(mps_folder_.path()).string()};
}

void HostCard::require_idle() const {
  // The load is a mean over up to a second, so what has just ended still shows.
  constexpr int looks = 12;
  for (int look = 1; const auto user = user_of(uuid_, stop_); ++look) {
    if (look == looks) throw UnavailableError(fmt::format("{} is busy: {}. Try again when it is free", name_, *user));
    std::this_thread::sleep_for(150ms);
  }
}

void HostCard::start_mps() {
  const Finished start = run_to_end({{mps_control, "-d"}, environment()}, nullptr);
  if (start.exit_code != 0) throw UnavailableError("this host cannot apply the policy \"mps\": " + start.output);
  runs_mps_ = true;
}

void HostCard::require_mps_in_use() const {
  if (std::atoi(tell_mps("get_server_list").c_str()) == 0)
    throw UnavailableError("this host cannot apply the policy \"mps\": the daemon started no server for the tenants");
}

void HostCard::stop_mps() {
  if (std::exchange(runs_mps_, false)) tell_mps("quit");
}

std::string HostCard::tell_mps(const std::string& order) const {
  const std::filesystem::path file = mps_folder_.path() / "order";
  replace_file(file, order + "\n");
  return run_to_end({.words = {mps_control}, .environment = environment(), .input = file}, nullptr).output;
}

std::string today() {
  const std::chrono::year_month_day date = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
  return fmt::format("{}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

}  // namespace gpuvp::platform
