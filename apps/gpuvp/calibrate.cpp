#include <fmt/core.h>

#include "apps/gpuvp/commands.h"
#include "apps/gpuvp/saved_file.h"
#include "apps/gpuvp/stop_request.h"
#include "platform/native/calibration.h"

namespace gpuvp::apps {

int calibrate(CommandLine& line) {
  std::string save;
  line.required_option("--save FILE", save, "Where the GPU description goes");
  line.examples({"gpuvp calibrate --save lab-card.yaml"});
  line.parse();

  const StopRequest stop;
  const SavedFile file("--save", save, "GPU description", "\nmeasured:");
  const platform::ProbedCard card = platform::probe_card(stop.flag());
  file.write(platform::describe_card(card, std::filesystem::path(save).stem().string()));
  fmt::print("{} is described in {}. Name that file as a scenario's gpu.model\n", card.product, save);
  return exit_success;
}

}  // namespace gpuvp::apps
