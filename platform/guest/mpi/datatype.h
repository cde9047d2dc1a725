#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "platform/guest/mpi/library.h"

namespace gpuvp::guest::mpi {

struct Datatype {
  struct Block {
    std::ptrdiff_t offset = 0;
    std::size_t size = 0;
  };

  std::vector<Block> blocks;  ///< in the order in which they are sent; neighbours are joined
  std::size_t size = 0;       ///< their sum
  std::size_t padding = 0;    ///< the part of that which is no data: the pairs for MPI_MINLOC go as whole structs
  std::ptrdiff_t lower_bound = 0, extent = 0;
  std::size_t alignment = 1;
  bool is_resized = false;
  bool is_committed = false;
  MPI_Datatype arithmetic = MPI_DATATYPE_NULL;  ///< of a predefined type: the one up to MPI_DOUBLE_INT that it is in C
  const char* name = "";
};

void add_predefined_types(Library& library);

/// Some elements in the program's memory, or in its GPU's.
struct Buffer {
  std::byte* address = nullptr;
  std::size_t count = 0;
  std::shared_ptr<const Datatype> type;

  std::size_t size() const { return count * type->size; }
  /// Whether its bytes follow each other, from `first_byte()`.
  bool is_dense() const {
    return size() == 0 ||
           (type->blocks.size() == 1 && (count == 1 || type->extent == static_cast<std::ptrdiff_t>(type->size)));
  }
  std::byte* first_byte() const { return type->blocks.empty() ? address : address + type->blocks.front().offset; }
  Buffer part(std::ptrdiff_t first, std::size_t elements) const {
    return {address + first * type->extent, elements, type};
  }

  /// Calls `visit(address, size)` for each run among the first `bytes`, in the order in which they are sent.
  template <class Visit>
  void for_each_run(std::size_t bytes, Visit visit) const {
    if (bytes > 0 && is_dense()) return visit(first_byte(), bytes);
    for (std::byte* element = address; bytes > 0; element += type->extent) {
      for (auto block = type->blocks.begin(); block != type->blocks.end() && bytes > 0; ++block) {
        const std::size_t size = std::min(block->size, bytes);
        visit(element + block->offset, size);
        bytes -= size;
      }
    }
  }
};

/// From a call's arguments, which it checks.
Buffer buffer_of(const Library& library, const void* address, long count, MPI_Datatype type);
Buffer bytes_at(const Library& library, const void* address, std::size_t size);

}  // namespace gpuvp::guest::mpi
