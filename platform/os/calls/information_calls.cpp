#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <string>

#include "platform/os/calls/system_call.h"
#include "platform/os/process/identity.h"
#include "platform/os/process/layout.h"
#include "platform/os/process/process.h"

// The structures used here have one layout on AArch64 and x86-64.
namespace gpuvp::platform {
namespace {

template <std::int64_t Value>
std::int64_t constant(const SystemCall& /*call*/) {
  return Value;
}

std::int64_t system_name(const SystemCall& call) {
  utsname names{"Linux", "", "6.1.0", "gpuvp", "aarch64"};
  ("node" + std::to_string(call.process.os().node())).copy(names.nodename, sizeof names.nodename - 1);
  call.memory.put(call[0], names);
  return 0;
}

std::int64_t system_information(const SystemCall& call) {
  struct sysinfo information {};
  information.uptime = call.process.os().clock().now() / 1s;
  information.totalram = information.freeram = identity::memory.count;
  information.procs = 1;
  information.mem_unit = 1;
  call.memory.put(call[0], information);
  return 0;
}

std::int64_t resource_limit(const SystemCall& call) {
  const int resource = call.integer(1);
  const rlim_t limit = resource == RLIMIT_STACK    ? layout::stack_size.count
                       : resource == RLIMIT_NOFILE ? rlim_t{DescriptorTable::limit}
                                                   : RLIM_INFINITY;
  if (call[2] != 0 && call.memory.get<rlimit>(call[2]).rlim_cur > limit) return -EPERM;
  if (call[3] != 0) call.memory.put(call[3], rlimit{limit, limit});
  return 0;
}

std::int64_t random_bytes(const SystemCall& call) {
  for (const std::span<std::byte> piece : call.memory.pieces(call[0], call[1], models::Access::write)) {
    fill_randomly(piece, call.process.random());
  }
  return static_cast<std::int64_t>(call[1]);
}

constexpr SystemCallEntry entries[] = {
    {160, system_name},                         // uname
    {166, constant<022>},                       // umask
    {172, constant<identity::process>},         // getpid
    {173, constant<identity::parent_process>},  // getppid
    {174, constant<identity::user>},            // getuid
    {175, constant<identity::user>},            // geteuid
    {176, constant<identity::user>},            // getgid
    {177, constant<identity::user>},            // getegid
    {179, system_information},                  // sysinfo
    {261, resource_limit},                      // prlimit64
    {278, random_bytes},                        // getrandom
};

}  // namespace

std::span<const SystemCallEntry> information_calls() { return entries; }

}  // namespace gpuvp::platform
