#include "platform/guest/mpi/operations.h"

#include <arm_neon.h>

#include <complex>
#include <cstring>
#include <functional>

#include "platform/guest/mpi/staging.h"

namespace gpuvp::guest::mpi {
namespace {

// By handle, from 1.
constexpr const char* operation_names[] = {"MPI_SUM",  "MPI_PROD", "MPI_MIN", "MPI_MAX",  "MPI_LAND",   "MPI_LOR",
                                           "MPI_LXOR", "MPI_BAND", "MPI_BOR", "MPI_BXOR", "MPI_MINLOC", "MPI_MAXLOC"};

// Each takes two values, or two vectors of them.
constexpr auto least = [](auto first, auto second) { return second < first ? second : first; };
constexpr auto greatest = [](auto first, auto second) { return second > first ? second : first; };
constexpr auto either_alone = [](auto first, auto second) { return (first != 0) != (second != 0); };

template <class Value, class Combine>
void each_value(const std::byte* first, const std::byte* second, std::byte* into, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += sizeof(Value)) {
    Value one, other;
    std::memcpy(&one, first + at, sizeof one);
    std::memcpy(&other, second + at, sizeof other);
    const auto combined = static_cast<Value>(Combine{}(one, other));
    std::memcpy(into + at, &combined, sizeof combined);
  }
}

/// The cores do one instruction a cycle, so only loads of four registers keep a sum ahead of the network.
template <class Value, class Combine>
void each_vector(const std::byte* first, const std::byte* second, std::byte* into, std::size_t bytes) {
  using Vector [[gnu::vector_size(16)]] = Value;
  constexpr std::size_t step = sizeof(uint8x16x4_t);
  const std::size_t whole = bytes / step * step;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < whole; at += step) {
    uint8x16x4_t ones = vld1q_u8_x4(reinterpret_cast<const std::uint8_t*>(first + at));
    const uint8x16x4_t others = vld1q_u8_x4(reinterpret_cast<const std::uint8_t*>(second + at));
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) {
      ones.val[part] = reinterpret_cast<uint8x16_t>(
          Combine{}(reinterpret_cast<Vector>(ones.val[part]), reinterpret_cast<Vector>(others.val[part])));
    }
    vst1q_u8_x4(reinterpret_cast<std::uint8_t*>(into + at), ones);
  }
  each_value<Value, Combine>(first + whole, second + whole, into + whole, bytes - whole);
}

template <class Value, class Combine>
Reducer::Loop fastest_loop() {
  if constexpr (sizeof(Value) == 4 || sizeof(Value) == 8) {
    return each_vector<Value, Combine>;
  } else {
    return each_value<Value, Combine>;
  }
}

template <class Value>
Reducer::Loop real_loop(MPI_Op operation) {
  if (operation == MPI_SUM) return fastest_loop<Value, std::plus<>>();
  if (operation == MPI_PROD) return each_value<Value, std::multiplies<>>;
  if (operation == MPI_MIN) return fastest_loop<Value, decltype(least)>();
  return operation == MPI_MAX ? fastest_loop<Value, decltype(greatest)>() : nullptr;
}

template <class Value>
Reducer::Loop integer_loop(MPI_Op operation) {
  // Signed sums wrap round, as they do in any MPI.
  using Bits = std::make_unsigned_t<Value>;
  switch (operation) {
    case MPI_MIN:
    case MPI_MAX:
      return real_loop<Value>(operation);
    case MPI_LAND:
      return each_value<Bits, std::logical_and<>>;
    case MPI_LOR:
      return each_value<Bits, std::logical_or<>>;
    case MPI_LXOR:
      return each_value<Bits, decltype(either_alone)>;
    case MPI_BAND:
      return each_value<Bits, std::bit_and<>>;
    case MPI_BOR:
      return each_value<Bits, std::bit_or<>>;
    case MPI_BXOR:
      return each_value<Bits, std::bit_xor<>>;
    default:
      return real_loop<Bits>(operation);
  }
}

template <class Value>
Reducer::Loop complex_loop(MPI_Op operation) {
  if (operation == MPI_SUM) return real_loop<Value>(operation);
  return operation == MPI_PROD ? each_value<std::complex<Value>, std::multiplies<>> : nullptr;
}

template <class Value>
struct Located {
  Value value;
  int index;
};

/// Of equal values, the lower index wins.
template <class Before>
struct FirstOf {
  template <class Pair>
  Pair operator()(Pair one, Pair other) const {
    return Before{}(other.value, one.value) || (other.value == one.value && other.index < one.index) ? other : one;
  }
};

template <class Value>
Reducer::Loop located_loop(MPI_Op operation) {
  if (operation == MPI_MINLOC) return each_value<Located<Value>, FirstOf<std::less<>>>;
  return operation == MPI_MAXLOC ? each_value<Located<Value>, FirstOf<std::greater<>>> : nullptr;
}

// By arithmetic type, from 1.
constexpr Reducer::Loop (*loop_finders[])(MPI_Op) = {
    integer_loop<std::int8_t>,  integer_loop<std::uint8_t>,  integer_loop<std::int16_t>, integer_loop<std::uint16_t>,
    integer_loop<std::int32_t>, integer_loop<std::uint32_t>, integer_loop<std::int64_t>, integer_loop<std::uint64_t>,
    real_loop<float>,           real_loop<double>,           real_loop<long double>,     complex_loop<float>,
    complex_loop<double>,       located_loop<int>,           located_loop<short>,        located_loop<long>,
    located_loop<float>,        located_loop<double>};
static_assert(std::size(loop_finders) == MPI_DOUBLE_INT);

/// Elements as the program's own function expects them.
class LaidOut {
 public:
  LaidOut(const std::byte* packed, std::size_t count, const std::shared_ptr<const Datatype>& type) {
    std::ptrdiff_t start = std::min<std::ptrdiff_t>(type->lower_bound, 0), end = type->lower_bound + type->extent;
    for (const auto [offset, size] : type->blocks) {
      start = std::min(start, offset);
      end = std::max(end, offset + static_cast<std::ptrdiff_t>(size));
    }
    memory_.resize(end - start + (count - 1) * type->extent);
    buffer = {memory_.data() - start, count, type};
    unpack(packed, buffer.size(), buffer);
  }

  Buffer buffer;

 private:
  std::vector<std::byte> memory_;
};

}  // namespace

void add_predefined_operations(Library& library) {
  for (const char* name : operation_names) library.operations.add(std::make_shared<Operation>(Operation{name}));
}

Reducer::Reducer(Call& call, MPI_Op operation, MPI_Datatype type)
    : call_(call),
      operation_(call.library.operations.at(operation)),
      type_(call.library.types.at(type)),
      handle_(type) {
  if (operation_->function != nullptr) return;
  if (type_->arithmetic != MPI_DATATYPE_NULL) loop_ = loop_finders[type_->arithmetic - 1](operation);
  if (loop_ == nullptr) {
    fail(MPI_ERR_OP, operation_->name + std::string(" is not defined for ") +
                         (*type_->name != '\0' ? type_->name : "a derived datatype"));
  }
}

void Reducer::combine(const std::byte* first, const std::byte* second, std::byte* into, std::size_t bytes) const {
  if (bytes == 0) return;
  if (loop_ != nullptr) return loop_(first, second, into, bytes);
  const LaidOut one(first, bytes / type_->size, type_), other(second, bytes / type_->size, type_);
  auto count = static_cast<int>(one.buffer.count);
  MPI_Datatype handle = handle_;
  // It may ask about the type.
  call_.unlocked([&] { operation_->function(one.buffer.address, other.buffer.address, &count, &handle); });
  pack(other.buffer, into);
}

}  // namespace gpuvp::guest::mpi

using namespace gpuvp::guest::mpi;

int MPI_Op_create(MPI_User_function* function, int commutes, MPI_Op* op) {
  return api(__func__, [&](Call& call) {
    if (function == nullptr) fail(MPI_ERR_ARG, "the function is null");
    result(op) = call.library.operations.add(
        std::make_shared<Operation>(Operation{"a function of the program's", function, commutes != 0}));
  });
}

int MPI_Op_free(MPI_Op* op) {
  return api(__func__, [&](Call& call) { call.library.operations.remove(result(op), std::size(operation_names)); });
}
