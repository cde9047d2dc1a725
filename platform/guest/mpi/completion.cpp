// Starting, testing and waiting for requests.
#include "platform/guest/mpi/request.h"

using namespace gpuvp;
using namespace gpuvp::guest::mpi;

namespace {

void set_empty(MPI_Status* status) {
  if (status != MPI_STATUS_IGNORE) *status = {MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_SUCCESS};
}

MPI_Status* status_at(MPI_Status* statuses, std::size_t index) {
  return statuses == MPI_STATUSES_IGNORE ? statuses : &statuses[index];
}

/// The requests that one call was given.
class Requests {
 public:
  Requests(Call& call, MPI_Request* handles, int count)
      : call_(call), handles_(count > 0 ? &result(handles) : handles, checked_count(count)) {}

  std::size_t size() const { return handles_.size(); }
  /// Null for one that is null or inactive.
  const Transfer* transfer(std::size_t index) const {
    if (handles_[index] == MPI_REQUEST_NULL) return nullptr;
    const Request& request = *call_.library.requests.at(handles_[index]);
    return request.is_active ? &request.transfer : nullptr;
  }
  bool is_ready(std::size_t index) const { return transfer(index) != nullptr && !transfer(index)->is_pending(); }

  std::vector<const Transfer*> active() const {
    std::vector<const Transfer*> all;
    for (std::size_t index = 0; index < size(); ++index) {
      if (const Transfer* each = transfer(index)) all.push_back(each);
    }
    return all;
  }

  /// Makes sure that the next look is up to date. False if none is active.
  bool progress(bool waits) const {
    const std::vector<const Transfer*> all = active();
    if (all.empty()) return false;
    if (waits) {
      wait_for_any(call_, all);
    } else if (std::ranges::all_of(all, &Transfer::is_pending)) {
      call_interface(mpi_abi::Call::poll);
    }
    return true;
  }

  void finish(std::size_t index, MPI_Status* status) const {
    if (transfer(index) == nullptr) return set_empty(status);
    Library& library = call_.library;
    Request* request = library.requests.at(handles_[index]).get();
    request->is_active = false;
    if (!request->is_persistent) library.spare_requests.push_back(library.requests.remove(handles_[index]));
    try {
      request->transfer.finish(status);
    } catch (const Failure&) {
      call_.use(*request->communicator);
      throw;
    }
  }

  /// For the calls that finish several, and tell of each one's error in its status.
  void finish_among_others(std::size_t index, MPI_Status* status) {
    try {
      finish(index, status);
    } catch (const Failure& failure) {
      const int code = call_.handle(failure);
      if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = code;
      has_failure_ = true;
    }
  }

  void report_failures() const {
    if (has_failure_) fail(MPI_ERR_IN_STATUS, "a request has failed");
  }

 private:
  Call& call_;
  std::span<MPI_Request> handles_;
  bool has_failure_ = false;
};

void finish_any(const Requests& requests, bool waits, int& index, int& flag, MPI_Status* status) {
  index = MPI_UNDEFINED;
  flag = 1;
  if (!requests.progress(waits)) return set_empty(status);
  for (std::size_t at = 0; at < requests.size(); ++at) {
    if (!requests.is_ready(at)) continue;
    index = static_cast<int>(at);
    return requests.finish(at, status);
  }
  flag = 0;
}

int finish_some(const char* name, int count, MPI_Request* handles, bool waits, int* done, int* indices,
                MPI_Status* statuses) {
  return api(name, [&](Call& call) {
    Requests requests(call, handles, count);
    result(done) = requests.progress(waits) ? 0 : MPI_UNDEFINED;
    for (std::size_t at = 0; at < requests.size(); ++at) {
      if (!requests.is_ready(at)) continue;
      indices[*done] = static_cast<int>(at);
      requests.finish_among_others(at, status_at(statuses, (*done)++));
    }
    requests.report_failures();
  });
}

}  // namespace

int MPI_Start(MPI_Request* request) { return MPI_Startall(1, request); }

int MPI_Startall(int count, MPI_Request requests[]) {
  return api(__func__, [&](Call& call) {
    for (const MPI_Request handle : std::span(requests, checked_count(count))) {
      Request& request = *call.library.requests.at(handle);
      call.use(*request.communicator);
      if (request.is_active) fail(MPI_ERR_REQUEST, "the request is still active");
      request.start(call.library);
    }
  });
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  return api(__func__, [&](Call& call) {
    const Requests one(call, request, 1);
    if (const Transfer* transfer = one.transfer(0)) wait_for(call, *transfer);
    one.finish(0, status);
  });
}

[[gnu::flatten]] int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[]) {
  return api(__func__, [&](Call& call) {
    Requests all(call, requests, count);
    for (std::size_t at = 0; at < all.size(); ++at) {
      if (const Transfer* transfer = all.transfer(at)) wait_for(call, *transfer);
      all.finish_among_others(at, status_at(statuses, at));
    }
    all.report_failures();
  });
}

int MPI_Waitany(int count, MPI_Request requests[], int* index, MPI_Status* status) {
  int flag = 0;
  return api(__func__, [&](Call& call) { finish_any({call, requests, count}, true, result(index), flag, status); });
}

int MPI_Waitsome(int count, MPI_Request requests[], int* done, int indices[], MPI_Status statuses[]) {
  return finish_some(__func__, count, requests, true, done, indices, statuses);
}

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  int index = 0;
  return api(__func__, [&](Call& call) { finish_any({call, request, 1}, false, index, result(flag), status); });
}

int MPI_Testall(int count, MPI_Request requests[], int* flag, MPI_Status statuses[]) {
  return api(__func__, [&](Call& call) {
    Requests all(call, requests, count);
    result(flag) = std::ranges::none_of(all.active(), &Transfer::is_pending) ? 1 : 0;
    if (*flag == 0) return call_interface(mpi_abi::Call::poll);
    for (std::size_t at = 0; at < all.size(); ++at) all.finish_among_others(at, status_at(statuses, at));
    all.report_failures();
  });
}

int MPI_Testany(int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status) {
  return api(__func__, [&](Call& call) {
    finish_any({call, requests, count}, false, result(index), result(flag), status);
  });
}

int MPI_Testsome(int count, MPI_Request requests[], int* done, int indices[], MPI_Status statuses[]) {
  return finish_some(__func__, count, requests, false, done, indices, statuses);
}

int MPI_Cancel(MPI_Request* request) {
  return api(__func__, [&](Call& call) { call.library.requests.at(result(request))->transfer.cancel(); });
}

int MPI_Test_cancelled(const MPI_Status* status, int* flag) {
  return api(__func__, [&](Call& /*call*/) { result(flag) = result(status).gpuvp_cancelled; });
}

int MPI_Request_free(MPI_Request* request) {
  return api(__func__, [&](Call& call) {
    const std::shared_ptr<Request> freed = call.library.requests.at(result(request));
    if (freed->is_active) abandon(call.library, {freed, &freed->transfer});
    call.library.requests.remove(*request);
  });
}
