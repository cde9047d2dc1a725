#include "platform/scenario/trace_loader.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "platform/scenario/network_reader.h"

namespace gpuvp::platform {
namespace {

bool joins_its_own_gpus(const Trace& trace) {
  const auto differ = [](const TraceCollective& one, const TraceCollective& next) { return one.gpu != next.gpu; };
  return !trace.rank && std::ranges::adjacent_find(trace.collectives, differ) != trace.collectives.end();
}

}  // namespace

void TraceLoader::load(TenantEntry& entry) {
  const Setting setting = entry.setting.require("trace");
  const std::vector<RankTrace> ranks = setting.with_place([&] { return read_ranks(entry); });
  if (const auto count = entry.setting.find("ranks"); count && ranks.size() > 1 && entry.ranks != ranks.size()) {
    count->fail(fmt::format("trace has {} ranks. Leave this key out, or name the trace of one rank", ranks.size()));
  }

  auto& spec = std::get<TraceSpec>(entry.tenant.work);
  const AssumedLinks links{default_nvlink, default_network().links.link};
  const std::uint32_t count = std::max<std::size_t>(entry.ranks, ranks.size());
  const auto is_the_first = [&](const RankTrace& rank) { return rank.trace == ranks[0].trace; };
  if (count > 1 && std::ranges::all_of(ranks, is_the_first)) {
    spec.job = setting.with_place([&] { return std::make_shared<TraceJob>(repeat_rank(ranks[0], count, links)); });
  } else if (ranks.size() > 1 || joins_its_own_gpus(*ranks[0].trace)) {
    spec.job = setting.with_place([&] { return std::make_shared<TraceJob>(join_ranks(ranks, links)); });
  }
  pass_on_notices(ranks, spec.job != nullptr);
  check_memory(entry, ranks);

  const RankTrace& rank_0 = spec.job ? spec.job->ranks.front() : ranks.front();
  spec.path = rank_0.path;
  spec.trace = rank_0.trace;
  if (!spec.job) return;
  entry.ranks = spec.job->ranks.size();
  for (const std::string& text : spec.job->notices) notice_(fmt::format("tenant \"{}\": {}", entry.tenant.name, text));
}

std::vector<RankTrace> TraceLoader::read_ranks(const TenantEntry& entry) {
  std::vector<RankTrace> ranks;
  for (const std::filesystem::path& path : entry.trace_files) {
    std::vector<RankTrace>& of_file = files_[path];
    if (of_file.empty()) {
      for (Trace& trace : read_traces(path)) of_file.push_back({path, std::make_shared<const Trace>(std::move(trace))});
    }
    ranks.insert(ranks.end(), of_file.begin(), of_file.end());
    if (ranks.size() > most_processes) throw InputError(fmt::format("a tenant has at most {} ranks", most_processes));
  }
  return ranks;
}

/// The ranks of a job have much the same to say, with other numbers and plurals. One of each kind is enough.
void TraceLoader::pass_on_notices(const std::vector<RankTrace>& ranks, bool is_job) {
  std::set<std::string> kinds;
  for (const RankTrace& rank : ranks) {
    for (const std::string& text : rank.trace->notices) {
      if (is_job && text == lone_rank_notice) continue;
      std::string kind = text;
      std::erase_if(kind, [](char letter) { return (letter >= '0' && letter <= '9') || letter == 's'; });
      if (kinds.insert(kind).second) notice_(fmt::format("{}: {}", rank.path.filename().string(), text));
    }
  }
}

void TraceLoader::check_memory(TenantEntry& entry, const std::vector<RankTrace>& ranks) {
  TenantSpec& tenant = entry.tenant;
  std::optional<Bytes>& memory = tenant.sharing.gpu_memory;
  if (!memory) {
    for (const RankTrace& rank : ranks) memory = std::max(memory, rank.trace->gpu_memory);
  }
  if (!memory) {
    notice_(fmt::format("the GPU memory footprint of \"{}\" is unknown, so it is taken to fit. Set {}.gpu_memory",
                        tenant.name, entry.setting.name()));
  } else if (tenant.gpu_memory_limit && *memory > *tenant.gpu_memory_limit) {
    entry.setting.require("gpu_memory_limit")
        .fail(fmt::format("the tenant's gpu_memory of {} does not fit. Raise the limit", to_text(*memory)));
  }
}

const Trace& trace_of(const TraceSpec& spec, std::size_t rank) {
  return spec.job ? *spec.job->ranks[rank].trace : *spec.trace;
}

}  // namespace gpuvp::platform
