#include "platform/debug/emit/waveforms.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/split.h"
#include "platform/debug/emit/output_file.h"

namespace gpuvp::platform {
namespace {

/// A signal's short name in the dump.
std::string code_of(Waveforms::Signal signal) {
  constexpr unsigned letters = 26;
  std::string code(1, static_cast<char>('a' + signal % letters));
  return signal < letters ? code : code + code_of(signal / letters);
}

}  // namespace

Waveforms::Signal Waveforms::signal(const std::string& path, unsigned width) {
  const auto [entry, is_new] = by_path_.try_emplace(path, widths_.size());
  if (is_new) widths_.push_back(width);
  return entry->second;
}

void Waveforms::set(Signal signal, Time time, std::uint64_t value) { add({time, value, signal, Change::Kind::set}); }

void Waveforms::hold(Signal signal, Time start, Time end) {
  add({start, 0, signal, Change::Kind::rise});
  add({end, 0, signal, Change::Kind::fall});
}

void Waveforms::add(const Change& change) {
  if (changes_.size() == change_limit_ && cut_ == never)
    cut_ = std::max(change.time, std::ranges::max(changes_, {}, &Change::time).time);
  // A span is told at its end, so some that began before the cut are still to come.
  if (change.time < cut_) changes_.push_back(change);
}

void Waveforms::write(const std::filesystem::path& path, Time end, EventSink& notices) {
  if (cut_ != never) {
    notices.notice(fmt::format("{} reached its limit of {} changes, and ends at {}", path.filename().string(),
                               change_limit_, to_text(cut_)));
  }
  std::erase_if(changes_, [&](const Change& change) { return change.time >= cut_; });
  std::ranges::stable_sort(changes_, {}, &Change::time);
  OutputFile file(path, notices);
  write_declarations(file);
  write_changes(file, std::min(end, cut_));
}

void Waveforms::write_declarations(OutputFile& file) const {
  file.write("$version gpuvp waveforms 1 $end\n$timescale 1ps $end\n");
  std::vector<std::string> open;
  const auto enter = [&](const std::vector<std::string>& scopes) {
    const auto shared = static_cast<std::size_t>(std::ranges::mismatch(open, scopes).in1 - open.begin());
    for (; open.size() > shared; open.pop_back()) file.write("$upscope $end\n");
    while (open.size() < scopes.size())
      file.write(fmt::format("$scope module {} $end\n", open.emplace_back(scopes[open.size()])));
  };
  for (const auto& [path, signal] : by_path_) {
    std::vector<std::string> scopes = split_fields(path, '.');
    const std::string name = scopes.back();
    scopes.pop_back();
    enter(scopes);
    file.write(fmt::format("$var {} {} {} {} $end\n", widths_[signal] == event ? "event" : "wire",
                           std::max(widths_[signal], 1U), code_of(signal), name));
  }
  enter({});
  file.write("$enddefinitions $end\n");
}

void Waveforms::write_changes(OutputFile& file, Time end) const {
  file.write("#0\n$dumpvars\n");
  for (Signal signal = 0; signal < widths_.size(); ++signal) {
    if (widths_[signal] != event) file.write(value_line(signal, 0));
  }
  file.write("$end\n");

  // Only a signal's last value at each time is written, so spans that touch join.
  std::vector<std::uint64_t> levels(widths_.size()), written(widths_.size());
  Time last{};
  for (auto change = changes_.begin(); change != changes_.end();) {
    const Time time = change->time;
    std::set<Signal> touched;
    for (; change != changes_.end() && change->time == time; ++change) {
      levels[change->signal] = change->applied_to(levels[change->signal]);
      touched.insert(change->signal);
    }
    for (const Signal signal : touched) {
      const std::uint64_t value = widths_[signal] > 1 ? levels[signal] : std::uint64_t{levels[signal] != 0};
      if (std::exchange(written[signal], value) == value && widths_[signal] != event) continue;
      if (std::exchange(last, time) != time) file.write(fmt::format("#{}\n", time.count()));
      file.write(value_line(signal, value));
    }
  }
  if (end > last) file.write(fmt::format("#{}\n", end.count()));
}

std::string Waveforms::value_line(Signal signal, std::uint64_t value) const {
  return widths_[signal] > 1 ? fmt::format("b{:b} {}\n", value, code_of(signal))
                             : fmt::format("{}{}\n", value, code_of(signal));
}

}  // namespace gpuvp::platform
