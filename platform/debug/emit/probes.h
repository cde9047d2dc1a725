#pragma once

#include <memory>

namespace gpuvp::platform {

class BusLog;
class Waveforms;

/// When elaboration ends, this finds the buses, ports and signals of all SystemC modules and listens to them. So a
/// user's device needs no wiring to be seen.
class Probes {
 public:
  /// Either may be null.
  Probes(BusLog* bus_log, Waveforms* waveforms);
  ~Probes();

 private:
  class Module;

  const std::unique_ptr<Module> module_;
};

}  // namespace gpuvp::platform
