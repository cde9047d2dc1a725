#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <numeric>

#include "platform/guest/mpi/operations.h"
#include "platform/guest/mpi/transfer.h"

using namespace gpuvp;
using namespace gpuvp::guest::mpi;

namespace {

// By error code.
constexpr const char* error_texts[] = {"no error",
                                       "invalid buffer",
                                       "invalid count",
                                       "invalid datatype",
                                       "invalid tag",
                                       "invalid communicator",
                                       "invalid rank",
                                       "invalid request",
                                       "invalid root",
                                       "invalid group",
                                       "invalid reduction",
                                       "invalid topology",
                                       "invalid dimensions",
                                       "invalid argument",
                                       "unknown error",
                                       "message truncated",
                                       "other error",
                                       "internal error",
                                       "see the statuses",
                                       "request pending",
                                       "out of memory",
                                       "unsupported operation",
                                       "the other rank's node has failed"};
static_assert(std::size(error_texts) == MPI_ERR_LASTCODE);

int give_text(const std::string& text, char* into, int* length) {
  text.copy(into, text.size());
  into[text.size()] = '\0';
  *length = static_cast<int>(text.size());
  return MPI_SUCCESS;
}

void start(Library& library) {
  library.world.version = mpi_abi::version;
  call_interface(mpi_abi::Call::join, &library.world);
  library.main_thread = ::gettid();
  const auto rank = static_cast<int>(library.world.rank);
  Group everyone(library.world.size);
  std::iota(everyone.begin(), everyone.end(), 0);
  library.communicators.add(std::make_shared<Communicator>(Communicator{2, everyone, rank}));
  library.communicators.add(std::make_shared<Communicator>(Communicator{4, {rank}}));
  library.groups.add(std::make_shared<Group>());
  add_predefined_types(library);
  add_predefined_operations(library);
  library.phase = Library::Phase::running;
  // As under mpirun, which gives each rank a terminal: the ranks' lines come in the order of time, and stay whole.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
}

}  // namespace

int MPI_Init(int* /*argc*/, char*** /*argv*/) {
  const Call call(__func__);
  if (call.library.phase != Library::Phase::unstarted) return call.handle({MPI_ERR_OTHER, "it was called twice"});
  start(call.library);
  return MPI_SUCCESS;
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  *provided = MPI_THREAD_MULTIPLE;
  Call(__func__).library.world.threads_overlap = required >= MPI_THREAD_SERIALIZED ? 1 : 0;
  return MPI_Init(argc, argv);
}

int MPI_Finalize() {
  return api(__func__, [](Call& call) {
    finish_abandoned(call);
    call_interface(mpi_abi::Call::leave);
    call.library.phase = Library::Phase::finalized;
  });
}

int MPI_Initialized(int* flag) {
  *flag = Call(__func__).library.phase != Library::Phase::unstarted ? 1 : 0;
  return MPI_SUCCESS;
}

int MPI_Finalized(int* flag) {
  *flag = Call(__func__).library.phase == Library::Phase::finalized ? 1 : 0;
  return MPI_SUCCESS;
}

int MPI_Abort(MPI_Comm /*comm*/, int code) {
  end_job("it called MPI_Abort with code " + std::to_string(code), static_cast<std::uint8_t>(code));
}

int MPI_Query_thread(int* provided) {
  return api(__func__, [&](Call& /*call*/) { result(provided) = MPI_THREAD_MULTIPLE; });
}

int MPI_Is_thread_main(int* flag) {
  return api(__func__, [&](Call& call) { result(flag) = ::gettid() == call.library.main_thread ? 1 : 0; });
}

int MPI_Get_processor_name(char* name, int* length) {
  return api(__func__, [&](Call& /*call*/) {
    ::gethostname(&result(name), MPI_MAX_PROCESSOR_NAME);
    result(length) = static_cast<int>(std::strlen(name));
  });
}

int MPI_Get_version(int* version, int* subversion) {
  *version = MPI_VERSION;
  *subversion = MPI_SUBVERSION;
  return MPI_SUCCESS;
}

int MPI_Get_library_version(char* text, int* length) { return give_text("gpuvp MPI", text, length); }

int MPI_Error_class(int code, int* error_class) {
  *error_class = code;
  return MPI_SUCCESS;
}

int MPI_Error_string(int code, char* text, int* length) {
  return give_text(error_texts[code >= 0 && code < MPI_ERR_LASTCODE ? code : MPI_ERR_UNKNOWN], text, length);
}

int MPI_Alloc_mem(MPI_Aint size, MPI_Info /*info*/, void* address) {
  return api(__func__,
             [&](Call& /*call*/) { result(static_cast<void**>(address)) = ::operator new(checked_count(size)); });
}

int MPI_Free_mem(void* address) {
  ::operator delete(address);
  return MPI_SUCCESS;
}

// An info holds hints, which a library is free to ignore.
int MPI_Info_create(MPI_Info* info) {
  *info = 1;
  return MPI_SUCCESS;
}

int MPI_Info_set(MPI_Info /*info*/, const char* /*key*/, const char* /*value*/) { return MPI_SUCCESS; }

int MPI_Info_free(MPI_Info* info) {
  *info = MPI_INFO_NULL;
  return MPI_SUCCESS;
}

int MPI_Pcontrol(int /*level*/, ...) { return MPI_SUCCESS; }

double MPI_Wtime() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double MPI_Wtick() { return 1e-9; }

int MPIX_Query_cuda_support() { return 1; }
