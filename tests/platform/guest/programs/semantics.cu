// One program for all cases, because each run of nvcc takes seconds.
#include "kernel_cases.h"
#include "memory_cases.h"
#include "stream_cases.h"

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {CASE(copies_of_every_kind),
                   CASE(bad_copies),
                   CASE(allocation),
                   CASE(stream_ordered_allocation),
                   CASE(pitched_memory),
                   CASE(symbols),
                   CASE(reset_starts_afresh),
                   CASE(pointer_attributes),
                   CASE(mapped_memory),
                   CASE(managed_memory),
                   CASE(which_copies_wait),
                   CASE(pageable_source_is_staged),
                   CASE(legacy_default_stream),
                   CASE(events),
                   CASE(work_outlasts_its_stream_and_event),
                   CASE(callbacks_run_in_stream_order),
                   CASE(priorities),
                   CASE(every_way_of_waiting),
                   CASE(more_launches_than_the_ring_holds),
                   CASE(many_threads),
                   CASE(two_devices),
                   CASE(copies_between_devices_keep_their_order),
                   CASE(ways_to_launch),
                   CASE(bad_configurations),
                   CASE(kernel_attributes),
                   CASE(h100_properties),
                   CASE(output_keeps_its_order),
                   CASE(failing_address),
                   CASE(failing_alignment),
                   CASE(failing_assertion),
                   CASE(failing_trap),
                   CASE(failing_overrun),
                   CASE(failing_unsupported_call),
                   CASE(calls_cost_what_they_do_on_an_h100),
                   CASE(ignored_hint)});
}
