// Branches, calls and the end of a thread.

#include <fmt/core.h>

#include "gpu_bridge/cpu/block.h"
#include "gpu_bridge/cpu/decode/function_builder.h"
#include "gpu_bridge/cpu/instructions/table.h"

namespace gpuvp::bridge::cpu {
namespace {

const ptx::Label& find_label(const Decoder& decoder, std::string_view name) {
  const ptx::Label* label = decoder.function().names().label(decoder.scope(), name);
  if (label == nullptr) throw Unsupported(fmt::format("label {} is not defined", name));
  return *label;
}

/// After a step that takes all active lanes away, only those that its guard kept out go on.
void end_with_transfer(Decoder& decoder) { decoder.end_segment(decoder.guard().is_present); }

void decode_bra(Decoder& decoder) {
  decoder.take("uni");
  const u32 target = decoder.function().segment_at(find_label(decoder, decoder.operand(0).name));
  Segment& segment = decoder.function().segment();
  segment.branch = decoder.guard();
  (decoder.guard().is_present ? segment.taken : segment.next) = target;
  end_with_transfer(decoder);
}

/// Calls `visit(value, lanes)` for each different value that the active lanes have in `values`.
template <class Word, class Visit>
void for_each_group(const Warp& warp, const Word* values, Visit visit) {
  for (LaneMask rest = warp.active(); rest != 0;) {
    const Word value = values[first_lane(rest)];
    const LaneMask lanes = rest & lanes_where([&](unsigned lane) { return values[lane] == value; });
    visit(value, lanes);
    rest &= ~lanes;
  }
}

void branch_by_index(Warp& warp, const Step& step) {
  const std::vector<u32>& targets = warp.segment().indexed_targets;
  for_each_group(warp, warp.lanes<u32>(step.operands[0]), [&](u32 index, LaneMask lanes) {
    if (index >= targets.size()) {
      warp.fail(step, first_lane(lanes), KernelFault::Kind::other,
                fmt::format("took branch {} of only {}", index, targets.size()));
    }
    warp.jump(lanes, targets[index]);
  });
}

void decode_brx(Decoder& decoder) {
  decoder.take("idx");
  decoder.take("uni");
  std::vector<u32> targets;
  for (const std::string_view name : find_label(decoder, decoder.operand(1).name).targets) {
    targets.push_back(decoder.function().segment_at(find_label(decoder, name)));
  }
  const Value index = decoder.input(0, types::b32);
  decoder.emit({branch_by_index}, {}, {&index, 1});
  decoder.function().segment().indexed_targets = std::move(targets);
  end_with_transfer(decoder);
}

void call_function(Warp& warp, const Step& step) {
  const Kernel& kernel = warp.block().grid().kernel;
  for_each_group(warp, warp.lanes<u64>(step.operands[0]), [&](u64 address, LaneMask lanes) {
    const auto callee = kernel.function_at_address.find(address);
    if (callee == kernel.function_at_address.end()) {
      warp.fail(step, first_lane(lanes), KernelFault::Kind::illegal_address,
                fmt::format("called {:#x}, which is not the address of a device function", address));
    }
    warp.call(step, lanes, kernel.functions[callee->second]);
  });
}

/// The places of the .param variables that operand `index` lists, if it is a list. It then moves `index` on.
std::vector<Parameter> take_parameters(const Decoder& decoder, std::size_t& index) {
  std::vector<Parameter> places;
  if (index >= decoder.operand_count() || decoder.operand(index).kind != ptx::Operand::Kind::list) return places;
  for (const ptx::Operand& operand : decoder.operand(index++).elements) {
    const ptx::Variable* variable = decoder.function().names().variable(decoder.scope(), operand.name).variable;
    const std::optional<Parameter> place =
        variable != nullptr ? decoder.function().frame_place(*variable) : std::nullopt;
    if (!place) throw Unsupported("only .param variables are supported as arguments");
    places.push_back(*place);
  }
  return places;
}

void decode_call(Decoder& decoder) {
  decoder.take("uni");
  std::size_t index = 0;
  Signature call = {.results = take_parameters(decoder, index)};
  const ptx::Operand& callee = decoder.operand(index++);
  call.arguments = take_parameters(decoder, index);

  FunctionBuilder& function = decoder.function();
  if (function.names().variable(decoder.scope(), callee.name).variable == nullptr &&
      function.find_symbol(callee.name) == nullptr) {
    const Execute execute = find_library_function(callee.name, call);
    if (execute == nullptr) throw Unsupported(fmt::format("the function {} is not supported in kernels", callee.name));
    decoder.emit({execute}).immediate = function.add_call(std::move(call));
    return;
  }
  const Value address = decoder.input(callee, types::b64);
  decoder.emit({call_function}, {}, {&address, 1}).immediate = function.add_call(std::move(call));
  decoder.end_segment();
}

void decode_ret(Decoder& decoder) {
  decoder.take("uni");
  decoder.emit({[](Warp& warp, const Step& step) { warp.return_from_call(step); }});
  end_with_transfer(decoder);
}

void decode_exit(Decoder& decoder) {
  decoder.emit({[](Warp& warp, const Step&) { warp.exit(); }});
  end_with_transfer(decoder);
}

void trap(Warp& warp, const Step& step) {
  warp.fail(step, first_lane(warp.active()), KernelFault::Kind::trap, "executed a trap");
}

void decode_trap(Decoder& decoder) {
  decoder.emit({trap});
  end_with_transfer(decoder);
}

void sleep(Warp& warp, const Step& step) {
  constexpr u32 longest_sleep = 1'000'000;
  warp.clock().cycles +=
      std::min(warp.lanes<u32>(step.operands[0])[first_lane(warp.active())], longest_sleep) * cycles_per_nanosecond;
}

void decode_nanosleep(Decoder& decoder) {
  decoder.take_type();
  const Value nanoseconds = decoder.input(0, types::b32);
  decoder.emit({sleep}, {}, {&nanoseconds, 1});
  decoder.note_poll();
}

constexpr InstructionKind rows[] = {
    {"bra", decode_bra},   {"brx", decode_brx},   {"call", decode_call},  {"ret", decode_ret},
    {"exit", decode_exit}, {"trap", decode_trap}, {"brkpt", decode_trap}, {"nanosleep", decode_nanosleep},
};

}  // namespace

InstructionRows control_instructions() { return rows; }

}  // namespace gpuvp::bridge::cpu
