// What the threads of a warp or a block do together. Each lane leaves its operands in the warp's Exchange, waits for
// the others, and then picks up its result.

#include <fmt/core.h>

#include <cstddef>

#include "gpu_bridge/cpu/block.h"
#include "gpu_bridge/cpu/decode/function_builder.h"
#include "gpu_bridge/cpu/instructions/lanewise.h"
#include "gpu_bridge/cpu/instructions/table.h"

namespace gpuvp::bridge::cpu {
namespace {

namespace exchanged {
constexpr Value at(std::size_t offset, Width width) { return {{Bank::exchange, static_cast<u32>(offset)}, width}; }
constexpr Value members = at(offsetof(Exchange, members), Width::word);
constexpr Value value = at(offsetof(Exchange, value), Width::word);
constexpr Value source_lane = at(offsetof(Exchange, source_lane), Width::word);
constexpr Value lane_limits = at(offsetof(Exchange, lane_limits), Width::word);
constexpr Value result = at(offsetof(Exchange, result), Width::word);
constexpr Value wide_value = at(offsetof(Exchange, wide_value), Width::double_word);
constexpr Value predicate = at(offsetof(Exchange, predicate), Width::predicate);
constexpr Value result_predicate = at(offsetof(Exchange, result_predicate), Width::predicate);
}  // namespace exchanged

/// Sets the results of `lanes` to `answer(lane, members)`, which gives a word and a predicate.
template <class Answer>
void answer_each(Exchange& exchange, LaneMask lanes, Answer answer) {
  LaneMask predicates = exchange.result_predicate & ~lanes;
  for (const unsigned lane : LanesOf{lanes}) {
    const auto [word, predicate] = answer(lane, exchange.members[lane] & lanes);
    exchange.result[lane] = word;
    predicates |= static_cast<u32>(predicate) << lane;
  }
  exchange.result_predicate = predicates;
}

enum class Shuffle : u8 { up, down, butterfly, index };

/// A lane that takes no part gives 0.
template <Shuffle mode>
void shuffle(Exchange& exchange, LaneMask lanes) {
  Lanes<u32> offered, sources, in_range;
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const u32 amount = exchange.source_lane[lane] % warp_size, limits = exchange.lane_limits[lane];
    const u32 group_bits = (limits >> 8) % warp_size, group_start = lane & group_bits;
    const auto bound = static_cast<s32>(group_start | (limits % warp_size & ~group_bits));
    const std::array choices = {lane - amount, lane + amount, lane ^ amount, group_start | (amount & ~group_bits)};
    const auto wanted = static_cast<s32>(choices[static_cast<u8>(mode)]);
    in_range[lane] = -static_cast<u32>(mode == Shuffle::up ? wanted >= bound : wanted <= bound);
    sources[lane] = blend<u32>(in_range[lane], wanted, lane);
    offered[lane] = exchange.value[lane] & lane_filter<u32>(lanes, lane);
  }
  set_lanes(exchange.result.data(), lanes, [&](unsigned lane) { return offered[sources[lane]]; });
  const LaneMask found = lanes_where([&](unsigned lane) { return in_range[lane] != 0; });
  exchange.result_predicate = blend(lanes, found, exchange.result_predicate);
}

enum class Vote : u8 { all, any, uniform };

/// The word is the ballot.
template <Vote mode>
void vote(Exchange& exchange, LaneMask lanes) {
  const LaneMask ayes = exchange.predicate & lanes, noes = ~exchange.predicate & lanes;
  const LaneMask with_ayes = lanes_where([&](unsigned lane) { return (exchange.members[lane] & ayes) != 0; });
  const LaneMask with_noes = lanes_where([&](unsigned lane) { return (exchange.members[lane] & noes) != 0; });
  const std::array verdicts = {~with_noes, with_ayes, ~(with_ayes & with_noes)};
  set_lanes(exchange.result.data(), lanes, [&](unsigned lane) { return exchange.members[lane] & ayes; });
  exchange.result_predicate = blend(lanes, verdicts[static_cast<u8>(mode)], exchange.result_predicate);
}

template <bool needs_all>
void match(Exchange& exchange, LaneMask lanes) {
  answer_each(exchange, lanes, [&](unsigned lane, LaneMask members) {
    const LaneMask same =
        members & lanes_where([&](unsigned other) { return exchange.wide_value[other] == exchange.wide_value[lane]; });
    return std::pair(needs_all && same != members ? 0 : same, same == members);
  });
}

template <class T, T (*combine)(T, T)>
void reduce(Exchange& exchange, LaneMask lanes) {
  for (LaneMask rest = lanes; rest != 0;) {
    const unsigned leader = first_lane(rest);
    const LaneMask others = exchange.members[leader] & rest & ~lane_bit(leader);
    auto total = static_cast<T>(exchange.value[leader]);
    for (const unsigned other : LanesOf{others}) total = combine(total, static_cast<T>(exchange.value[other]));
    set_lanes(exchange.result.data(), others | lane_bit(leader), [&](unsigned) { return static_cast<u32>(total); });
    rest &= ~(others | lane_bit(leader));
  }
}

/// The word is the chosen lane.
void elect(Exchange& exchange, LaneMask lanes) {
  answer_each(exchange, lanes, [](unsigned lane, LaneMask members) {
    return std::pair(first_lane(members), lane == first_lane(members));
  });
}

void only_wait(Exchange& /*exchange*/, LaneMask /*lanes*/) {}

template <Collective collective>
void meet_and_apply(Warp& warp, const Step& /*step*/) {
  Exchange& exchange = warp.exchange();
  const LaneMask lanes = warp.active(), absent = warp.live_lanes() & ~lanes;
  const auto needs_absent = [&](unsigned lane) { return (exchange.members[lane] & absent) != 0; };
  if (absent != 0 && (lanes_where(needs_absent) & lanes) != 0) return warp.wait_for_members(collective);
  collective(exchange, lanes);
  warp.note_meeting(lanes);
}

template <Collective collective>
constexpr Handler meet = fast_handler<meet_and_apply<collective>>;

void leave(Decoder& decoder, Value place, std::size_t index) {
  decoder.move(place, decoder.input(index, place.width == Width::predicate ? types::pred : types::b32));
}

/// The mask of members is the last operand.
void emit_meeting(Decoder& decoder, Handler meeting) {
  if (!decoder.take("sync")) throw Unsupported("only its .sync form is supported");
  leave(decoder, exchanged::members, decoder.operand_count() - 1);
  decoder.emit(meeting);
  decoder.end_segment();
}

/// For a destination such as `d` or `d|p`.
void pick_up_results(Decoder& decoder) {
  const auto results = decoder.elements(0);
  decoder.set(results[0], exchanged::result, types::b32);
  if (results.size() > 1) decoder.set(results[1], exchanged::result_predicate, types::pred);
}

/// The step for whichever of the modifiers is there.
Handler take_mode(Decoder& decoder, std::initializer_list<std::pair<std::string_view, Handler>> modes) {
  for (const auto& [name, handler] : modes) {
    if (decoder.take(name)) return handler;
  }
  throw Unsupported("its mode is not supported");
}

void decode_shfl(Decoder& decoder) {
  decoder.take_type();
  leave(decoder, exchanged::value, 1);
  leave(decoder, exchanged::source_lane, 2);
  leave(decoder, exchanged::lane_limits, 3);
  emit_meeting(decoder, take_mode(decoder, {{"up", meet<shuffle<Shuffle::up>>},
                                            {"down", meet<shuffle<Shuffle::down>>},
                                            {"bfly", meet<shuffle<Shuffle::butterfly>>},
                                            {"idx", meet<shuffle<Shuffle::index>>}}));
  pick_up_results(decoder);
}

void decode_vote(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  leave(decoder, exchanged::predicate, 1);
  emit_meeting(decoder, take_mode(decoder, {{"all", meet<vote<Vote::all>>},
                                            {"any", meet<vote<Vote::any>>},
                                            {"uni", meet<vote<Vote::uniform>>},
                                            {"ballot", meet<vote<Vote::any>>}}));
  decoder.set_result(type == types::pred ? exchanged::result_predicate : exchanged::result, type);
}

void decode_match(Decoder& decoder) {
  decoder.move(exchanged::wide_value, decoder.resize(decoder.input(1, decoder.take_type()), Width::double_word, false));
  emit_meeting(decoder, take_mode(decoder, {{"any", meet<match<false>>}, {"all", meet<match<true>>}}));
  pick_up_results(decoder);
}

void decode_redux(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  if (!type.is_integer()) throw Unsupported("its type is not supported");
  leave(decoder, exchanged::value, 1);
  emit_meeting(decoder,
               take_mode(decoder, {{"add", meet<reduce<u32, sum>>},
                                   {"min", type.is_signed() ? meet<reduce<s32, minimum>> : meet<reduce<u32, minimum>>},
                                   {"max", type.is_signed() ? meet<reduce<s32, maximum>> : meet<reduce<u32, maximum>>},
                                   {"and", meet<reduce<u32, bits_and>>},
                                   {"or", meet<reduce<u32, bits_or>>},
                                   {"xor", meet<reduce<u32, bits_xor>>}}));
  pick_up_results(decoder);
}

void decode_elect(Decoder& decoder) {
  emit_meeting(decoder, meet<elect>);
  pick_up_results(decoder);
}

void write_active_mask(Warp& warp, const Step& step) {
  set_lanes(warp.lanes<u32>(step.operands[0]), warp.active(), [lanes = warp.active()](unsigned) { return lanes; });
}

void decode_activemask(Decoder& decoder) {
  decoder.set_result(decoder.apply_in_place({fast_handler<write_active_mask>}, {}), decoder.take_type());
}

template <bool waits, bool counts_predicates>
void arrive_at_barrier(Warp& warp, const Step& step) {
  const unsigned lane = first_lane(warp.active());
  const u32 barrier = warp.lanes<u32>(step.operands[0])[lane], threads = warp.lanes<u32>(step.operands[1])[lane];
  if (barrier >= barrier_count) {
    warp.fail(step, lane, KernelFault::Kind::other,
              fmt::format("used barrier {}, but a block has only {}", barrier, barrier_count));
  }
  warp.wait_at_barrier({barrier, threads, waits, counts_predicates});
}

/// The barrier's number is operand `first`, and a count of threads may follow before operand `end`.
void emit_barrier(Decoder& decoder, Handler arrival, std::size_t first, std::size_t end) {
  const std::array inputs = {decoder.input(first, types::b32),
                             first + 1 < end ? decoder.input(first + 1, types::b32) : decoder.constant(0, Width::word)};
  decoder.emit(arrival, {}, inputs);
  decoder.function().segment().ends_in_barrier = true;
  decoder.end_segment();
}

/// The barrier counts true predicates. "All are true" is "none of their opposites is".
void decode_barrier_reduction(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const std::string_view mode = decoder.take_any({"popc", "and", "or"});
  const Value predicate = decoder.input(decoder.operand_count() - 1, types::pred);
  decoder.move(exchanged::predicate, mode == "and" ? decoder.apply(logic::invert, {predicate}) : predicate);
  emit_barrier(decoder, {arrive_at_barrier<true, true>}, 1, decoder.operand_count() - 1);
  if (mode == "popc") return decoder.set_result(exchanged::result, type);
  const Value none = decoder.apply(vectorized<is_equal<u32>>, {exchanged::result, decoder.constant(0, Width::word)});
  decoder.set_result(mode == "and" ? none : decoder.apply(logic::invert, {none}), type);
}

void decode_barrier(Decoder& decoder) {
  if (decoder.take("warp")) return emit_meeting(decoder, meet<only_wait>);
  decoder.take("cta");
  decoder.take("aligned");
  if (decoder.take("red")) return decode_barrier_reduction(decoder);
  const Handler arrival =
      take_mode(decoder, {{"sync", {arrive_at_barrier<true, false>}}, {"arrive", {arrive_at_barrier<false, false>}}});
  emit_barrier(decoder, arrival, 0, decoder.operand_count());
}

constexpr InstructionKind rows[] = {
    {"shfl", decode_shfl},   {"vote", decode_vote},       {"match", decode_match},
    {"redux", decode_redux}, {"elect", decode_elect},     {"activemask", decode_activemask},
    {"bar", decode_barrier}, {"barrier", decode_barrier},
};

}  // namespace

InstructionRows collective_instructions() { return rows; }

}  // namespace gpuvp::bridge::cpu
