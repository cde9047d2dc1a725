#include "gpu_bridge/server/offer.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "gpu_bridge/cuda/driver.h"

namespace gpuvp::bridge {

Offer offer_cores() { return {.memory = {static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::getpagesize())}}; }

Offer offer_cards() {
  const cuda::Driver first;
  Offer offer{.card_name = first.card()};
  for (int ordinal = 0; ordinal < first.card_count(); ++ordinal) {
    try {
      const cuda::Driver driver(ordinal);
      if (driver.card() != first.card()) {
        throw UnavailableError(
            fmt::format("{} is another model than the first. Start a second server for it, with CUDA_VISIBLE_DEVICES",
                        driver.card()));
      }
      offer.cards.push_back({ordinal, driver.card_id()});
      offer.memory += driver.card_memory();
    } catch (const UnavailableError& error) {
      offer.notices.push_back(fmt::format("GPU {} is not lent: {}", ordinal, error.what()));
    }
  }
  return offer;
}

}  // namespace gpuvp::bridge
