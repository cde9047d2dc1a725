#include "models/gpu/device/mirrored_memory.h"

#include <algorithm>
#include <cstring>

namespace gpuvp::models {
namespace {

constexpr Bytes piece_size = 256_KiB;

void overlay(const MirroredMemory::Change& change, std::span<std::byte> bytes) {
  for (std::size_t at = 0; at < std::min(bytes.size(), change.after.size()); ++at) {
    if (change.after[at] != change.before[at]) bytes[at] = change.after[at];
  }
}

/// Kernels execute in one order and may complete in another, and the one that completes last must not undo the other.
void supersede(MirroredMemory::Change& earlier, const MirroredMemory::Change& later) {
  for (std::size_t at = 0; at < std::min(earlier.after.size(), later.after.size()); ++at) {
    if (later.after[at] != later.before[at] && earlier.after[at] != earlier.before[at])
      earlier.after[at] = later.after[at];
  }
}

std::multimap<std::uint64_t, MirroredMemory::Change*> by_host_address(std::span<MirroredMemory::Changes* const> lists) {
  std::multimap<std::uint64_t, MirroredMemory::Change*> all;
  for (MirroredMemory::Changes* changes : lists) {
    for (MirroredMemory::Change& change : *changes) all.emplace(change.host, &change);
  }
  return all;
}

}  // namespace

bool MirroredMemory::Piece::holds(std::span<const std::byte> bytes) const {
  if (!held.empty()) return std::memcmp(held.data(), bytes.data(), size) == 0;
  return bytes.front() == std::byte{0} && std::memcmp(bytes.data(), bytes.data() + 1, size - 1) == 0;
}

void MirroredMemory::add(const abi::Map& mapping, bool initialised, bridge::Backend& backend, HostMemory& host) {
  backend.share_with_host(mapping.range.address, {mapping.range.size});
  std::vector<Piece> pieces;
  for (std::uint64_t offset = 0; offset < mapping.range.size; offset += piece_size.count) {
    Piece& piece = pieces.emplace_back(Piece{mapping.range.address + offset, mapping.host + offset,
                                             std::min(piece_size.count, mapping.range.size - offset)});
    if (!initialised) continue;
    piece.held.resize(piece.size);
    backend.read(piece.device, piece.held);
    host.write(piece.host, piece.held);
  }
  ranges_[mapping.range.address] = std::move(pieces);
}

void MirroredMemory::remove(std::uint64_t address) { ranges_.erase(address); }

void MirroredMemory::upload(std::span<Changes* const> in_flight, bridge::Backend& backend, HostMemory& host) {
  const auto coming_back = by_host_address(in_flight);
  std::vector<std::byte> bytes;
  for (auto& [address, pieces] : ranges_) {
    for (Piece& piece : pieces) {
      bytes.resize(piece.size);
      host.read(piece.host, bytes);
      for (auto [at, end] = coming_back.equal_range(piece.host); at != end; ++at) overlay(*at->second, bytes);
      if (piece.holds(bytes)) continue;
      backend.write(piece.device, bytes);
      piece.held.swap(bytes);
    }
  }
}

MirroredMemory::Changes MirroredMemory::collect(std::span<Changes* const> in_flight, bridge::Backend& backend) {
  const auto coming_back = by_host_address(in_flight);
  Changes changes;
  std::vector<std::byte> bytes;
  for (auto& [address, pieces] : ranges_) {
    for (Piece& piece : pieces) {
      bytes.resize(piece.size);
      backend.read(piece.device, bytes);
      if (piece.holds(bytes)) continue;
      piece.held.resize(piece.size);
      changes.push_back({piece.host, std::move(piece.held), bytes});
      piece.held = bytes;
      for (auto [at, end] = coming_back.equal_range(piece.host); at != end; ++at)
        supersede(*at->second, changes.back());
    }
  }
  return changes;
}

void MirroredMemory::merge(const Changes& changes, HostMemory& host) {
  std::vector<std::byte> bytes;
  for (const Change& change : changes) {
    bytes.resize(change.after.size());
    host.read(change.host, bytes);
    overlay(change, bytes);
    host.write(change.host, bytes);
  }
}

}  // namespace gpuvp::models
