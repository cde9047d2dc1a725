#include "gpu_bridge/module/fatbin.h"

#include <zstd.h>
#ifdef GPUVP_HAS_LZ4
#include <lz4.h>
#endif

#include <algorithm>
#include <optional>

#include "gpu_bridge/module/bounded_bytes.h"

namespace gpuvp::bridge {
namespace {

// NVIDIA does not document this format. These are the fields as CUDA 12 and 13 write them.
struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t entries_size;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t payload_size;
  std::uint32_t compressed_size;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t architecture;
  std::uint32_t name_offset;
  std::uint32_t name_size;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_size;
};

constexpr std::uint32_t fatbin_magic = 0xBA55ED50;
constexpr std::uint16_t ptx_kind = 1, cubin_kind = 2;
constexpr std::uint64_t lz4_flag = 0x2000, zstd_flag = 0x8000;
/// Far more than compilers' output ever shrinks, so that a few bytes cannot claim all memory.
constexpr std::uint64_t largest_compression_ratio = 1 << 15;

std::size_t unpack_lz4([[maybe_unused]] std::string_view packed, [[maybe_unused]] std::string& content) {
#ifdef GPUVP_HAS_LZ4
  return LZ4_decompress_safe(packed.data(), content.data(), static_cast<int>(packed.size()),
                             static_cast<int>(content.size()));
#else
  throw RequestError(
      "the program's device code is packed with LZ4, and gpuvp-bridge was built without that library. Build it again "
      "with liblz4-dev installed, or the program with -no-compress");
#endif
}

std::string decompress(const EntryHeader& header, const BoundedBytes& payload, std::uint64_t room) {
  if ((header.flags & (lz4_flag | zstd_flag)) == 0) return std::string(payload.view());
  const std::string_view packed = payload.part(0, header.compressed_size).view();
  if (header.unpacked_size > std::min(room, packed.size() * largest_compression_ratio)) {
    throw_damaged("a compressed part claims " + to_text(Bytes{header.unpacked_size}));
  }
  std::string content(header.unpacked_size, '\0');
  const std::size_t size = (header.flags & zstd_flag) != 0
                               ? ZSTD_decompress(content.data(), content.size(), packed.data(), packed.size())
                               : unpack_lz4(packed, content);
  if (size != content.size()) throw_damaged("a compressed part does not unpack");
  return content;
}

/// The best of one fatbin's entries.
struct ObjectCode {
  std::optional<FatbinEntry> ptx, cubin;
};

ObjectCode choose_entries(std::span<const std::byte> fatbin) {
  ObjectCode code;
  for (FatbinEntry& entry : read_fatbin(fatbin)) {
    if (entry.kind == FatbinEntry::Kind::ptx) {
      if (!code.ptx || entry.architecture < code.ptx->architecture) code.ptx = std::move(entry);
    } else if (!code.cubin || entry.architecture > code.cubin->architecture) {
      code.cubin = std::move(entry);
    }
  }
  return code;
}

}  // namespace

std::vector<FatbinEntry> read_fatbin(std::span<const std::byte> fatbin) {
  const BoundedBytes bytes({reinterpret_cast<const char*>(fatbin.data()), fatbin.size()}, "its fatbin");
  const auto header = bytes.get<FatbinHeader>(0);
  if (header.magic != fatbin_magic) throw_damaged("it does not start as a fatbin does");
  if (header.entries_size > fatbin_size_limit.count) throw_damaged("it claims " + to_text(Bytes{header.entries_size}));

  std::vector<FatbinEntry> entries;
  std::uint64_t room = fatbin_size_limit.count;
  for (BoundedBytes rest = bytes.part(header.header_size, header.entries_size); rest.size() > 0;) {
    const auto entry = rest.get<EntryHeader>(0);
    if (entry.header_size < sizeof entry) throw_damaged("a fatbin entry has too short a header");
    const BoundedBytes payload = rest.part(entry.header_size, entry.payload_size);
    rest = rest.from(entry.header_size + entry.payload_size);
    if (entry.kind != ptx_kind && entry.kind != cubin_kind) continue;

    std::string content = decompress(entry, payload, room);
    room -= std::min(room, content.size());
    if (entry.kind == ptx_kind) content.resize(std::min(content.size(), content.find('\0')));
    entries.push_back({entry.kind == ptx_kind ? FatbinEntry::Kind::ptx : FatbinEntry::Kind::cubin, entry.architecture,
                       std::move(content)});
  }
  return entries;
}

DeviceCode unpack(const ModuleImage& image) {
  DeviceCode code;
  bool all_have_ptx = true;
  for (const std::vector<std::byte>& fatbin : image.linked_objects) {
    ObjectCode object = choose_entries(fatbin);
    all_have_ptx = all_have_ptx && (object.ptx || !object.cubin);
    if (object.ptx) code.ptx.push_back(std::move(object.ptx->content));
    if (object.cubin) code.cubins.push_back(std::move(object.cubin->content));
  }
  if (!all_have_ptx) code.ptx.clear();

  ObjectCode whole = choose_entries(image.fatbin);
  if (whole.ptx && code.ptx.empty()) code.ptx.push_back(std::move(whole.ptx->content));
  if (whole.cubin) {
    code.cubins.clear();
    code.cubins.push_back(std::move(whole.cubin->content));
  }
  return code;
}

}  // namespace gpuvp::bridge
