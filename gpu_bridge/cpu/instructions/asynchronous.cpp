// Copies that run beside a thread, and barriers in shared memory. Here a copy is complete as soon as it is started.

#include "gpu_bridge/cpu/instructions/atomic_step.h"
#include "gpu_bridge/cpu/instructions/table.h"
#include "gpu_bridge/cpu/memory/movers.h"

namespace gpuvp::bridge::cpu {
namespace {

using ptx::Space;

// An mbarrier holds the arrivals that are pending, above them those that each phase expects, and on top the phase.
constexpr u64 count_mask = (1 << 20) - 1, expected_shift = 20, phase_bit = u64{1} << 63;

u64 new_barrier(u32 count) { return (count & count_mask) << expected_shift | (count & count_mask); }

template <bool drops_out>
u64 after_arrivals(u64 state, u64 count) {
  state -= drops_out ? count << expected_shift | count : count;
  return (state & count_mask) != 0 ? state : (state ^ phase_bit) | (state >> expected_shift & count_mask);
}

bool has_left_phase(u64 state, u64 earlier_state) { return ((state ^ earlier_state) & phase_bit) != 0; }
u64 state_in_phase(u32 parity) { return u64{parity} << 63; }

/// Returns the barrier's state before.
Value arrive(Decoder& decoder, const Address& barrier, Value count, bool drops_out) {
  const Value state = decoder.temporary(Width::double_word);
  const Execute execute = drops_out ? atomic<u64, after_arrivals<true>> : atomic<u64, after_arrivals<false>>;
  Step& step = decoder.emit_access({execute}, barrier, 8, {&state, 1}, {count});
  step.is_atomic = step.is_ordered = true;
  return state;
}

void decode_wait(Decoder& decoder, Space space) {
  const Value state = decoder.temporary(Width::double_word);
  decoder.emit_access(loader(8, 1), decoder.address(1, space), 8, {&state, 1}, {}).is_ordered = true;
  const Value earlier = decoder.take("parity") ? decoder.apply(per_lane<state_in_phase>, {decoder.input(2, types::b32)})
                                               : decoder.input(2, types::b64);
  decoder.set_result(decoder.apply(per_lane<has_left_phase>, {state, earlier}), types::pred);
  decoder.note_poll();
}

void decode_mbarrier(Decoder& decoder) {
  decoder.take_type();
  const Space space = decoder.take_space();
  decoder.take_any({"relaxed", "acquire", "release"});
  decoder.take("cta");
  if (decoder.take("inval")) return;
  if (!decoder.take_any({"test_wait", "try_wait"}).empty()) return decode_wait(decoder, space);
  if (decoder.take("init")) {
    const Value state = decoder.apply(per_lane<new_barrier>, {decoder.input(1, types::b32)});
    decoder.emit_access(storer(8, 1), decoder.address(0, space), 8, {}, {state});
    return;
  }
  const std::string_view arrival = decoder.take_any({"arrive", "arrive_drop"});
  if (arrival.empty()) throw Unsupported("its operation is not supported");
  decoder.take("noComplete");
  const Value count = decoder.operand_count() > 2 ? decoder.input(2, types::b32) : decoder.constant(1, Width::word);
  const Value wide_count = decoder.resize(count, Width::double_word, false);
  decoder.set_result(arrive(decoder, decoder.address(1, space), wide_count, arrival == "arrive_drop"), types::b64);
}

/// Zeros the bytes of the word at `offset` that lie beyond the source's `size`.
u32 cut_to_size(u32 word, u32 offset, u32 size) {
  return size >= offset + 4 ? word : size <= offset ? 0 : word & ((1U << 8 * (size - offset)) - 1);
}
bool is_within(u32 offset, u32 size) { return offset < size; }

/// For a source that may be shorter than the copy, or absent. Nothing is read of a word that lies beyond it.
void load_short_source(Decoder& decoder, std::span<Value> words) {
  if (decoder.guard().is_present) throw Unsupported("a guard and a source's size together are not supported");
  const Value size = decoder.input(3, types::b32);
  Address source = decoder.address(1, Space::global);
  for (u32 offset = 0; offset < 4 * words.size(); offset += 4, source.offset += 4) {
    Value& word = words[offset / 4];
    const Value place = decoder.constant(offset, Width::word),
                wanted = decoder.apply(vectorized<is_within>, {place, size});
    decoder.emit_access(loader(4, 1), source, 4, {&word, 1}, {}).guard = {true, false, wanted.slot};
    word = decoder.apply(vectorized<cut_to_size>, {word, place, size});
  }
}

void decode_cp(Decoder& decoder) {
  if (!decoder.take("async") || decoder.has("bulk")) throw Unsupported("the instruction is not supported");
  if (!decoder.take_any({"commit_group", "wait_group", "wait_all"}).empty()) return;
  const Space space = decoder.take_space();
  if (decoder.take("mbarrier") && decoder.take("arrive")) {
    decoder.take_type();
    arrive(decoder, decoder.address(0, space), decoder.constant(decoder.take("noinc") ? 1 : 0, Width::double_word),
           false);
    return;
  }
  decoder.take_space();
  decoder.take_any({"ca", "cg"});
  const std::size_t operands = decoder.operand_count() - (decoder.has("L2::cache_hint") ? 1 : 0);
  decoder.ignore_starting_with("L2::");
  const auto size = static_cast<u32>(decoder.operand(2).value);
  if (size != 4 && size != 8 && size != 16) throw Unsupported("its size is not supported");

  std::vector<Value> words;
  while (words.size() < size / 4) words.push_back(decoder.temporary(Width::word));
  if (operands > 3 && decoder.operand(3).value != size) {
    load_short_source(decoder, words);
  } else {
    decoder.emit_access(loader(4, words.size()), decoder.address(1, Space::global), size, words, {});
  }
  decoder.emit_access(storer(4, words.size()), decoder.address(0, space), size, {}, words);
}

/// A kernel starts only when those that it depends on have ended.
void decode_grid_dependency(Decoder& decoder) { decoder.take_any({"launch_dependents", "wait"}); }

constexpr InstructionKind rows[] = {
    {"cp", decode_cp},
    {"mbarrier", decode_mbarrier},
    {"griddepcontrol", decode_grid_dependency},
};

}  // namespace

InstructionRows asynchronous_instructions() { return rows; }

}  // namespace gpuvp::bridge::cpu
