#include "platform/guest/mpi/datatype.h"

#include <climits>
#include <cstring>

#include "base/units.h"
#include "platform/guest/mpi/staging.h"

namespace gpuvp::guest::mpi {
namespace {

struct Predefined {
  const char* name;
  MPI_Datatype handle;
  MPI_Datatype arithmetic;
  // Of those that are their own arithmetic type.
  std::size_t size = 0, alignment = size, padding = 0;
};

#define TYPE(handle, ...) \
  { #handle, handle, __VA_ARGS__ }
constexpr Predefined predefined[] = {TYPE(MPI_INT8_T, MPI_INT8_T, 1),
                                     TYPE(MPI_UINT8_T, MPI_UINT8_T, 1),
                                     TYPE(MPI_INT16_T, MPI_INT16_T, 2),
                                     TYPE(MPI_UINT16_T, MPI_UINT16_T, 2),
                                     TYPE(MPI_INT32_T, MPI_INT32_T, 4),
                                     TYPE(MPI_UINT32_T, MPI_UINT32_T, 4),
                                     TYPE(MPI_INT64_T, MPI_INT64_T, 8),
                                     TYPE(MPI_UINT64_T, MPI_UINT64_T, 8),
                                     TYPE(MPI_FLOAT, MPI_FLOAT, 4),
                                     TYPE(MPI_DOUBLE, MPI_DOUBLE, 8),
                                     TYPE(MPI_LONG_DOUBLE, MPI_LONG_DOUBLE, 16),
                                     TYPE(MPI_C_FLOAT_COMPLEX, MPI_C_FLOAT_COMPLEX, 8, 4),
                                     TYPE(MPI_C_DOUBLE_COMPLEX, MPI_C_DOUBLE_COMPLEX, 16, 8),
                                     TYPE(MPI_2INT, MPI_2INT, 8, 4),
                                     TYPE(MPI_SHORT_INT, MPI_SHORT_INT, 8, 4, 2),
                                     TYPE(MPI_LONG_INT, MPI_LONG_INT, 16, 8, 4),
                                     TYPE(MPI_FLOAT_INT, MPI_FLOAT_INT, 8, 4),
                                     TYPE(MPI_DOUBLE_INT, MPI_DOUBLE_INT, 16, 8, 4),
                                     TYPE(MPI_CHAR, MPI_UINT8_T),
                                     TYPE(MPI_SIGNED_CHAR, MPI_INT8_T),
                                     TYPE(MPI_UNSIGNED_CHAR, MPI_UINT8_T),
                                     TYPE(MPI_BYTE, MPI_UINT8_T),
                                     TYPE(MPI_PACKED, MPI_UINT8_T),
                                     TYPE(MPI_C_BOOL, MPI_UINT8_T),
                                     TYPE(MPI_CXX_BOOL, MPI_UINT8_T),
                                     TYPE(MPI_SHORT, MPI_INT16_T),
                                     TYPE(MPI_UNSIGNED_SHORT, MPI_UINT16_T),
                                     TYPE(MPI_INT, MPI_INT32_T),
                                     TYPE(MPI_UNSIGNED, MPI_UINT32_T),
                                     TYPE(MPI_WCHAR, MPI_UINT32_T),
                                     TYPE(MPI_LONG, MPI_INT64_T),
                                     TYPE(MPI_UNSIGNED_LONG, MPI_UINT64_T),
                                     TYPE(MPI_LONG_LONG, MPI_INT64_T),
                                     TYPE(MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T),
                                     TYPE(MPI_AINT, MPI_INT64_T),
                                     TYPE(MPI_OFFSET, MPI_INT64_T),
                                     TYPE(MPI_COUNT, MPI_INT64_T)};
#undef TYPE
static_assert(std::ranges::all_of(predefined,
                                  [](const Predefined& type) { return type.handle == &type - predefined + 1; }),
              "a handle is a place in the table");

/// Lays copies of other types side by side.
class TypeBuilder {
 public:
  /// `count` of them, each an extent after the last.
  void add(const Datatype& part, std::ptrdiff_t offset, long count) {
    if (checked_count(count) == 0) return;
    const std::ptrdiff_t last = offset + (count - 1) * part.extent;
    cover(std::min(offset, last) + part.lower_bound, std::max(offset, last) + part.lower_bound + part.extent);
    type_.alignment = std::max(type_.alignment, part.alignment);
    type_.is_resized |= part.is_resized;
    type_.size += count * part.size;
    type_.padding += count * part.padding;
    if (part.blocks.size() == 1 && part.extent == static_cast<std::ptrdiff_t>(part.size)) {
      return add_block(offset + part.blocks.front().offset, count * part.size);
    }
    for (long index = 0; index < count; ++index) {
      for (const Datatype::Block& block : part.blocks)
        add_block(offset + index * part.extent + block.offset, block.size);
    }
  }

  Datatype take() { return std::move(type_); }

 private:
  void cover(std::ptrdiff_t start, std::ptrdiff_t end) {
    end = is_empty_ ? end : std::max(end, type_.lower_bound + type_.extent);
    type_.lower_bound = std::exchange(is_empty_, false) ? start : std::min(start, type_.lower_bound);
    type_.extent = end - type_.lower_bound;
  }

  void add_block(std::ptrdiff_t offset, std::size_t size) {
    std::vector<Datatype::Block>& blocks = type_.blocks;
    if (!blocks.empty() && blocks.back().offset + static_cast<std::ptrdiff_t>(blocks.back().size) == offset) {
      blocks.back().size += size;
    } else {
      blocks.push_back({offset, size});
    }
  }

  Datatype type_;
  bool is_empty_ = true;
};

Datatype resized(Datatype type, std::ptrdiff_t lower_bound, std::ptrdiff_t extent) {
  type.lower_bound = lower_bound;
  type.extent = extent;
  type.is_resized = true;
  return type;
}

/// `make` gets the type that the new one is made of.
template <class Make>
int derive(const char* name, MPI_Datatype type, MPI_Datatype* made, Make make) {
  return api(name, [&](Call& call) {
    Datatype derived = make(*call.library.types.at(type));
    derived.is_committed = false;
    derived.arithmetic = MPI_DATATYPE_NULL;
    derived.name = "";
    result(made) = call.library.types.add(std::make_shared<Datatype>(std::move(derived)));
  });
}

struct Run {
  std::ptrdiff_t offset;
  int length;
};

/// `run_at(index, extent)` says where each run of elements lies, in bytes.
template <class RunAt>
int derive_runs(const char* name, int count, MPI_Datatype type, MPI_Datatype* made, RunAt run_at) {
  return derive(name, type, made, [&](const Datatype& element) {
    TypeBuilder builder;
    for (std::size_t index = 0; index < checked_count(count); ++index) {
      const Run run = run_at(static_cast<std::ptrdiff_t>(index), element.extent);
      builder.add(element, run.offset, run.length);
    }
    return builder.take();
  });
}

/// The bytes that a packing call may use from `position` on, which it then moves past them.
std::byte* take_room(const void* packed, int room, int* position, std::size_t size) {
  if (result(position) < 0 || *position > room || size > static_cast<std::size_t>(room - *position)) {
    fail(MPI_ERR_TRUNCATE, std::to_string(size) + " bytes from position " + std::to_string(*position) +
                               " do not fit in " + std::to_string(room));
  }
  return static_cast<std::byte*>(const_cast<void*>(packed)) +
         std::exchange(*position, *position + static_cast<int>(size));
}

}  // namespace

void add_predefined_types(Library& library) {
  for (const Predefined& type : predefined) {
    const Predefined& layout = predefined[type.arithmetic - 1];
    library.types.add(std::make_shared<Datatype>(Datatype{.blocks = {{0, layout.size}},
                                                          .size = layout.size,
                                                          .padding = layout.padding,
                                                          .extent = static_cast<std::ptrdiff_t>(layout.size),
                                                          .alignment = layout.alignment,
                                                          .is_committed = true,
                                                          .arithmetic = type.arithmetic,
                                                          .name = type.name}));
  }
}

Buffer buffer_of(const Library& library, const void* address, long count, MPI_Datatype type) {
  Buffer buffer{static_cast<std::byte*>(const_cast<void*>(address)), checked_count(count), library.types.at(type)};
  if (!buffer.type->is_committed) fail(MPI_ERR_TYPE, "the datatype is not committed. Call MPI_Type_commit first");
  if (address == MPI_IN_PLACE) fail(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed here");
  if (buffer.first_byte() == nullptr && buffer.size() > 0) fail(MPI_ERR_BUFFER, "a buffer is null");
  return buffer;
}

Buffer bytes_at(const Library& library, const void* address, std::size_t size) {
  return {static_cast<std::byte*>(const_cast<void*>(address)), size, library.types.at(MPI_BYTE)};
}

}  // namespace gpuvp::guest::mpi

using namespace gpuvp::guest::mpi;

int MPI_Type_contiguous(int count, MPI_Datatype type, MPI_Datatype* made) {
  return derive_runs(__func__, 1, type, made, [&](auto /*index*/, auto /*extent*/) { return Run{0, count}; });
}

int MPI_Type_vector(int count, int length, int stride, MPI_Datatype type, MPI_Datatype* made) {
  return derive_runs(__func__, count, type, made, [&](auto index, auto extent) {
    return Run{index * stride * extent, length};
  });
}

int MPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype type, MPI_Datatype* made) {
  return derive_runs(__func__, count, type, made, [&](auto index, auto /*extent*/) {
    return Run{index * stride, length};
  });
}

int MPI_Type_indexed(int count, const int lengths[], const int offsets[], MPI_Datatype type, MPI_Datatype* made) {
  return derive_runs(__func__, count, type, made, [&](auto index, auto extent) {
    return Run{offsets[index] * extent, lengths[index]};
  });
}

int MPI_Type_create_hindexed(int count, const int lengths[], const MPI_Aint offsets[], MPI_Datatype type,
                             MPI_Datatype* made) {
  return derive_runs(__func__, count, type, made, [&](auto index, auto /*extent*/) {
    return Run{offsets[index], lengths[index]};
  });
}

int MPI_Type_create_indexed_block(int count, int length, const int offsets[], MPI_Datatype type, MPI_Datatype* made) {
  return derive_runs(__func__, count, type, made, [&](auto index, auto extent) {
    return Run{offsets[index] * extent, length};
  });
}

int MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint offsets[], const MPI_Datatype types[],
                           MPI_Datatype* made) {
  return api(__func__, [&](Call& call) {
    TypeBuilder builder;
    for (std::size_t index = 0; index < checked_count(count); ++index) {
      builder.add(*call.library.types.at(types[index]), offsets[index], lengths[index]);
    }
    Datatype type = builder.take();
    // As the compiler pads the struct.
    if (!type.is_resized) type.extent = static_cast<std::ptrdiff_t>(gpuvp::round_up(type.extent, type.alignment));
    result(made) = call.library.types.add(std::make_shared<Datatype>(std::move(type)));
  });
}

int MPI_Type_create_subarray(int dimensions, const int sizes[], const int part_sizes[], const int starts[], int order,
                             MPI_Datatype type, MPI_Datatype* made) {
  return derive(__func__, type, made, [&](Datatype inner) {
    for (int step = 0; step < dimensions; ++step) {
      const int dimension = order == MPI_ORDER_C ? dimensions - 1 - step : step;
      if (starts[dimension] < 0 || part_sizes[dimension] > sizes[dimension] - starts[dimension]) {
        fail(MPI_ERR_ARG, "the part lies outside the array in dimension " + std::to_string(dimension));
      }
      TypeBuilder builder;
      builder.add(inner, starts[dimension] * inner.extent, part_sizes[dimension]);
      inner = resized(builder.take(), 0, sizes[dimension] * inner.extent);
    }
    return inner;
  });
}

int MPI_Type_create_resized(MPI_Datatype type, MPI_Aint lower_bound, MPI_Aint extent, MPI_Datatype* made) {
  return derive(__func__, type, made, [&](const Datatype& old) { return resized(old, lower_bound, extent); });
}

int MPI_Type_dup(MPI_Datatype type, MPI_Datatype* made) {
  return api(__func__, [&](Call& call) {
    result(made) = call.library.types.add(std::make_shared<Datatype>(*call.library.types.at(type)));
  });
}

int MPI_Type_commit(MPI_Datatype* type) {
  return api(__func__, [&](Call& call) { call.library.types.at(result(type))->is_committed = true; });
}

int MPI_Type_free(MPI_Datatype* type) {
  return api(__func__, [&](Call& call) { call.library.types.remove(result(type), std::size(predefined)); });
}

int MPI_Type_size(MPI_Datatype type, int* size) {
  return api(__func__, [&](Call& call) {
    const std::size_t bytes = call.library.types.at(type)->size - call.library.types.at(type)->padding;
    result(size) = bytes > INT_MAX ? MPI_UNDEFINED : static_cast<int>(bytes);
  });
}

int MPI_Type_get_extent(MPI_Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent) {
  return api(__func__, [&](Call& call) {
    result(lower_bound) = call.library.types.at(type)->lower_bound;
    result(extent) = call.library.types.at(type)->extent;
  });
}

int MPI_Type_extent(MPI_Datatype type, MPI_Aint* extent) {
  return api(__func__, [&](Call& call) { result(extent) = call.library.types.at(type)->extent; });
}

int MPI_Type_get_name(MPI_Datatype type, char* name, int* length) {
  return api(__func__, [&](Call& call) {
    const char* its = call.library.types.at(type)->name;
    result(length) = static_cast<int>(std::strlen(its));
    std::memcpy(&result(name), its, *length + 1);
  });
}

int MPI_Get_address(const void* place, MPI_Aint* address) {
  *address = reinterpret_cast<MPI_Aint>(place);
  return MPI_SUCCESS;
}

int MPI_Pack(const void* from, int count, MPI_Datatype type, void* into, int room, int* position, MPI_Comm comm) {
  return api(__func__, [&](Call& call) {
    call.use(comm);
    const Buffer buffer = buffer_of(call.library, from, count, type);
    pack(buffer, take_room(into, room, position, buffer.size()));
  });
}

int MPI_Unpack(const void* from, int size, int* position, void* into, int count, MPI_Datatype type, MPI_Comm comm) {
  return api(__func__, [&](Call& call) {
    call.use(comm);
    const Buffer buffer = buffer_of(call.library, into, count, type);
    unpack(take_room(from, size, position, buffer.size()), buffer.size(), buffer);
  });
}

int MPI_Pack_size(int count, MPI_Datatype type, MPI_Comm comm, int* size) {
  return api(__func__, [&](Call& call) {
    call.use(comm);
    result(size) = static_cast<int>(checked_count(count) * call.library.types.at(type)->size);
  });
}
