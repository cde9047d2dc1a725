#include "base/error.h"
#include "platform/plugins/load_plugin.h"

namespace gpuvp::platform {

models::Plugin load_plugin(const std::filesystem::path& file) {
  throw InputError(file.string() + ": this gpuvp was built without the simulator, so it loads no plugins");
}

}  // namespace gpuvp::platform
