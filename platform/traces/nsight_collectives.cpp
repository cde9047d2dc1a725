#include "platform/traces/nsight_collectives.h"

#include <fmt/core.h>

#include <cstring>

#include "platform/traces/nccl_kernels.h"

namespace gpuvp::platform {
namespace {

using Kind = TraceCollective::Kind;

// A blob is a header and then the payload.
constexpr std::uint64_t schema_offset = 8;
constexpr std::uint64_t header_size = 32;

template <class Number>
std::optional<Number> number_at(std::span<const std::byte> bytes, std::optional<std::uint64_t> offset) {
  if (!offset || bytes.size() < sizeof(Number) || *offset > bytes.size() - sizeof(Number)) return std::nullopt;
  Number number{};
  std::memcpy(&number, &bytes[*offset], sizeof number);
  return number;
}

}  // namespace

NcclRanges::NcclRanges(const SqliteFile& file) {
  for (SqliteRows row = file.select("NVTX_PAYLOAD_SCHEMA_ENTRIES", {"schemaId", "name", "offset"}); row.next();) {
    Layout& layout = layouts_[row.integer(0)];
    if (row.text(1) == "NCCL communicator ID") layout.communicator = row.integer(2);
    if (row.text(1) == "Message size [bytes]") layout.size = row.integer(2);
    if (row.text(1) == "Peer rank") layout.peer = row.integer(2);
  }
}

std::optional<TraceCollective> NcclRanges::described(std::string_view name, std::span<const std::byte> blob,
                                                     ProfilerLog& log) const {
  // PyTorch's own ranges, such as "nccl:all_reduce", only enclose these.
  if (!name.starts_with("nccl") || name.starts_with("nccl:")) return std::nullopt;
  TraceCollective collective{.kind = collective_named(name)};
  if (collective.kind == Kind::unknown) return std::nullopt;

  const auto layout = layouts_.find(number_at<std::uint32_t>(blob, schema_offset).value_or(0));
  if (blob.size() < header_size || layout == layouts_.end()) return collective;
  const std::span<const std::byte> payload = blob.subspan(header_size);
  if (const auto communicator = number_at<std::uint64_t>(payload, layout->second.communicator)) {
    collective.group = log.group_index({.name = fmt::format("{:#x}", *communicator)});
  }
  const auto size = number_at<std::uint64_t>(payload, layout->second.size);
  if (size && *size <= largest_collective.count) collective.size = Bytes{*size};
  collective.is_one_share = has_parts(collective.kind);
  collective.peer = number_at<std::uint32_t>(payload, layout->second.peer);
  return collective;
}

}  // namespace gpuvp::platform
