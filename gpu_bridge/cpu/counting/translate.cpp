// The sequences are those of ptxas 13 for sm_90, and the latencies those of the chain_ microbenchmarks.

#include <algorithm>
#include <set>

#include "gpu_bridge/cpu/counting/machine_code.h"

namespace gpuvp::bridge::cpu::counting {
namespace {

using ptx::Space;

constexpr u32 arithmetic_latency = 4;
constexpr u32 fp64_latency = 8;
constexpr u32 special_latency = 18;
constexpr u32 shuffle_latency = 24;
constexpr u32 shared_latency = 24;
constexpr u32 l1_latency = 33;
constexpr u32 branch_latency = 11;
constexpr u32 vote_latency = 14;
constexpr u32 barrier_latency = 12;
constexpr u32 device_fence_latency = 650;

constexpr Translation folded_away = {};
constexpr Translation special = {{.special = 1}, special_latency};

bool is_double(ptx::Type type) { return type.is_floating() && type.size == 8; }
Translation logic(double count) { return {{.logic = count}, arithmetic_latency}; }

/// Much of an integer division goes into the divisor's reciprocal, which can be kept for the next one.
Translation integer_division(const Statement& statement, bool has_reciprocal) {
  if (statement.type.size == 8)
    return {{.plain = 28, .logic = 24, .multiply = 10, .wide_multiply = 17, .special = 3}, 300, true};
  const bool is_signed = statement.type.is_signed();
  const double signs = is_signed ? 4 : 0;
  Translation division = {{.plain = 3, .logic = 3 + signs, .multiply = 1, .wide_multiply = 1}, is_signed ? 72U : 58U};
  if (has_reciprocal || statement.literal(2) != nullptr) return division;
  division.work.add({.plain = 3, .logic = 1, .multiply = 1, .wide_multiply = 1, .special = 3});
  division.latency += 72;
  return division;
}

Translation floating_function(const Statement& statement) {
  if (statement.has("approx") || statement.has("full")) {
    // Subnormal numbers are scaled before and after.
    if (statement.is({"sin", "cos"})) return {{.fp32 = 1, .special = 1}, special_latency + 4};
    if (statement.name == "div") return {{.logic = 1, .fp32 = 3, .special = 1}, special_latency + 20};
    if (statement.has("ftz") || statement.name == "tanh") return special;
    return {{.logic = 1, .fp32 = 2, .special = 1}, special_latency + 20};
  }
  if (is_double(statement.type)) return {{.plain = 5, .logic = 2, .fp64 = 8, .special = 1}, 110, true};
  if (statement.name == "div") return {{.plain = 4, .fp32 = 5, .special = 2}, 60, true};
  return {{.plain = 4, .logic = 1, .fp32 = 4, .special = 1}, 60, true};
}

Translation floating_arithmetic(const Statement& statement) {
  if (statement.is({"neg", "abs"})) return folded_away;
  if (is_double(statement.type)) return {{.fp64 = 1}, fp64_latency};
  if (statement.is({"add", "sub", "mul", "fma", "mad"})) return {{.fp32 = 1}, arithmetic_latency};
  return logic(1);
}

Translation integer_arithmetic(const Statement& statement) {
  const double words = statement.type.size == 8 ? 2 : 1;
  if (statement.is({"mul", "mad", "madc", "mul24", "mad24", "dp4a", "dp2a"})) {
    if (words == 2 && statement.has("hi")) return {{.plain = 4, .wide_multiply = 4}, 8 * arithmetic_latency};
    if (words == 2)
      return {{.plain = 1, .multiply = statement.literal(2) != nullptr ? 1.0 : 2.0, .wide_multiply = 1},
              3 * arithmetic_latency};
    if (statement.has("hi")) return {{.wide_multiply = 1}, 2 * arithmetic_latency};
    if (statement.has("wide") && statement.type.size == 4) return {{.wide_multiply = 1}, arithmetic_latency + 1};
    return {{.multiply = 1}, arithmetic_latency};
  }
  // Either the adder or the multiplier can do these.
  if (statement.name == "shl" && words == 2) return {{.plain = 1, .logic = 1}, arithmetic_latency + 1};
  if (statement.is({"add", "addc", "sub", "subc", "neg", "shl"})) return {{.plain = words}, arithmetic_latency + 1};
  return logic(words);
}

Translation conversion(const Statement& statement) {
  const ptx::Type to = statement.type, from = statement.last_type;
  if (to.is_integer() && from.is_integer()) return to.size > from.size && from.is_signed() ? logic(1) : folded_away;
  if (to.size == 8 || from.size == 8) return special;
  if (to == from && statement.has("sat")) return folded_away;
  const bool rounds_to_whole = to.is_integer() || to == from;
  return rounds_to_whole ? special : logic(1);
}

Translation memory_access(const Statement& statement) {
  // Parameters, and constants at known places, are operands of the instructions that use them.
  if (statement.space == Space::parameter) return {{.plain = statement.name == "ld" ? 1.0 : 0.0}};
  if (statement.space == Space::constant && statement.base == none) return {{.plain = 0.5}};
  const u32 latency = statement.space == Space::shared ? shared_latency : l1_latency;
  return {
      .work = {.plain = 1}, .latency = statement.outputs.empty() ? 0 : latency, .access_size = statement.access_size()};
}

Translation move(const Statement& statement, const Listing& listing) {
  const std::vector<ptx::Operand>& operands = statement.source->operands;
  const bool reads_special_register =
      operands.size() > 1 && operands[1].name.starts_with('%') && statement.inputs.empty();
  if (reads_special_register) return {{.plain = 1}, special_latency};
  // Where paths meet, about every second copy remains.
  const bool is_merge =
      statement.outputs.size() == 1 && listing.registers[statement.outputs.front()].writers.size() > 1;
  return is_merge ? Translation{{.plain = 0.5}} : folded_away;
}

Translation translate_alone(const Statement& statement) {
  if (statement.is({"ld", "ldu", "st", "atom", "red"})) return memory_access(statement);
  if (const u64* size = statement.literal(2); statement.name == "cp" && size != nullptr)
    return {.work = {.plain = 1}, .access_size = static_cast<u32>(*size)};
  // A branch that may part a warp also has to say where its lanes meet again.
  if (statement.leaves_block()) return {{.plain = statement.is_guarded() ? 1.5 : 1}, branch_latency};
  if (statement.is_barrier()) return {{.barriers = 1}, barrier_latency, true};
  if (statement.is({"membar", "fence"}))
    return {{.plain = 3}, statement.has("cta") ? barrier_latency : device_fence_latency, true};
  if (statement.is({"shfl", "match", "redux"})) return {{.shuffles = 1}, shuffle_latency};
  if (statement.is({"vote", "activemask"})) return {{.logic = 1}, vote_latency};
  if (statement.outputs.empty()) return {{.plain = 1}};
  if (statement.type.kind == ptx::Type::Kind::predicate) return {{.logic = statement.name == "not" ? 0 : 0.25}};
  if (statement.name == "cvt") return conversion(statement);
  if (statement.is({"popc", "clz", "bfind", "brev"})) return special;
  if (statement.name == "selp") return logic(statement.type.size == 8 ? 2 : 1);
  if (!statement.type.is_floating()) return integer_arithmetic(statement);
  if (statement.is({"div", "rcp", "sqrt", "rsqrt", "sin", "cos", "ex2", "lg2", "tanh"}))
    return floating_function(statement);
  return floating_arithmetic(statement);
}

/// An instruction has room for only the upper half of a double, so any other takes two moves.
double moves_of_literals(const Statement& statement) {
  const auto is_long = [](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::float64 && static_cast<u32>(operand.value) != 0;
  };
  return 2 * static_cast<double>(std::ranges::count_if(statement.source->operands, is_long));
}

}  // namespace

void Work::add(const Work& other, double times) {
  for (const auto part : {&Work::plain, &Work::logic, &Work::multiply, &Work::wide_multiply, &Work::fp32, &Work::fp64,
                          &Work::special, &Work::shuffles, &Work::barriers}) {
    this->*part += other.*part * times;
  }
}

std::vector<Translation> translate(const Listing& listing) {
  std::vector<Translation> code;
  std::set<u32> reciprocals;  // the divisors since the last branch
  for (const Statement& statement : listing.statements) {
    if (statement.arrivals > 0) reciprocals.clear();
    if (statement.is({"div", "rem"}) && statement.type.is_integer() && !statement.inputs.empty()) {
      code.push_back(integer_division(statement, !reciprocals.insert(statement.inputs.back()).second));
    } else {
      code.push_back(statement.is({"mov", "cvta"}) ? move(statement, listing) : translate_alone(statement));
    }
    code.back().work.plain += moves_of_literals(statement);
    if (code.back().branches || statement.leaves_block()) reciprocals.clear();
  }
  return code;
}

}  // namespace gpuvp::bridge::cpu::counting
