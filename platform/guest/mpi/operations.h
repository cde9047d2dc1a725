#pragma once

#include <cstddef>
#include <memory>

#include "platform/guest/mpi/datatype.h"

namespace gpuvp::guest::mpi {

/// What an MPI_Op names.
struct Operation {
  const char* name;
  MPI_User_function* function = nullptr;  ///< null for a predefined one
  bool commutes = true;
};

void add_predefined_operations(Library& library);

/// One operation on packed elements of one type, in the host's memory.
class Reducer {
 public:
  /// Fails if the operation is not defined for the type.
  Reducer(Call& call, MPI_Op operation, MPI_Datatype type);

  const Operation& operation() const { return *operation_; }
  std::size_t element_size() const { return type_->size; }

  /// `first` comes from lower ranks than `second`. `into` may be either.
  void combine(const std::byte* first, const std::byte* second, std::byte* into, std::size_t bytes) const;

  using Loop = void (*)(const std::byte*, const std::byte*, std::byte*, std::size_t);

 private:
  Call& call_;
  std::shared_ptr<const Operation> operation_;
  std::shared_ptr<const Datatype> type_;
  MPI_Datatype handle_;
  Loop loop_ = nullptr;
};

}  // namespace gpuvp::guest::mpi
