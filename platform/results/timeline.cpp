#include "platform/results/timeline.h"

#include <fcntl.h>
#include <fmt/compile.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace gpuvp::platform {
namespace {

constexpr int format_version = 1;
constexpr Bytes piece_size = 256_KiB;
constexpr std::size_t longest_name = 200;
constexpr std::size_t most_notices = 200;

/// Viewers keep whole nanoseconds. Left to round for themselves, they would see neighbouring spans overlap.
std::int64_t whole_nanoseconds(Time time) { return time / 1ns; }

/// For a few numbers.
void append(std::string& text, auto format, auto... numbers) {
  std::array<char, 192> buffer;
  text.append(buffer.data(), fmt::format_to(buffer.data(), format, numbers...) - buffer.data());
}

}  // namespace

Timeline::Timeline(const std::filesystem::path& path, Bytes size_limit, CompactTimeline* compact)
    : path_(path),
      file_(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)),
      size_limit_(size_limit),
      compact_(compact) {
  if (!file_) write_error_ = errno;
  json_.begin_object().field("version", format_version).field("displayTimeUnit", "ns").key("traceEvents").begin_array();
}

TrackId Timeline::track(std::string_view group, std::string_view name) {
  if (full_ && compact_ == nullptr) return {};
  const auto [group_entry, new_group] = groups_.emplace(group, groups_.size() + 1);
  const std::size_t group_number = group_entry->second;
  if (new_group) write_name("process_name", group_number, 0, group);
  const auto [entry, new_track] = tracks_.try_emplace({group_number, std::string(name)}, TrackId(tracks_.size()));
  if (new_track) {
    group_of_track_.push_back(group_number);
    if (compact_ != nullptr) compact_->add_track(group, name);
    write_name("thread_name", group_number, tracks_.size(), name);
  }
  return entry->second;
}

void Timeline::write_name(std::string_view kind, std::size_t group, std::size_t track, std::string_view name) {
  if (full_) return;
  json_.begin_object().field("ph", "M").field("name", kind).field("pid", group).field("tid", track);
  json_.key("args").begin_object().field("name", name).end_object().end_object();
}

void Timeline::span(TrackId track, std::string_view name, Time start, Time end,
                    std::initializer_list<SpanDetail> details) {
  name = name.substr(0, longest_name);
  if (compact_ != nullptr) compact_->add_span(track, name, start, end, details);
  if (full_) return;
  const auto index = static_cast<std::size_t>(track);
  // There is a span for each kernel, and field by field it would cost more than simulating that kernel.
  const std::int64_t from = whole_nanoseconds(start);
  const std::int64_t length = whole_nanoseconds(end) - from;
  line_ = R"({"ph":"X","name":)";
  append_json_string(line_, name);
  append(line_, FMT_COMPILE(R"(,"pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03})"), group_of_track_[index], index + 1,
         from / 1000, from % 1000, length / 1000, length % 1000);
  for (const SpanDetail& detail : details) {
    line_ += &detail == details.begin() ? R"(,"args":{)" : ",";
    append_json_string(line_, detail.name);
    line_ += ':';
    if (const auto* number = std::get_if<std::int64_t>(&detail.value)) {
      append(line_, FMT_COMPILE("{}"), *number);
    } else {
      append_json_string(line_, std::get<std::string_view>(detail.value));
    }
  }
  line_ += details.size() > 0 ? "}}" : "}";
  json_.literal(line_);

  if (json_.pending_bytes() >= piece_size.count) flush();
  if (written_ + Bytes{json_.pending_bytes()} >= size_limit_) {
    full_ = true;
    notice(fmt::format(
        "timeline.json reached its limit of {}, and ends at {}. The figures and report.html cover the whole run",
        to_text(size_limit_), to_text(end)));
  }
}

void Timeline::notice(std::string_view text) {
  if (notices_.size() > most_notices || std::ranges::find(notices_, text) != notices_.end()) return;
  notices_.emplace_back(notices_.size() < most_notices ? text : "further notices are left out");
}

void Timeline::flush() {
  const std::string piece = json_.take();
  written_ += Bytes{piece.size()};
  if (write_error_ == 0 && !write_all(file_.get(), piece)) write_error_ = errno;
}

void Timeline::finish() {
  json_.end_array().end_object();
  flush();
  full_ = true;
  if (write_error_ == 0) return;
  notice(fmt::format("timeline.json is empty, because it could not be written: {}", std::strerror(write_error_)));
  // On a full disk, this makes room for the summary.
  if (::ftruncate(file_.get(), 0) == 0 && ::lseek(file_.get(), 0, SEEK_SET) == 0) {
    write_all(file_.get(), fmt::format(R"({{"version":{},"traceEvents":[]}})", format_version));
  }
}

}  // namespace gpuvp::platform
