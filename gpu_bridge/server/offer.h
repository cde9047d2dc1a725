#pragma once

#include <string>
#include <vector>

#include "base/units.h"

namespace gpuvp::bridge {

/// What a server lends: some of this machine's cards, or else its cores.
struct Offer {
  struct Card {
    int ordinal = 0;  ///< the driver's
    std::string id;
  };

  std::vector<Card> cards;
  std::string card_name;  ///< of them all
  Bytes memory;           ///< of all the cards, or of the machine
  std::vector<std::string> notices;

  std::string backend() const { return cards.empty() ? "cpu" : "cuda"; }
};

Offer offer_cores();

/// The first card that the driver shows, and all that are like it: a client's kernel times must not depend on which it
/// gets. Throws an UnavailableError that says why there is none. The driver stays loaded, with its threads.
Offer offer_cards();

}  // namespace gpuvp::bridge
