#include "gpu_bridge/cpu/decode/decoder.h"

#include <algorithm>
#include <string>

#include "gpu_bridge/cpu/decode/function_builder.h"
#include "gpu_bridge/cpu/instructions/lanewise.h"
#include "gpu_bridge/cpu/instructions/table.h"

namespace gpuvp::bridge::cpu {
namespace {

using Kind = ptx::Operand::Kind;

[[noreturn]] void refuse_operands() { throw Unsupported("its operands are of a form that is not supported"); }

void write_local_address(Warp& warp, const Step& step) {
  const u32 address = warp.frame().local_start + *warp.lanes<u32>(step.operands[1]);
  set_lanes(warp.lanes<u32>(step.operands[0]), warp.writable(step), [&](unsigned) { return address; });
}
constexpr Operation in_frame = {fast_handler<write_local_address>, Width::word, 1, {Width::word}, Variation::by_both};

}  // namespace

Decoder::Decoder(FunctionBuilder& function, const ptx::Instruction& instruction)
    : function_(function), instruction_(instruction) {
  for (std::string_view rest = instruction.opcode; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('.'));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    modifiers_.push_back(part.substr(0, part.find_first_of(" \t\r\n")));
  }
  name_ = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
}

void Decoder::decode(const InstructionKind* kind) {
  if (!instruction_.guard.empty()) {
    const Value predicate = destination({.kind = Kind::name, .name = instruction_.guard});
    if (predicate.width != Width::predicate) refuse_operands();
    guard_ = {true, instruction_.guard_negated, predicate.slot};
  }
  if (kind == nullptr) throw Unsupported("the instruction is not supported");
  if (instruction_.has_unknown_syntax) refuse_operands();
  kind->decode(*this);
  if (!modifiers_.empty()) throw Unsupported("." + std::string(modifiers_.front()) + " is not supported here");
}

bool Decoder::has(std::string_view modifier) const { return std::ranges::count(modifiers_, modifier) > 0; }

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::string_view Decoder::take_any(std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (take(choice)) return choice;
  }
  return {};
}

void Decoder::ignore_starting_with(std::string_view prefix) {
  std::erase_if(modifiers_, [&](std::string_view modifier) { return modifier.starts_with(prefix); });
}

ptx::Type Decoder::peek_type() const {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = ptx::type_named(modifier); type && type->size <= 8) return *type;
  }
  throw Unsupported("its type is not supported");
}

ptx::Type Decoder::take_type() {
  const ptx::Type type = peek_type();
  take(*std::ranges::find(modifiers_, type, ptx::type_named));
  return type;
}

ptx::Space Decoder::take_space() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto space = ptx::space_named(modifier); space && space != ptx::Space::registers) {
      take(modifier);
      return *space;
    }
  }
  return ptx::Space::generic;
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
  if (index >= operand_count()) throw Unsupported("an operand is missing");
  return instruction_.operands[index];
}

std::span<const ptx::Operand> Decoder::elements(std::size_t index) const {
  const ptx::Operand& whole = operand(index);
  if (whole.kind != Kind::list) return {&whole, 1};
  if (whole.elements.empty()) refuse_operands();
  return whole.elements;
}

Decoder::Meaning Decoder::address_of(const ptx::Variable& variable, u64 global_address, Width width) {
  if (const std::optional<Parameter> place = function_.frame_place(variable)) {
    const Value offset = constant(place->offset, Width::word);
    // The kernel's own frame comes first in local memory.
    return {function_.is_kernel() ? offset : apply(in_frame, {offset}), ptx::Space::local};
  }
  if (const std::optional<u64> offset = function_.kernel_parameter_offset(variable)) {
    return {constant(parameter_window + *offset, width), ptx::Space::generic};
  }
  const auto& shared = function_.kernel().shared_layout().offsets;
  if (const auto found = shared.find(&variable); found != shared.end()) {
    return {constant(found->second, width), ptx::Space::shared};
  }
  if (global_address == 0) throw Unsupported(std::string(variable.name) + " is declared where that is not supported");
  return {constant(global_address, width), ptx::Space::global};
}

Decoder::Meaning Decoder::resolve(std::string_view name, Width width) {
  if (const Names::Found found = function_.names().variable(scope(), name); found.variable != nullptr) {
    if (found.variable->space == ptx::Space::registers) return {function_.register_of(found)};
    return address_of(*found.variable, 0, width);
  }
  if (const ptx::Symbol* symbol = function_.find_symbol(name)) {
    if (symbol->variable != nullptr) return address_of(*symbol->variable, symbol->address, width);
    return {constant(symbol->address, width)};
  }
  if (const std::optional<Value> special = read_special_register(*this, name)) return {*special};
  throw Unsupported(std::string(name) + " is not defined");
}

Value Decoder::input(const ptx::Operand& operand, ptx::Type type) {
  const Width width = width_of(type);
  if (operand.kind == Kind::address || operand.kind == Kind::list) refuse_operands();
  if (operand.kind != Kind::name) return constant(ptx::literal_bits(operand, type), width);
  const Value value = resize(resolve(operand.name, width).value, width, type.is_signed());
  if (operand.negated) return apply(logic::invert, {value});
  if (operand.value == 0) return value;
  return apply(width == Width::word ? vectorized<sum<u32>> : vectorized<sum<u64>>,
               {value, constant(operand.value, width)});
}

Address Decoder::address(std::size_t index, ptx::Space space) {
  const ptx::Operand& place = operand(index);
  if (place.kind != Kind::address) refuse_operands();
  if (place.name.empty()) return {constant(0, Width::double_word), place.value, space};

  const Meaning base = resolve(place.name, space == ptx::Space::shared ? Width::word : Width::double_word);
  if (base.value.width == Width::predicate) refuse_operands();
  // A kernel's own parameters have generic addresses. Those of calls are in local memory.
  if (space == ptx::Space::parameter && function_.is_kernel() && base.space != ptx::Space::local)
    space = ptx::Space::generic;
  if (space == ptx::Space::generic && base.space) space = *base.space;
  return {base.value, place.value, space};
}

std::optional<u64> Decoder::kernel_parameter(std::size_t index, u32 size) const {
  const ptx::Operand& place = operand(index);
  const ptx::Variable* variable = function_.names().variable(scope(), place.name).variable;
  const std::optional<u64> offset = variable != nullptr ? function_.kernel_parameter_offset(*variable) : std::nullopt;
  if (!offset || place.value > variable->size || size > variable->size - place.value) return std::nullopt;
  return *offset + place.value;
}

bool Decoder::is_unused(const ptx::Operand& operand) const {
  return operand.name == "_" || function_.names().mentions(operand.name) == 1;
}

Value Decoder::destination(const ptx::Operand& operand) {
  const Names::Found found = function_.names().variable(scope(), operand.name);
  if (operand.kind != Kind::name || found.variable == nullptr || found.variable->space != ptx::Space::registers) {
    refuse_operands();
  }
  return function_.register_of(found);
}

void Decoder::set(const ptx::Operand& operand, Value value, ptx::Type type) {
  if (operand.name == "_") return;
  const Value to = destination(operand);
  move(to, resize(value, to.width, type.is_signed()));
}

void Decoder::move(Value to, Value from) {
  if (to.width != from.width) refuse_operands();
  // The step that has just computed the value can as well put it in its place.
  if (std::vector<Step>& steps = function_.segment().steps; from.is_temporary && !steps.empty()) {
    for (Slot& output : steps.back().output_slots()) {
      if (output.bank == from.slot.bank && output.offset == from.slot.offset) {
        output = to.slot;
        return;
      }
    }
  }
  emit(copy_of(to.width).handler, {&to, 1}, {&from, 1}).variation = Variation::none;
}

Value Decoder::constant(u64 bits, Width width) { return function_.kernel().constant(bits, width); }

Value Decoder::temporary(Width width) { return function_.new_temporary(width); }

Value Decoder::apply(const Operation& operation, std::initializer_list<Value> inputs) {
  if (!std::ranges::equal(inputs, std::span(operation.inputs).first(operation.input_count), {}, &Value::width)) {
    throw Unsupported("its type is not supported");
  }
  const Value result = temporary(operation.result);
  emit(operation.handler, {&result, 1}, inputs).variation = operation.variation;
  return result;
}

Value Decoder::apply_in_place(Operation operation, std::initializer_list<Value> inputs) {
  operation.variation = Variation::unpredictable;
  return apply(operation, inputs);
}

Value Decoder::extend(Value value, ptx::Type type) {
  if (type.size >= 4 || value.width != Width::word) return value;
  if (type.is_signed())
    return apply(type.size == 1 ? vectorized<convert<s32, s8>> : vectorized<convert<s32, s16>>, {value});
  return apply(type.size == 1 ? vectorized<convert<u32, u8>> : vectorized<convert<u32, u16>>, {value});
}

Value Decoder::resize(Value value, Width width, bool is_signed) {
  if (value.width == width) return value;
  if (value.width == Width::predicate || width == Width::predicate) refuse_operands();
  if (width == Width::word) return apply(vectorized<convert<u32, u64>>, {value});
  return apply(is_signed ? vectorized<convert<s64, s32>> : vectorized<convert<u64, u32>>, {value});
}

Step& Decoder::emit(Handler handler, std::span<const Value> outputs, std::span<const Value> inputs) {
  Step step{.execute = function_.kernel().choose(handler), .guard = guard_, .source = &instruction_};
  if (outputs.size() + inputs.size() > step.operands.size()) refuse_operands();
  for (const Value& output : outputs) step.operands[step.outputs++] = output.slot;
  for (const Value& value : inputs) step.operands[step.outputs + step.inputs++] = value.slot;
  return function_.segment().steps.emplace_back(step);
}

Step& Decoder::emit_access(Handler handler, const Address& address, u32 size, std::span<const Value> outputs,
                           std::vector<Value> inputs) {
  const Value zeros = constant(0, Width::double_word);  // no origin, and a Spread that is unknown
  inputs.insert(inputs.begin(), {zeros, address.base, zeros});
  Step& step = emit(handler, outputs, inputs);
  step.space = address.space;
  step.size = static_cast<u8>(size);
  step.site = function_.kernel().next_site();
  step.index_kind = address.base.width == Width::word ? IndexKind::wrapping_word : IndexKind::double_word;
  step.immediate = address.offset;
  return step;
}

void Decoder::note_poll() const { ++function_.segment().polls; }

void Decoder::end_segment(bool falls_through) { function_.end_segment(falls_through); }

}  // namespace gpuvp::bridge::cpu
