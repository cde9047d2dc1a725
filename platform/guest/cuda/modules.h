#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "platform/guest/cuda/allocations.h"
#include "platform/guest/cuda/context.h"

#if CUDART_VERSION < 12010
using cudaKernel_t = struct CUkern_st*;
#endif

namespace gpuvp::guest {

/// The device code of one source file, or of one device link. It is loaded on a GPU at its first use there.
struct Module {
  struct ManagedVariable {
    const char* name;
    void** host_pointer;
  };

  std::uint32_t number = 0;
  std::vector<abi::Range> fatbins;
  std::uint64_t constant_bytes = 0;
  std::vector<ManagedVariable> managed_variables;
  std::map<int, abi::LoadModule::Answer> loaded;  ///< by device
  std::map<int, int> times_loaded;                ///< by device

  /// 75 for compute_75: the oldest that it has PTX for, which is what runs.
  int ptx_architecture() const;
};

/// A kernel on one GPU.
struct LoadedKernel {
  std::uint64_t module = UINT64_MAX;  ///< in which it was looked up
  abi::FindKernel::Answer facts{};
  std::vector<abi::Parameter> parameters;
  std::uint32_t most_threads = 0;  ///< by its registers and its launch bounds
  std::uint64_t most_dynamic_shared = 0;
  int preferred_carveout = -1;
  std::map<std::pair<int, std::size_t>, int> blocks_per_sm;  ///< by threads and dynamic shared memory, once asked
};

struct Kernel {
  Module& module;
  const void* host_function;
  const char* name;
  std::map<int, LoadedKernel> loaded;  ///< by device
};

/// What a block may have without asking for more.
inline constexpr std::uint64_t default_shared_per_block = 48 << 10;

/// What nvcc's start-up code has registered.
class Modules {
 public:
  Modules(Driver& driver, Allocations& allocations) : driver_(driver), allocations_(allocations) {}

  Module& add_module(const void* fatbin_wrapper);
  void add_kernel(Module& module, const void* host_function, const char* name);
  void add_variable(Module& module, const void* host_variable, const char* name);

  /// By its function on the host, or by its own address, which is its cudaKernel_t.
  Kernel& kernel(const void* function);

  std::uint64_t load(Context& context, Module& module);
  LoadedKernel& load(Context& context, Kernel& kernel);
  abi::Range load_variable(Context& context, const void* symbol);
  /// For a context that has been closed: variables start afresh, and kernels lose their attributes.
  void forget(const Context& context);

 private:
  struct Variable {
    Module& module;
    const char* name;
    std::map<int, abi::Range> loaded;  // by device
  };

  std::uint64_t room_for(const Context& context, Module& module);
  abi::Range find_variable(Context& context, std::uint64_t module, const char* name, bool managed);

  Driver& driver_;
  Allocations& allocations_;
  std::deque<Module> modules_;
  std::deque<Kernel> kernels_;
  std::map<const void*, Kernel*> kernel_by_address_;
  std::map<const void*, Variable> variables_;
};

}  // namespace gpuvp::guest
