#include "platform/results/compact_timeline.h"

#include <boost/beast/core/detail/base64.hpp>

#include <algorithm>
#include <utility>

#include "base/json_writer.h"

namespace gpuvp::platform {
namespace {

// These two come first among the kinds. They stand for spans that have lost their own names.
constexpr std::size_t any_kernel = 0, anything = 1;

constexpr std::size_t most_sums_at_once = 8;
constexpr Bytes room_for_kinds = 1_MiB;
constexpr std::size_t most_tracks = 10'000;

void append_number(std::string& bytes, std::uint64_t number) {
  for (; number >= 128; number >>= 7) bytes += static_cast<char>(number | 128);
  bytes += static_cast<char>(number);
}

std::uint64_t take_number(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte & 127U} << shift;
    if (byte < 128) return number;
  }
}

std::string quoted_base64(std::string_view bytes) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(bytes.size()) + 2, '"');
  base64::encode(text.data() + 1, bytes.data(), bytes.size());
  return text;
}

/// A detail that is a number is null here, and has its value in each span.
std::string kind_json(std::string_view name, std::initializer_list<SpanDetail> details) {
  JsonWriter json(JsonWriter::Layout::compact);
  json.begin_object().field("name", name).key("details").begin_object();
  for (const SpanDetail& detail : details) {
    const auto* text = std::get_if<std::string_view>(&detail.value);
    text != nullptr ? json.field(detail.name, *text) : json.key(detail.name).null();
  }
  return json.end_object().end_object().take();
}

}  // namespace

CompactTimeline::CompactTimeline(Bytes budget)
    : budget_(budget),
      room_for_names_(room_for_kinds),
      kinds_{{.json = kind_json("kernels", {}), .is_kernel = true}, {.json = kind_json("various", {})}} {}

void CompactTimeline::add_track(std::string_view group, std::string_view name) {
  if (tracks_.size() < most_tracks) {
    tracks_.push_back({std::string(group), std::string(name)});
  } else {
    ++tracks_left_out_;
  }
}

void CompactTimeline::add_span(TrackId track, std::string_view name, Time start, Time end,
                               std::initializer_list<SpanDetail> details) {
  if (static_cast<std::size_t>(track) >= tracks_.size()) return;
  Track& row = tracks_[static_cast<std::size_t>(track)];
  Span span{.kind = kind_of(name, details), .start = std::max(start / 1ns, row.open_until)};
  span.end = std::max(end / 1ns, span.start);
  span.busy = span.end - span.start;
  numbers_.clear();
  for (const SpanDetail& detail : details) {
    const auto* number = std::get_if<std::int64_t>(&detail.value);
    if (number != nullptr && kinds_[span.kind].numbers > 0) append_number(numbers_, *number);
  }
  add(row, span, numbers_);
  if (used_ > budget_) coarsen();
}

std::size_t CompactTimeline::kind_of(std::string_view name, std::initializer_list<SpanDetail> details) {
  key_ = name;
  for (const SpanDetail& detail : details) {
    const auto* text = std::get_if<std::string_view>(&detail.value);
    (key_ += '\0') += text != nullptr ? *text : detail.name;
  }
  if (const auto known = kinds_by_key_.find(key_); known != kinds_by_key_.end()) return known->second;

  const bool is_kernel = std::ranges::find(details, "blocks", &SpanDetail::name) != details.end();
  if (room_for_names_ == Bytes{}) return is_kernel ? any_kernel : anything;
  const auto is_number = [](const SpanDetail& detail) { return std::holds_alternative<std::int64_t>(detail.value); };
  kinds_.push_back(
      {kind_json(name, details), static_cast<std::size_t>(std::ranges::count_if(details, is_number)), is_kernel});
  room_for_names_.count -= std::min(room_for_names_.count, kinds_.back().json.size());
  return kinds_by_key_[key_] = kinds_.size() - 1;
}

void CompactTimeline::add(Track& track, const Span& span, std::string_view numbers) {
  if (!track.open.empty() && span.end - track.open.front().start > resolution_) close(track);
  track.open_until = span.end;
  if (!track.open.empty()) return join(track, span);
  if (span.end - span.start >= resolution_) return write(track, span, numbers);
  track.open.push_back(span);
  track.open_numbers = numbers;
}

/// A core's tasks and a GPU's holders keep their own sums, since the name says whose the time was. A stream's kernels
/// need not.
void CompactTimeline::join(Track& track, const Span& span) const {
  const bool is_kernel = kinds_[span.kind].is_kernel;
  auto sum = std::ranges::find_if(track.open, [&](const Span& other) {
    return other.kind == span.kind || (is_kernel && kinds_[other.kind].is_kernel);
  });
  if (sum == track.open.end()) {
    if (track.open.size() < most_sums_at_once) return track.open.push_back(span);
    (--sum)->kind = anything;
  } else if (sum->kind != span.kind) {
    sum->kind = any_kernel;
  }
  sum->count += span.count;
  sum->busy += span.busy;
}

/// The sums share the stretch that their spans covered, each by its total length.
void CompactTimeline::close(Track& track) {
  std::int64_t all_busy = 0, busy_before = 0;
  for (const Span& sum : track.open) all_busy += sum.busy;
  const std::int64_t start = track.open.front().start, stretch = track.open_until - start;
  const auto place = [&] {
    return start + static_cast<std::int64_t>(__int128_t{stretch} * busy_before / std::max<std::int64_t>(all_busy, 1));
  };
  for (Span& sum : track.open) {
    sum.start = place();
    busy_before += sum.busy;
    sum.end = place();
    write(track, sum, track.open.size() == 1 ? track.open_numbers : std::string_view());
  }
  track.open.clear();
}

void CompactTimeline::write(Track& track, const Span& span, std::string_view numbers) {
  const std::size_t size_before = track.bytes.size();
  const bool is_sum =
      span.count > 1 || span.busy != span.end - span.start || (numbers.empty() && kinds_[span.kind].numbers > 0);
  append_number(track.bytes, 2 * span.kind + (is_sum ? 1 : 0));
  append_number(track.bytes, span.start - track.written_until);
  append_number(track.bytes, span.end - span.start);
  if (is_sum) {
    append_number(track.bytes, span.count);
    append_number(track.bytes, span.busy);
  } else {
    track.bytes += numbers;
  }
  track.written_until = span.end;
  ++track.written;
  used_.count += track.bytes.size() - size_before;
}

void CompactTimeline::coarsen() {
  while (used_.count > budget_.count / 4 * 3) {
    const Track& fullest = *std::ranges::max_element(tracks_, {}, &Track::written);
    if (resolution_ > fullest.written_until) {
      budget_.count *= 2;  // there are too many tracks for it at any resolution
      return;
    }
    resolution_ = std::max(
        {2 * resolution_, 3 * fullest.written_until / static_cast<std::int64_t>(fullest.written), std::int64_t{1}});
    for (Track& track : tracks_) rewrite(track);
  }
}

void CompactTimeline::rewrite(Track& track) {
  if (!track.open.empty()) close(track);
  const Track old = std::exchange(track, {track.group, track.name});
  used_.count -= old.bytes.size();
  Span span;
  for (std::string_view bytes = old.bytes; !bytes.empty();) {
    const std::uint64_t head = take_number(bytes);
    const bool is_sum = head % 2 == 1;
    span.kind = head / 2;
    span.start = span.end + static_cast<std::int64_t>(take_number(bytes));
    span.end = span.start + static_cast<std::int64_t>(take_number(bytes));
    span.count = is_sum ? take_number(bytes) : 1;
    span.busy = is_sum ? static_cast<std::int64_t>(take_number(bytes)) : span.end - span.start;
    const std::string_view numbers = bytes;
    for (std::size_t left = is_sum ? 0 : kinds_[span.kind].numbers; left > 0; --left) take_number(bytes);
    add(track, span, numbers.substr(0, numbers.size() - bytes.size()));
  }
}

std::string CompactTimeline::finish() {
  JsonWriter json(JsonWriter::Layout::compact);
  json.begin_object().field("resolution_ns", resolution_).field("tracks_left_out", tracks_left_out_);
  json.key("kinds").begin_array();
  for (const Kind& kind : kinds_) json.literal(kind.json);
  json.end_array().key("tracks").begin_array();
  for (Track& track : tracks_) {
    if (!track.open.empty()) close(track);
    if (track.written == 0) continue;
    json.begin_object().field("group", track.group).field("name", track.name).field("count", track.written);
    json.key("spans").literal(quoted_base64(std::exchange(track.bytes, {}))).end_object();
  }
  return json.end_array().end_object().take();
}

}  // namespace gpuvp::platform
