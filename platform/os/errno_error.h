#pragma once

#include <cerrno>
#include <exception>

namespace gpuvp::platform {

/// Makes the system call in progress fail. AArch64 and x86-64 number their errors alike, so the host's names serve.
struct ErrnoError : std::exception {
  explicit ErrnoError(int code) : number(code) {}
  int number;
};

/// The result of a call to the host, whose failure becomes the program's.
template <class Result>
Result checked(Result result) {
  if (result < 0) throw ErrnoError(errno);
  return result;
}

}  // namespace gpuvp::platform
