#include "platform/validation/reports.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/json_writer.h"
#include "base/utf8.h"

namespace gpuvp::platform {
namespace {

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view names[] = {"agrees", "drifted", "too_noisy"};
  return names[static_cast<std::size_t>(verdict)];
}

std::string_view figure_name(const TenantComparison& tenant) { return tenant.is_trace ? "step" : "span"; }

std::string error_text(const Compared& times) { return fmt::format("{:+.1f}%", 100 * times.error()); }

std::string finding(const TenantComparison& tenant, double tolerance) {
  return fmt::format(
      "its {} is {} simulated and {} measured: {}, where the tolerance is {:g}% and the runs spread by {:.1f}%",
      figure_name(tenant), to_text(tenant.scheduling.simulated), to_text(tenant.scheduling.measured),
      error_text(tenant.scheduling), 100 * tolerance, 100 * spread(tenant.runs));
}

JsonWriter& add_times(JsonWriter& json, const Compared& times) {
  return json.field("measured_seconds", to_seconds(times.measured))
      .field("simulated_seconds", to_seconds(times.simulated))
      .field("error", times.error());
}

void add_tenant(JsonWriter& json, const TenantComparison& tenant) {
  json.key(tenant.name).begin_object().field("verdict", name_of(tenant.verdict)).field("figure", figure_name(tenant));
  json.key("runs_seconds").begin_array();
  for (const Time run : tenant.runs) json.value(to_seconds(run));
  json.end_array().field("spread", spread(tenant.runs));
  add_times(json.key("scheduling").begin_object(), tenant.scheduling).end_object();
  add_times(json.key("kernel_cost").begin_object(), tenant.cost).field("source", source_name(tenant.cost_source));
  add_times(json.end_object().key("overall").begin_object(), tenant.overall).end_object();
  json.key("kernels").begin_array();
  for (const KernelComparison& kernel : tenant.kernels)
    add_times(json.begin_object().field("name", kernel.name).field("launches", kernel.launches), kernel.time)
        .end_object();
  json.end_array().end_object();
}

/// Fit for an attribute's value. What XML cannot hold at all becomes U+FFFD.
std::string xml_text(std::string_view bytes) {
  std::string text = valid_utf8(bytes), xml;
  for (const std::string_view no_character : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (std::size_t at = 0; (at = text.find(no_character, at)) != std::string::npos;) text.replace(at, 3, "\ufffd");
  }
  for (const char letter : text) {
    if (std::string_view("<>&\"'\t\n\r").find(letter) != std::string_view::npos) {
      xml += fmt::format("&#{};", int{letter});
    } else if (static_cast<unsigned char>(letter) < ' ') {
      xml += "\ufffd";
    } else {
      xml += letter;
    }
  }
  return xml;
}

struct TestCase {
  std::string_view name;
  Verdict verdict;
  std::string message;
};

std::string junit(std::string_view suite, const std::vector<TestCase>& cases) {
  const auto count = [&](Verdict verdict) { return std::ranges::count(cases, verdict, &TestCase::verdict); };
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n",
      xml_text(suite), cases.size(), count(Verdict::drifted), count(Verdict::too_noisy));
  for (const auto& [name, verdict, message] : cases) {
    xml += fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n", xml_text(suite), xml_text(name));
    if (verdict != Verdict::agrees)
      xml += fmt::format("      <{} message=\"{}\"/>\n", verdict == Verdict::drifted ? "failure" : "error",
                         xml_text(message));
    xml += fmt::format("      <system-out>{}</system-out>\n    </testcase>\n", xml_text(message));
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace

std::string validation_table(const Validation& validation) {
  std::size_t width = std::string_view("tenant").size();
  for (const TenantComparison& tenant : validation.tenants) width = std::max(width, tenant.name.size());
  constexpr std::string_view row = "{:<{}}  {:<6}  {:>9}  {:>6}  {:>9}  {:>10}  {:>18}  {:>7}\n";
  std::string text = fmt::format("{} with driver {} on {}, against the model \"{}\" under {}\n", validation.card,
                                 validation.driver, validation.date, validation.gpu_model, validation.sharing);
  text += fmt::format("{:{}}{:-^41}\n", "", width + 40, " error ");
  text += fmt::format(row, "tenant", width, "figure", "measured", "spread", "simulated", "scheduling", "kernel cost",
                      "overall");
  for (const TenantComparison& tenant : validation.tenants) {
    text += fmt::format(row, tenant.name, width, figure_name(tenant), to_text(tenant.scheduling.measured),
                        fmt::format("{:.1f}%", 100 * spread(tenant.runs)), to_text(tenant.scheduling.simulated),
                        error_text(tenant.scheduling),
                        fmt::format("{} {}", source_name(tenant.cost_source), error_text(tenant.cost)),
                        error_text(tenant.overall));
  }
  for (const TenantComparison& tenant : validation.tenants) {
    if (tenant.verdict == Verdict::agrees) continue;
    text += fmt::format("Tenant \"{}\" {}: {}\n", tenant.name,
                        tenant.verdict == Verdict::drifted ? "has drifted" : "is too noisy to judge",
                        finding(tenant, validation.tolerance));
  }
  if (validation.verdict() != Verdict::agrees) return text;
  return text + fmt::format("Every tenant's scheduling error is within {:g}%; the mean is {:.1f}%\n",
                            100 * validation.tolerance, 100 * validation.mean_error());
}

std::string validation_json(const Validation& validation) {
  JsonWriter json;
  json.begin_object().field("version", 1).field("verdict", name_of(validation.verdict()));
  json.field("tolerance", validation.tolerance).field("mean_error", validation.mean_error());
  json.field("card", validation.card).field("driver", validation.driver).field("date", validation.date);
  json.field("backend", validation.backend)
      .field("gpu_model", validation.gpu_model)
      .field("sharing", validation.sharing);
  json.key("tenants").begin_object();
  for (const TenantComparison& tenant : validation.tenants) add_tenant(json, tenant);
  json.end_object().key("notices").begin_array();
  for (const std::string& notice : validation.notices) json.value(notice);
  return json.end_array().end_object().take();
}

std::string validation_junit(const Validation& validation, std::string_view scenario) {
  std::vector<TestCase> cases;
  for (const TenantComparison& tenant : validation.tenants)
    cases.push_back({tenant.name, tenant.verdict, finding(tenant, validation.tolerance)});
  return junit(scenario, cases);
}

std::string error_junit(std::string_view message, std::string_view scenario) {
  return junit(scenario, {{"validation", Verdict::too_noisy, std::string(message)}});
}

}  // namespace gpuvp::platform
