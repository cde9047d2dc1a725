#include "gpu_bridge/replay/recording.h"

namespace gpuvp::bridge::replay {
namespace {

template <class Decode>
auto read_record(const BlockFile& file, ContentReader& content, Extent extent, Decode decode) {
  const std::vector<std::byte> bytes = content.read(extent, record_limit);
  try {
    return decode(bytes);
  } catch (const Error& error) {
    file.throw_damaged(error.what());
  }
}

void add(ProcessTotals& totals, const Transfer& transfer) {
  ++(transfer.kind == Transfer::Kind::fill ? totals.fills : totals.copies);
  if (transfer.kind == Transfer::Kind::upload) totals.uploaded += transfer.size;
  if (transfer.kind == Transfer::Kind::download) totals.downloaded += transfer.size;
}

void add(ProcessTotals& totals, const KernelRun& run) {
  ++totals.kernels;
  if (run.result.fault) ++totals.failures;
  if (const auto* time = std::get_if<MeasuredTime>(&run.result.cost))
    totals.measured = later_by(totals.measured, time->duration);
}

void add(ProcessTotals& totals, const Refusal& /*refusal*/) { ++totals.failures; }

}  // namespace

Recording::Recording(const std::filesystem::path& path) : file_(path) {
  ContentReader content(file_);
  index_ = read_record(file_, content, file_.root(), decode_index);
  for (const auto& [owner, process] : index_.processes) {
    for (const auto& [label, table] : process.streams) {
      if (!file_.holds(table)) file_.throw_damaged("a stream's table lies past its end");
    }
  }
}

std::uint64_t OperationReader::count(std::uint64_t stream) const {
  const auto table = process_.streams.find(stream);
  return table == process_.streams.end() ? 0 : table->second.size / sizeof(Extent);
}

Operation OperationReader::read(std::uint64_t stream, std::uint64_t number) {
  Extent extent;
  content_.read(process_.streams.at(stream).offset + number * sizeof extent,
                std::as_writable_bytes(std::span(&extent, 1)));
  return read_record(file_, content_, extent, decode_operation);
}

ProcessTotals add_up(const Recording& recording, const ProcessIndex& process) {
  ProcessTotals totals{.streams = process.streams.size()};
  OperationReader reader(recording, process);
  for (const auto& [label, table] : process.streams) {
    for (std::uint64_t number = 0; number < reader.count(label); ++number) {
      std::visit([&](const auto& operation) { add(totals, operation); }, reader.read(label, number));
    }
  }
  return totals;
}

}  // namespace gpuvp::bridge::replay
