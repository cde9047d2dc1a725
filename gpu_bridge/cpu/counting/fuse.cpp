#include <algorithm>
#include <map>
#include <tuple>

#include "gpu_bridge/cpu/counting/machine_code.h"

namespace gpuvp::bridge::cpu::counting {
namespace {

bool is_wide_sum(const Statement& statement) {
  return statement.name == "add" && statement.type.is_integer() && statement.type.size == 8;
}

/// `base + index * size` is one multiply-add, or two shift-adds, however many addresses share the product.
void fuse_addresses(const Listing& listing, std::vector<Translation>& code) {
  for (u32 index = 0; index < code.size(); ++index) {
    const Statement& scaling = listing.statements[index];
    const bool is_product = scaling.name == "mul" && scaling.has("wide");
    const bool is_shift = scaling.name == "shl" && scaling.literal(2) != nullptr;
    if ((!is_product && !is_shift && scaling.name != "cvt") || scaling.outputs.size() != 1) continue;
    if (!scaling.last_type.is_integer()) continue;
    const std::vector<u32>& readers = listing.registers[scaling.outputs.front()].readers;
    if (!std::ranges::all_of(readers, [&](u32 reader) { return is_wide_sum(listing.statements[reader]); })) continue;
    for (const u32 reader : readers) code[reader].work = is_product ? code[index].work : Work{.plain = 1, .logic = 1};
    code[index] = {};
  }
}

/// Whether one instruction of three inputs can do `inner` and then `outer`.
bool can_fuse(const Statement& inner, const Statement& outer) {
  if (inner.type.size != outer.type.size || inner.type.is_floating() != outer.type.is_floating()) return false;
  if (outer.type.is_floating())
    return inner.name == "mul" && outer.is({"add", "sub"}) && !inner.has("rn") && !outer.has("rn");
  if (outer.is({"and", "or", "xor", "not"})) return inner.is({"and", "or", "xor", "not"});
  if (outer.name == "setp") return inner.name == "and" && outer.literal(2) != nullptr && *outer.literal(2) == 0;
  if (!outer.is({"add", "sub"})) return false;
  return inner.is({"add", "sub", "neg"}) || (inner.name == "mul" && inner.has("lo")) ||
         (inner.is({"shl", "shr", "shf"}) && inner.literal(inner.source->operands.size() - 1) != nullptr);
}

void fuse_pairs(const Listing& listing, std::vector<Translation>& code) {
  std::vector<bool> is_full(code.size());
  for (u32 index = 0; index < code.size(); ++index) {
    const Statement& outer = listing.statements[index];
    if (outer.type.kind == ptx::Type::Kind::predicate) continue;
    for (const u32 input : outer.inputs) {
      const Register& between = listing.registers[input];
      if (is_full[index] || between.writers.size() != 1 || between.readers.size() != 1) continue;
      const u32 writer = between.writers.front();
      const Statement& inner = listing.statements[writer];
      if (writer >= index || inner.block != outer.block || is_full[writer] || !can_fuse(inner, outer)) continue;
      // Only one pipeline can do the pair: the multiplier if it has a product, and the logic unit otherwise.
      if (inner.name == "mul") {
        code[index].work = code[writer].work;
      } else {
        code[index].work = {.logic = code[index].work.instructions()};
      }
      code[writer] = {};
      is_full[index] = inner.name != "not";
    }
  }
}

/// Accesses to shared or local memory with nothing between them that fixes their order.
class Neighbours {
 public:
  Neighbours(const Listing& listing, std::vector<Translation>& code) : listing_(listing), code_(code) {}

  void add(u32 index) {
    const Statement& access = listing_.statements[index];
    if (access.name != kind_) widen();
    kind_ = access.name;
    places_.try_emplace({access.address->name, code_[index].access_size, access.address->value}, index);
  }

  /// Makes one access of each two that fill an aligned one of twice the size, up to 16 bytes.
  void widen() {
    for (const u32 size : {4U, 8U}) {
      for (const auto& [place, index] : places_) {
        const auto& [base, own_size, offset] = place;
        const auto next = places_.find({base, own_size, offset + size});
        const u32 base_register = listing_.statements[index].base;
        const bool is_aligned = base_register == none || listing_.registers[base_register].alignment >= 2 * size;
        if (!is_aligned || offset % (u64{2} * size) != 0 || next == places_.end()) continue;
        if (code_[index].access_size != size || code_[next->second].access_size != size) continue;
        code_[index].access_size = 2 * size;
        code_[next->second].access_size = 0;
        code_[next->second].work = {};
      }
    }
    places_.clear();
  }

 private:
  const Listing& listing_;
  std::vector<Translation>& code_;
  std::string_view kind_;
  std::map<std::tuple<std::string_view, u32, u64>, u32> places_;  ///< statements by base, size and offset
};

void widen_accesses(const Listing& listing, std::vector<Translation>& code, ptx::Space space) {
  Neighbours neighbours(listing, code);
  for (u32 index = 0; index < code.size(); ++index) {
    const Statement& statement = listing.statements[index];
    if (statement.arrivals > 0 || statement.leaves_block() || code[index].branches) neighbours.widen();
    if (statement.space != space || statement.address == nullptr) continue;
    if (statement.is({"ld", "st"}) && !statement.has("volatile") && !statement.is_guarded()) {
      neighbours.add(index);
    } else {
      neighbours.widen();
    }
  }
  neighbours.widen();
}

}  // namespace

void fuse(const Listing& listing, std::vector<Translation>& code) {
  fuse_pairs(listing, code);
  fuse_addresses(listing, code);
  widen_accesses(listing, code, ptx::Space::shared);
  widen_accesses(listing, code, ptx::Space::local);
}

}  // namespace gpuvp::bridge::cpu::counting
