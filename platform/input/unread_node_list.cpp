#include "base/error.h"
#include "platform/input/node_list.h"

namespace gpuvp::platform {

/// A GPU host's gpuvp measures one node, and need not have zlib.
NodeList read_node_list(const std::filesystem::path& /*path*/) {
  throw InputError("a node list needs the simulator, and this gpuvp was built without it. Write nodes: 1");
}

}  // namespace gpuvp::platform
