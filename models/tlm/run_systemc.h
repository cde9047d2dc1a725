#pragma once

#include "models/tlm/systemc_time.h"

#ifdef __SANITIZE_ADDRESS__
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>

#include <utility>
#endif

namespace gpuvp::models {

/// Calls sc_start. Use it on the main thread.
inline void run_systemc_for(Time span) {
#ifdef __SANITIZE_ADDRESS__
  // SystemC 2.3.4 tells the sanitizer of its threads' stacks, but not of the return to this one. The next exception
  // would then cause false reports.
  static const std::pair<void*, std::size_t> stack = [] {
    std::pair<void*, std::size_t> bounds;
    pthread_attr_t attributes;
    ::pthread_getattr_np(::pthread_self(), &attributes);
    ::pthread_attr_getstack(&attributes, &bounds.first, &bounds.second);
    ::pthread_attr_destroy(&attributes);
    return bounds;
  }();
  const struct Return {
    ~Return() {
      void* saved = nullptr;
      __sanitizer_start_switch_fiber(&saved, stack.first, stack.second);
      __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
    }
  } on_return;
#endif
  sc_core::sc_start(to_systemc(span));
}

}  // namespace gpuvp::models
