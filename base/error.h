#pragma once

#include <stdexcept>

namespace gpuvp {

/// A failure that is told to the user as it stands. Its text names the place, the cause and the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file, an option or a program cannot be used as given.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A GPU, a worker or a server is absent or was lost.
class UnavailableError : public Error {
 public:
  using Error::Error;
};

/// Long work was abandoned because the user asked the run to stop.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace gpuvp
