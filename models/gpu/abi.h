#pragma once

#include <cstdint>

/// The GPU as the bus sees it: registers and commands. docs/gpu-registers.md describes them. Guest code includes this
/// file. Addresses are virtual, in the process that owns the context, and times are in picoseconds.
namespace gpuvp::abi {

inline constexpr std::uint64_t gpuvp_identity = 0x70'76'75'70'67;  // "gpuvp"
inline constexpr std::uint64_t current_version = 1;

// Registers are 64 bits wide. The first page is the driver's, and each later one belongs to a context.
inline constexpr std::uint64_t page_size = 4096;
inline constexpr std::uint64_t page_count = 4096;
inline constexpr std::uint64_t register_window_size = page_size * page_count;

enum class GlobalRegister : std::uint8_t {
  identity = 0x00,
  version = 0x08,
  interrupt_status = 0x10,       ///< the line is high while this is not zero
  interrupt_acknowledge = 0x18,  ///< writing a bit clears it in the status
};
inline constexpr std::uint64_t progress_interrupt = 1;

enum class ContextRegister : std::uint8_t {
  ring_address = 0x00,
  ring_size = 0x08,         ///< writing it also sets `doorbell` and `fetched` to zero
  doorbell = 0x10,          ///< the bytes ever put into the ring; byte N is at ring_address + N % ring_size
  fetched = 0x18,           ///< the bytes ever taken out of it
  interrupt_enable = 0x20,  ///< while 1, writing a progress word or a reply raises `progress_interrupt`
  fault = 0x28,             ///< a Fault
};
inline constexpr std::uint64_t largest_ring = 16 << 20;

/// Why a context has failed. It then runs nothing more, and all its progress words read `failed_progress`.
enum class Fault : std::uint8_t {
  none,
  illegal_address,
  misaligned_address,
  trap,
  assertion,
  watchdog,
  unsupported,
  launch_failure,
  bad_command,
  backend_lost,
  backend_refused,
};
inline constexpr std::uint64_t failed_progress = UINT64_MAX;

/// Where device memory may be mapped, and the room that the variables of one module need there.
inline constexpr std::uint64_t device_window_start = 0x40'0000'0000;
inline constexpr std::uint64_t device_window_end = 0x100'0000'0000;
inline constexpr std::uint64_t module_variable_room = 1 << 30;

enum class Opcode : std::uint32_t {
  // Requests take effect at once, and are answered.
  query_properties = 0x01,
  query_memory,
  query_occupancy,
  map,
  unmap,
  load_module,
  find_kernel,
  find_variable,
  // These take effect at once.
  create_stream = 0x20,
  destroy_stream,
  open_gate,
  set_deadline,
  hold_until,
  // Operations queue on a stream. Each adds one to its progress word when it completes.
  launch = 0x40,
  copy,
  fill,
  record,
  wait,
  gate,
};

/// Starts every command. Some are followed by a payload, which `size` includes. The next starts at a multiple of 8.
struct Header {
  Opcode opcode;
  std::uint32_t size;
};

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;
};

inline constexpr Dim3 largest_grid{INT32_MAX, 65535, 65535};
inline constexpr Dim3 largest_block{1024, 1024, 64};
inline constexpr std::uint32_t most_threads_per_block = 1024;

struct Range {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

enum class Status : std::uint64_t { pending, done, out_of_memory, not_found, invalid, context_failed };

/// Where a request is answered: first the request's `Answer`, if it has one and succeeded, and then a Status.
struct Reply {
  std::uint64_t status = 0;
  std::uint64_t answer = 0;
};

struct QueryProperties {
  Header header{Opcode::query_properties, sizeof(QueryProperties)};
  Reply reply;

  /// Of the part of the GPU that the context can use.
  struct Answer {
    char name[64];
    std::uint64_t compute_major, compute_minor;
    std::uint64_t sms, threads_per_sm, blocks_per_sm, registers_per_sm, shared_per_sm, shared_reserved_per_block;
    std::uint64_t clock_khz, memory_clock_khz, memory_bus_bits, memory, l2_cache, copy_engines;
    std::uint64_t single_to_double_ratio;
    std::int64_t launch_call, queue_call, sync_call, malloc_call;  ///< what these cost the host
  };
};

struct QueryMemory {
  Header header{Opcode::query_memory, sizeof(QueryMemory)};
  Reply reply;

  struct Answer {
    std::uint64_t free, total;
  };
};

struct QueryOccupancy {
  Header header{Opcode::query_occupancy, sizeof(QueryOccupancy)};
  Reply reply;
  std::uint32_t threads_per_block = 0;
  std::uint32_t registers_per_thread = 0;
  std::uint64_t shared_per_block = 0;

  struct Answer {
    std::uint64_t blocks_per_sm;
  };
};

struct Map {
  Header header{Opcode::map, sizeof(Map)};
  Reply reply;
  Range range;  ///< starts at a multiple of 256
  /// If not zero, the range mirrors the host's memory at this address, and takes none of the GPU's.
  /// It may then be a module's variable, whose value is copied to the host.
  std::uint64_t host = 0;
};

struct Unmap {
  Header header{Opcode::unmap, sizeof(Unmap)};
  Reply reply;
  std::uint64_t address = 0;
};

/// The payload is a Range for the fatbin, and one for that of each separately compiled object linked into it.
struct LoadModule {
  Header header{Opcode::load_module, sizeof(LoadModule)};
  Reply reply;
  std::uint64_t variables_at = 0;  ///< the start of its `module_variable_room`

  struct Answer {
    std::uint64_t module, variable_bytes;
  };
};

struct Parameter {
  std::uint16_t offset, size;
};

/// The payload is the kernel's mangled name.
struct FindKernel {
  Header header{Opcode::find_kernel, sizeof(FindKernel)};
  Reply reply;
  std::uint64_t module = 0;
  Range parameters;  ///< is filled with as many of the kernel's Parameters as fit

  struct Answer {
    std::uint32_t kernel, parameter_count;
    std::uint32_t registers, max_threads;  ///< each 0 if unknown
    std::uint64_t static_shared, local;
  };
};

/// The payload is the variable's name.
struct FindVariable {
  Header header{Opcode::find_variable, sizeof(FindVariable)};
  Reply reply;
  std::uint64_t module = 0;

  using Answer = Range;
};

/// Stream 0 is the legacy default stream. It too has to be created, but cannot be destroyed.
struct CreateStream {
  Header header{Opcode::create_stream, sizeof(CreateStream)};
  std::uint32_t stream = 0;
  std::int16_t priority = 0;   ///< lower goes first
  std::uint16_t blocking = 1;  ///< whether it synchronises with stream 0
  std::uint64_t progress = 0;  ///< the address of its 64-bit progress word, which the caller has set to zero
  std::uint64_t label = 0;     ///< names it to the executor: unique in the process, and the same whatever the timing
};

/// The stream must be idle.
struct DestroyStream {
  Header header{Opcode::destroy_stream, sizeof(DestroyStream)};
  std::uint32_t stream = 0;
  std::uint32_t reserved = 0;
};

/// Opens the stream's oldest Gate that is still shut.
struct OpenGate {
  Header header{Opcode::open_gate, sizeof(OpenGate)};
  std::uint32_t stream = 0;
  std::uint32_t reserved = 0;
};

/// Tells the sharing policy when the work that follows is due.
struct SetDeadline {
  Header header{Opcode::set_deadline, sizeof(SetDeadline)};
  std::int64_t due = INT64_MAX;
};

/// The commands that follow take effect as if their doorbell had been written at `time`, unless that is past. So one
/// doorbell can carry the work of many calls.
struct HoldUntil {
  Header header{Opcode::hold_until, sizeof(HoldUntil)};
  std::int64_t time = 0;
};

/// What a kernel may use, in bytes. The defaults are CUDA's.
struct Limits {
  std::uint64_t stack = 1024;  ///< for each thread
  std::uint64_t printf_buffer = 8650752;
  std::uint64_t heap = 8 << 20;  ///< for malloc, all kernels together
};

/// The payload is the kernel's arguments.
struct Launch {
  Header header{Opcode::launch, sizeof(Launch)};
  std::uint32_t stream = 0;
  std::uint32_t kernel = 0;
  Dim3 grid, block;
  std::uint64_t dynamic_shared = 0;
  std::uint32_t cooperative = 0;  ///< if 1, its blocks may wait for each other, and so must all fit the GPU at once
  std::uint32_t in_graph = 0;     ///< if 1, it follows the operation before it in its stream with no gap
  Limits limits;
};

enum class Direction : std::uint16_t { to_device, to_host, on_device, to_peer };

/// Copies `height` rows of `width` bytes. A payload stands in for the source of one row that goes to the device.
struct Copy {
  Header header{Opcode::copy, sizeof(Copy)};
  std::uint32_t stream = 0;
  Direction direction = Direction::to_device;
  std::uint16_t pageable = 0;  ///< whether it goes at the pace of the host's staging
  std::uint64_t to = 0, from = 0;
  std::uint64_t width = 0, height = 1;
  std::uint64_t to_pitch = 0, from_pitch = 0;
  std::int64_t duration = 0;  ///< if not zero, what it is known to take alone
};

struct Fill {
  Header header{Opcode::fill, sizeof(Fill)};
  std::uint32_t stream = 0;
  std::uint32_t value = 0;  ///< of each element
  std::uint64_t to = 0;
  std::uint64_t width = 0, height = 1;
  std::uint64_t pitch = 0;
  std::int64_t duration = 0;       ///< as for Copy
  std::uint64_t element_size = 1;  ///< 1, 2 or 4. It divides `width`, which is in bytes
};

struct Record {
  Header header{Opcode::record, sizeof(Record)};
  std::uint32_t stream = 0;
  std::uint32_t reserved = 0;
  std::uint64_t timestamp = 0;  ///< if not zero, where the time of its completion is written
};

/// Holds `stream` until `other` has completed `count` operations, which it must have been given already.
struct Wait {
  Header header{Opcode::wait, sizeof(Wait)};
  std::uint32_t stream = 0;
  std::uint32_t other = 0;
  std::uint64_t count = 0;
};

/// Holds its stream until an OpenGate.
struct Gate {
  Header header{Opcode::gate, sizeof(Gate)};
  std::uint32_t stream = 0;
  std::uint32_t reserved = 0;
};

}  // namespace gpuvp::abi
