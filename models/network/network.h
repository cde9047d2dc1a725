#pragma once

#include <memory>
#include <vector>

#include "base/event_sink.h"
#include "models/network/description.h"
#include "models/network/transport.h"

namespace gpuvp::models {

/// The interfaces and switches that join some nodes, and the ways between the memories of each. It makes SystemC
/// modules, so it is made during elaboration, and lasts as long as they do.
class Network : public Transport {
 public:
  Network(const char* name, const NetworkDescription& description, const std::vector<NodeLinks>& nodes,
          EventSink& events);
  ~Network() override;

  void send(const Message& message, std::function<void()> on_arrival) override;

  bool is_idle() const;
  /// Empty messages are the protocols' own, and do not count.
  const NodeTraffic& traffic(std::uint32_t node) const;

 private:
  class Module;
  std::unique_ptr<Module> module_;
};

}  // namespace gpuvp::models
