#include "platform/guest/mpi/library.h"

#include <sys/single_threaded.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace gpuvp::guest::mpi {
namespace {

/// Never destroyed: the destructors of a program's static objects may call MPI_Finalize.
Library& the_library() {
  static auto* const library = new Library;
  return *library;
}

}  // namespace

void fail(int code, std::string text) { throw Failure{code, std::move(text)}; }

void end_job(const std::string& cause, std::optional<std::uint8_t> exit_code) {
  std::fflush(nullptr);
  call_interface(mpi_abi::Call::fail, cause.c_str(), exit_code ? *exit_code : -1);
  std::abort();
}

void call_interface(mpi_abi::Call call, const void* first, std::uint64_t second, const void* third) {
  if (::syscall(mpi_abi::system_call, call, first, second, third) == 0) return;
  std::perror("This MPI program is for gpuvp's simulated cores, and must be started with gpuvp run");
  std::abort();
}

Call::Call(const char* call_name) : library(the_library()), name(call_name), lock_(library.mutex, std::defer_lock) {
  lock();
}

void Call::lock() {
  if (__libc_single_threaded == 0) lock_.lock();
}

Communicator& Call::use(MPI_Comm handle) {
  Communicator& communicator = *library.communicators.at(handle);
  use(communicator);
  return communicator;
}

void Call::require_running() const {
  if (library.phase == Library::Phase::running) return;
  fail(MPI_ERR_OTHER, library.phase == Library::Phase::unstarted ? "it was called before MPI_Init"
                                                                 : "it was called after MPI_Finalize");
}

int Call::handle(const Failure& failure) const {
  const bool is_running = library.phase == Library::Phase::running;
  if (is_running && (handler_ != MPI_ERRHANDLER_NULL ? handler_ : library.communicators.at(MPI_COMM_WORLD)->handler) ==
                        MPI_ERRORS_RETURN) {
    return failure.code;
  }
  end_job(name + (": " + failure.text));
}

std::size_t checked_count(long count) {
  if (count < 0) fail(MPI_ERR_COUNT, "the count " + std::to_string(count) + " is negative");
  return count;
}

}  // namespace gpuvp::guest::mpi
