// The OpenMP library can load profiling tools with dlopen, and glibc warns about that in every static link. There are
// no shared libraries on the simulated cores, so `gpuvp cc` sends those calls here.
// NOLINTNEXTLINE(readability-identifier-naming): the linker's --wrap dictates the name
extern "C" void* __wrap_dlopen(const char* /*file*/, int /*mode*/) { return nullptr; }
