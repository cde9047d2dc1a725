#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

#include "base/units.h"

namespace gpuvp::models {

/// What the contract has to be told of a target. Addresses are as its initiator sees them.
struct TargetProfile {
  std::uint64_t start = 0;
  Bytes size;                            ///< nothing answers from `start + size` on
  unsigned word = 4;                     ///< the size of a plain access, at least 2
  std::uint64_t scratch = 0;             ///< a word that keeps all that is written to it, and does nothing else
  std::vector<std::uint64_t> registers;  ///< more words to read in search of side effects
  std::function<void()> withdraw_dmi;    ///< makes the target take back its DMI pointers, if it can be made to
};

struct Breach {
  std::string rule;  ///< "response status", "byte enables", "streaming width", "debug transport", "DMI", "non-blocking"
  std::string what;
};

/// An initiator that holds one target to the TLM-2.0 base protocol. A target may refuse a feature with the proper
/// response, but it must not get one wrong. For a socket of another width, put a WidthAdapter between them.
class ContractTester : public sc_core::sc_module {
 public:
  tlm::tlm_initiator_socket<64> socket{"socket"};

  explicit ContractTester(const sc_core::sc_module_name& name);
  ~ContractTester() override;

  /// Call it from sc_main. It simulates for as long as it needs, and returns the first breach of each rule.
  std::vector<Breach> run(const TargetProfile& target);

 private:
  class Initiator;
  std::unique_ptr<Initiator> initiator_;
};

}  // namespace gpuvp::models
