#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "platform/guest/mpi/include/mpi.h"
#include "platform/mpi/abi.h"

/// What every call of the MPI library rests on. The cores do one instruction a cycle, and a real library sends a short
/// message in 150 ns, so each instruction on a message's way shows in the results.
namespace gpuvp::guest::mpi {

/// Ends an MPI call, which then returns the code or ends the job, as its communicator's handler says.
struct Failure {
  int code;
  std::string text;
};

[[noreturn, gnu::cold, gnu::noinline]] void fail(int code, std::string text);
/// Only the program chooses an exit code.
[[noreturn]] void end_job(const std::string& cause, std::optional<std::uint8_t> exit_code = {});
void call_interface(mpi_abi::Call call, const void* first = nullptr, std::uint64_t second = 0,
                    const void* third = nullptr);

template <class Value>
Value& result(Value* pointer) {
  if (pointer == nullptr) fail(MPI_ERR_ARG, "a pointer for a result is null");
  return *pointer;
}

/// The objects behind one kind of handle. Handle 0 is the null one.
template <class Object>
class Handles {
 public:
  /// `kind` is a noun for messages.
  Handles(const char* kind, int error) : kind_(kind), error_(error) {}

  int add(std::shared_ptr<Object> object) {
    if (free_.empty()) {
      objects_.push_back(std::move(object));
      return static_cast<int>(objects_.size() - 1);
    }
    const int handle = free_.back();
    free_.pop_back();
    objects_[handle] = std::move(object);
    return handle;
  }

  bool has(int handle) const { return static_cast<std::size_t>(handle) < objects_.size() && objects_[handle]; }

  const std::shared_ptr<Object>& at(int handle) const {
    if (!has(handle)) refuse(handle == 0 ? "is the null one" : "does not exist, or was freed");
    return objects_[handle];
  }

  /// Those up to `last_predefined` stay. Whoever still uses the object keeps it.
  std::shared_ptr<Object> remove(int& handle, int last_predefined = 0) {
    at(handle);
    if (handle <= last_predefined) refuse("is predefined, and cannot be freed");
    free_.push_back(handle);
    return std::move(objects_[std::exchange(handle, 0)]);
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(const char* cause) const {
    fail(error_, std::string("the ") + kind_ + " " + cause);
  }

  const char* kind_;
  int error_;
  std::vector<std::shared_ptr<Object>> objects_{1};
  std::vector<int> free_;
};

/// Ranks of the world.
using Group = std::vector<int>;

struct GridDimension {
  int size = 1;
  bool periodic = false;
};

struct Communicator {
  std::uint64_t context = 0;
  Group members;
  int rank = 0;
  MPI_Errhandler handler = MPI_ERRORS_ARE_FATAL;
  std::uint64_t collectives = 0;                          ///< how many it has had
  std::map<std::uint64_t, std::uint64_t> made_of_groups;  ///< how many, by a digest of the group
  bool is_grid = false;
  std::vector<GridDimension> grid;

  int size() const { return static_cast<int>(members.size()); }
};

struct Datatype;
struct Operation;
struct Request;
class Transfer;

struct Library {
  enum class Phase : std::uint8_t { unstarted, running, finalized };

  std::mutex mutex;
  Phase phase = Phase::unstarted;
  mpi_abi::World world{};
  int main_thread = 0;

  Handles<Communicator> communicators{"communicator", MPI_ERR_COMM};
  Handles<const Group> groups{"group", MPI_ERR_GROUP};
  Handles<Datatype> types{"datatype", MPI_ERR_TYPE};
  Handles<const Operation> operations{"reduction", MPI_ERR_OP};
  Handles<Request> requests{"request", MPI_ERR_REQUEST};
  /// Those that nobody will wait for: buffered sends, and freed requests.
  std::vector<std::shared_ptr<Transfer>> abandoned, abandoned_receives;
  std::vector<std::shared_ptr<Request>> spare_requests;
};

/// One MPI call in progress. If the program has threads, it holds the library's lock, except while it waits.
class Call {
 public:
  explicit Call(const char* call_name);

  /// From here on, its error handler is the one that counts.
  Communicator& use(MPI_Comm handle);
  void use(const Communicator& communicator) { handler_ = communicator.handler; }
  template <class Work>
  void unlocked(Work work) {
    if (lock_) lock_.unlock();
    work();
    lock();
  }
  void require_running() const;
  /// Returns the code, or ends the job.
  int handle(const Failure& failure) const;

  Library& library;
  const char* const name;

 private:
  void lock();

  std::unique_lock<std::mutex> lock_;
  MPI_Errhandler handler_ = MPI_ERRHANDLER_NULL;
};

/// Puts what has come for freed requests into their buffers. A program learns that it has come from a later call.
[[gnu::cold, gnu::noinline]] void deliver_abandoned_receives(Library& library);

/// Runs the body of a call that needs MPI_Init to have been called.
template <class Body>
int api(const char* name, Body body) {
  Call call(name);
  try {
    call.require_running();
    body(call);
    if (!call.library.abandoned_receives.empty()) deliver_abandoned_receives(call.library);
    return MPI_SUCCESS;
  } catch (const Failure& failure) {
    return call.handle(failure);
  } catch (const std::bad_alloc&) {
    return call.handle({MPI_ERR_NO_MEM, "there is no memory left"});
  }
}

/// A count that the program gave.
std::size_t checked_count(long count);

}  // namespace gpuvp::guest::mpi
