set(lane_loops
  decode/decoder.cpp decode/fusion.cpp decode/repeated_work.cpp
  instructions/bits.cpp instructions/collective.cpp instructions/comparison.cpp instructions/conversion.cpp
  instructions/floating.cpp instructions/floating_support.cpp instructions/integer.cpp instructions/memory.cpp
  instructions/special_registers.cpp memory/access.cpp memory/movers.cpp memory/spread.cpp)

gpuvp_library(gpuvp_cpu_backend
  SOURCES ${lane_loops} block.cpp block_order.cpp cpu_backend.cpp grid.cpp warp.cpp warp_calls.cpp
    checks/checker.cpp checks/thread_order.cpp checks/wait_probe.cpp checks/written_bytes.cpp
    counting/cache_walk.cpp counting/costs.cpp counting/footprint.cpp counting/fuse.cpp counting/listing.cpp
    counting/request_shape.cpp counting/schedule.cpp counting/tally.cpp counting/translate.cpp counting/watcher.cpp
    decode/check_hints.cpp decode/function_builder.cpp decode/kernel_builder.cpp decode/lifetimes.cpp decode/names.cpp
    decode/register_allocation.cpp decode/segment_order.cpp decode/surveys.cpp
    instructions/asynchronous.cpp instructions/atomic.cpp instructions/control.cpp instructions/library.cpp
    instructions/printf_format.cpp instructions/table.cpp
    memory/device_memory.cpp memory/zeroed_memory.cpp
  USES gpuvp_module Threads::Threads)

# Kernels see neither errno nor floating-point exceptions, and either would keep loops over lanes from vectorising.
target_compile_options(gpuvp_cpu_backend PRIVATE -fno-math-errno -fno-trapping-math)
set_source_files_properties(${lane_loops} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
