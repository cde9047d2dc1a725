#pragma once

#include <cstddef>
#include <cstdint>

/// The part of NVIDIA's driver API that gpuvp uses. It is declared here so that no Toolkit is needed to build.
namespace gpuvp::bridge::cuda {

enum class Status : int {
  success = 0,
  out_of_memory = 2,
  stub_library = 34,
  no_device = 100,
  no_binary_for_gpu = 209,
  unsupported_ptx_version = 222,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  launch_timeout = 702,
  assertion = 710,
  stack_error = 714,
  illegal_instruction = 715,
  misaligned_address = 716,
  invalid_address_space = 717,
  invalid_program_counter = 718,
  launch_failed = 719,
};

using Device = int;
using Address = std::uint64_t;
using PhysicalMemory = std::uint64_t;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Linker = struct OpaqueLinker*;

/// Everything goes to this one stream, so it all happens in order.
inline constexpr Stream default_stream = nullptr;

enum class DeviceAttribute : int { virtual_memory_management = 102 };
enum class FunctionAttribute : int { local_bytes = 3, max_dynamic_shared_bytes = 8 };
enum class Limit : int { stack_bytes = 0, printf_buffer_bytes = 1, heap_bytes = 2 };
enum class JitOption : int { error_log = 5, error_log_size = 6 };
enum class JitInput : int { ptx = 1 };

struct Uuid {
  unsigned char bytes[16];
};
struct MemoryLocation {
  int type = 1;  ///< a device
  Device device = 0;
};
struct AllocationProperties {
  int type = 1;  ///< pinned
  int handle_types = 0;
  MemoryLocation location;
  void* windows_only = nullptr;
  std::uint64_t flags = 0;
};
struct MemoryAccess {
  MemoryLocation location;
  int flags = 3;  ///< read and write
};

/// Functions of libcuda. driver.cpp gives NVIDIA's name for each.
struct Api {
  Status (*init)(unsigned flags);
  Status (*error_name)(Status, const char**);
  Status (*error_text)(Status, const char**);

  Status (*count_devices)(int*);
  Status (*get_device)(Device*, int ordinal);
  Status (*device_name)(char*, int length, Device);
  Status (*device_uuid)(Uuid*, Device);
  Status (*device_memory)(std::size_t*, Device);
  Status (*device_attribute)(int*, DeviceAttribute, Device);

  Status (*retain_context)(Context*, Device);
  Status (*set_context)(Context);
  Status (*synchronize)();
  Status (*get_limit)(std::size_t*, Limit);
  Status (*set_limit)(Limit, std::size_t);

  Status (*memory_info)(std::size_t* free, std::size_t* total);
  Status (*granularity)(std::size_t*, const AllocationProperties*, int option);
  Status (*reserve_addresses)(Address*, std::size_t size, std::size_t alignment, Address wanted, std::uint64_t flags);
  Status (*create_memory)(PhysicalMemory*, std::size_t size, const AllocationProperties*, std::uint64_t flags);
  Status (*release_memory)(PhysicalMemory);
  Status (*map_memory)(Address, std::size_t size, std::size_t offset, PhysicalMemory, std::uint64_t flags);
  Status (*unmap_memory)(Address, std::size_t size);
  Status (*set_access)(Address, std::size_t size, const MemoryAccess*, std::size_t count);
  Status (*allocate_on_host)(void**, std::size_t size, unsigned flags);
  Status (*pin_on_host)(void*, std::size_t size, unsigned flags);

  Status (*copy_to_device)(Address, const void*, std::size_t);
  Status (*copy_to_host)(void*, Address, std::size_t);
  Status (*copy_on_device)(Address to, Address from, std::size_t);
  Status (*fill)(Address, unsigned char, std::size_t);

  Status (*load_module)(Module*, const void* image, unsigned options, JitOption*, void** values);
  Status (*get_function)(Function*, Module, const char* name);
  Status (*get_variable)(Address*, std::size_t* size, Module, const char* name);
  Status (*get_function_attribute)(int*, FunctionAttribute, Function);
  Status (*set_function_attribute)(Function, FunctionAttribute, int);
  Status (*create_linker)(unsigned options, JitOption*, void** values, Linker*);
  Status (*add_to_link)(Linker, JitInput, const void*, std::size_t, const char* name, unsigned, JitOption*, void**);
  Status (*complete_link)(Linker, void** cubin, std::size_t* size);
  Status (*destroy_linker)(Linker);

  Status (*launch)(Function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                   unsigned block_z, unsigned dynamic_shared, Stream, void** arguments, void** extra);
  Status (*launch_cooperative)(Function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                               unsigned block_y, unsigned block_z, unsigned dynamic_shared, Stream, void** arguments);
  Status (*create_event)(Event*, unsigned flags);
  Status (*record_event)(Event, Stream);
  Status (*query_event)(Event);
  Status (*milliseconds_between)(float*, Event start, Event end);
};

}  // namespace gpuvp::bridge::cuda
