#include "platform/debug/emit/activity.h"

#include <algorithm>
#include <cctype>

#include "base/lower_case.h"

namespace gpuvp::platform {
namespace {

/// As the SystemC modules are called: "gpu_0" for "GPU 0".
std::string identifier(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

}  // namespace

TrackId Activity::track(std::string_view group, std::string_view name) {
  Track& added = tracks_.emplace_back(Track{timeline_.track(group, name)});
  // With several nodes, a heading is "node 3 GPU 0".
  const std::size_t node_end = group.starts_with("node ") ? group.find(' ', group.find(' ') + 1) + 1 : 0;
  const std::string node = node_end == 0 ? "" : identifier(group.substr(0, node_end - 1)) + ".";
  const std::string device = node + lower_case(identifier(group.substr(node_end)));
  if (name.starts_with("core ")) {
    added.always = waveforms_.signal(node + identifier(name) + ".busy", 1);
    added.while_polling = waveforms_.signal(node + identifier(name) + ".polling", 1);
  } else if (const std::size_t tenant_end = name.rfind(": stream "); tenant_end != std::string_view::npos) {
    added.during_kernels = {waveforms_.signal(device + ".busy", 1),
                            waveforms_.signal(device + ".tenants." + identifier(name.substr(0, tenant_end)), 1)};
  } else if (name.starts_with("copy engine ")) {
    added.always = waveforms_.signal(device + "." + identifier(name), 1);
  }
  return TrackId(tracks_.size() - 1);
}

void Activity::span(TrackId track, std::string_view name, Time start, Time end,
                    std::initializer_list<SpanDetail> details) {
  const Track& row = tracks_[static_cast<std::size_t>(track)];
  timeline_.span(row.in_timeline, name, start, end, details);
  if (row.always) waveforms_.hold(*row.always, start, end);
  if (row.while_polling && name.ends_with("(polling)")) waveforms_.hold(*row.while_polling, start, end);
  if (std::ranges::find(details, "blocks", &SpanDetail::name) == details.end()) return;
  for (const Waveforms::Signal signal : row.during_kernels) waveforms_.hold(signal, start, end);
}

}  // namespace gpuvp::platform
