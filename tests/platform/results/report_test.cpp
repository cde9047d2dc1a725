#include "platform/results/report.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/json_writer.h"
#include "base/random.h"
#include "platform/results/compact_timeline.h"
#include "tests/platform/results/browser.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

// A tenant's name has at most 100 bytes, and no slash.
const std::string odd_tenant = "=1+1 <script>alert(\"é\")<!-- & 名";
const std::string odd_start = "</script><img src=x onerror=alert(1)><!--<script>";
const std::string odd_name = odd_start + std::string(5000, 'W');

/// One step of 2 ms: a kernel of 1 ms with that name, and one with bytes that are not UTF-8.
std::string trace_with(const std::string& name) {
  std::string events;
  for (const auto& [number, kernel] : {std::pair{1, name}, {2, "bad \xff\xfe"}}) {
    events += fmt::format(R"({}{{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1,
        "ts": {}, "dur": 3, "args": {{"correlation": {}}}}},
      {{"ph": "X", "cat": "kernel", "name": "{}", "pid": 0, "tid": 7, "ts": {}, "dur": 1000,
        "args": {{"device": 0, "stream": 7, "correlation": {}, "grid": [132, 1, 1], "block": [128, 1, 1]}}}})",
                          number > 1 ? "," : "", 5 * number, number, kernel, 1001 * number - 980, number);
  }
  return R"({"traceEvents": [)" + events + "]}";
}

class Report : public testing::Test, public Workspace {
 protected:
  /// Two tenants share a GPU, and one of them is late. One has a node to itself, and one has a node that fails.
  void run_odd_scenario(const std::string& out) const {
    write("odd.json", trace_with(odd_name));
    const Outcome outcome = run_scenario(fmt::format(R"(
duration: 200ms
nodes: 3
events: [{{at: 50ms, node: 2, action: fail}}]
tenants:
  '{}': {{trace: odd.json, node: 0, period: 10ms, deadline: 3ms}}
  __proto__: {{trace: odd.json, node: 0}}
  lucky: {{trace: odd.json, node: 1}}
  unlucky: {{trace: odd.json, node: 2}}
)",
                                                     odd_tenant),
                                         {"--out", out});
    ASSERT_EQ(outcome.exit_code, 1) << outcome.err;
  }
};

TEST_F(Report, HasTheSameBytesForTheSameResultsAndNoTagFromAName) {
  run_odd_scenario("first");
  run_odd_scenario("second");
  const std::string page = read("first/report.html");
  EXPECT_TRUE(page == read("second/report.html"));
  EXPECT_EQ(page.find("<!--"), std::string::npos);
  EXPECT_EQ(page.find("<img"), std::string::npos);
  EXPECT_EQ(page.find(path().string()), std::string::npos);
  EXPECT_TRUE(contains(page, "Released under the MIT License"));

  const Json summary(read("first/summary.json"));
  EXPECT_EQ(summary.text("/tenants/" + odd_tenant + "/kernel_table/0/name"), odd_name);
  EXPECT_EQ(summary.text("/tenants/lucky/kernel_table/1/name"), "bad \ufffd\ufffd");
  EXPECT_TRUE(Json(read("first/timeline.json")).has("/traceEvents/100"));
}

TEST_F(Report, GivesWayOnAFullDisk) {
  std::filesystem::create_symlink("/dev/full", path(platform::report_file));
  EXPECT_TRUE(contains(platform::Report("a.yaml").write(path()).value(), "No space left"));
}

/// Chromium is slow to start, so one test sees every kind of page.
class Pages : public Report {
 protected:
  void SetUp() override {
    if (!has_chromium()) GTEST_SKIP() << "this needs chromium. Run: scripts/packages test";
    browser_.emplace();
  }

  /// Opens a report, and checks what holds for all of them. `sections` are their ids.
  void open(const std::string& folder, const std::string& sections) {
    browser_->open(path(folder) / "report.html");
    EXPECT_EQ(browser_->take_complaints(), "");
    EXPECT_EQ(browser_->evaluate("[...document.querySelectorAll('section')].map(s => s.id).join(' ')"), sections);
    EXPECT_EQ(browser_->evaluate("[document.scripts.length, document.images.length]"), "3,0");
    EXPECT_EQ(browser_->evaluate("document.documentElement.scrollWidth <= innerWidth"), "true");
    EXPECT_EQ(browser_->evaluate("document.querySelector('#answer').offsetHeight < 500"), "true");
    EXPECT_EQ(
        browser_->evaluate(R"(/NaN|undefined|Infinity|\[object/.exec(document.querySelector('main').textContent))"),
        "null");
    EXPECT_EQ(browser_->evaluate(R"([...document.querySelectorAll('canvas')].every(canvas =>
        canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(byte => byte > 0)))"),
              "true");
  }

  std::string answer() { return browser_->text_of("#answer"); }
  std::string range() { return browser_->text_of("#timeline output"); }

  void see_a_run() {
    run_odd_scenario("run");
    const Json summary(read("run/summary.json"));
    open("run", "answer timeline tenants latency utilisation nodes kernels platform notices");
    EXPECT_TRUE(contains(answer(), "unlucky failed: " + summary.text("/tenants/unlucky/cause")));
    EXPECT_TRUE(contains(answer(), "Node 2 failed."));
    EXPECT_TRUE(contains(answer(), fmt::format("{} missed {} deadlines of 3 ms", odd_tenant,
                                               summary.number("/tenants/" + odd_tenant + "/missed_deadlines"))));
    EXPECT_TRUE(contains(answer(), fmt::format("__proto__ took {:.2f}× as long as alone",
                                               summary.number("/tenants/__proto__/slowdown"))));
    EXPECT_TRUE(contains(answer(), "for a GPU, behind " + odd_tenant + "."));
    EXPECT_TRUE(contains(answer(), "lucky was not slowed."));
    EXPECT_TRUE(contains(browser_->text_of("#kernels"), odd_start));
    EXPECT_TRUE(contains(browser_->text_of("#platform"), "3 nodes: 0–2"));
    EXPECT_EQ(browser_->evaluate("Chart.getChart(document.querySelector('#latency canvas'))"
                                 ".data.datasets[0].data.reduce((all, bin) => all + bin.y, 0)"),
              fmt::format("{}", summary.number("/tenants/" + odd_tenant + "/latency/count")));
    EXPECT_EQ(browser_->evaluate("Chart.getChart(document.querySelector('#utilisation canvas'))"
                                 ".data.datasets[0].data.every(({y}) => y > 0.5 && y <= 1)"),
              "true");
  }

  void use_the_keys() {
    EXPECT_EQ(range(), "0 to 200 ms");
    browser_->evaluate(R"((filter => { filter.value = ', lucky'; filter.dispatchEvent(new Event('input')); })
                          (document.querySelector('#timeline input')))");
    browser_->evaluate("document.querySelector('#timeline canvas').focus()");
    const std::string picture = "document.querySelector('#timeline canvas').toDataURL()";
    browser_->press("0");
    const std::string whole_run = browser_->evaluate(picture);
    browser_->press("+");
    EXPECT_EQ(range(), "50 ms to 150 ms");
    EXPECT_TRUE(browser_->evaluate(picture) != whole_run);
    browser_->press("ArrowRight");
    EXPECT_EQ(range(), "70 ms to 170 ms");
    browser_->press("0");
    browser_->press("ArrowDown");
    EXPECT_TRUE(contains(browser_->text_of(".tooltip"), odd_start));
    EXPECT_TRUE(contains(browser_->text_of(".tooltip"), "for 1 msblocks: 132alone it takes 1 ms"));
    browser_->press("n");
    EXPECT_TRUE(contains(browser_->text_of(".tooltip"), "bad \ufffd\ufffd"));
    browser_->press("0");
  }

  void use_the_mouse() {
    const auto edge = [&](const std::string& name) {
      return std::stod(
          browser_->evaluate("document.querySelector('#timeline canvas').getBoundingClientRect()." + name));
    };
    const double x = edge("right") - 200, y = edge("bottom") - 12;
    browser_->mouse("mouseWheel", x, y, R"("deltaX": 0, "deltaY": -800)");
    const std::string zoomed = range();
    EXPECT_NEAR(std::stod(zoomed.substr(zoomed.find("to ") + 3)) - std::stod(zoomed), 200.0 / 16, 0.2) << zoomed;
    browser_->mouse("mouseMoved", x, y);
    EXPECT_EQ(browser_->evaluate("document.querySelector('.tooltip').hidden"), "false");
    browser_->mouse("mousePressed", x, y, R"("button": "left", "buttons": 1)");
    browser_->mouse("mouseMoved", x - 300, y, R"("button": "left", "buttons": 1)");
    browser_->mouse("mouseReleased", x - 300, y, R"("button": "left", "buttons": 0)");
    EXPECT_GT(std::stod(range()), std::stod(zoomed) + 3);
    EXPECT_EQ(browser_->take_complaints(), "");
  }

  void see_a_coarse_timeline() {
    platform::CompactTimeline compact(1_KiB);
    compact.add_track("CPU", "core 0");
    for (int span = 0; span < 2000; ++span) compact.add_span({}, "lucky", span * 100us, span * 100us + 25us, {});
    // Of two parts with one name, the page takes the later.
    std::string page = read("run/report.html");
    page.insert(page.find("}</script>"), ",\"spans.json\":" + compact.finish());
    write("coarse/report.html", page);
    open("coarse", "answer timeline tenants latency utilisation nodes kernels platform notices");
    EXPECT_TRUE(contains(browser_->text_of("#timeline"), "the timeline is coarser"));
    browser_->evaluate("document.querySelector('#timeline canvas').focus()");
    browser_->press("ArrowDown");
    EXPECT_TRUE(contains(browser_->text_of(".tooltip"), "the sum of"));
  }

  void see_a_validation() {
    write("check.yaml", fmt::format("tenants: {{'{}': {{trace: odd.json, native: work}}}}", odd_tenant));
    write("card.yaml", fmt::format(R"(format: gpuvp measurement
version: 1
card: "{}"
driver: "580"
date: 2026-12-25
window: 50ms
tenants:
  '{}':
    settings: {{native: work, sharing: time-slice, trace: odd.json}}
    sources: {{odd.json: {:x}}}
    runs: [4ms, 4ms, 4ms]
    marks: {{waits_for: device, alone: 2.1ms}}
complete: true
)",
                                   odd_name, odd_tenant, stable_hash(read("odd.json"))));
    const Outcome outcome = gpuvp({"validate", "check.yaml", "--against", "card.yaml", "--backend", "cpu", "--junit",
                                   "junit.xml", "--out", "validation"});
    ASSERT_EQ(outcome.exit_code, 1) << outcome.err;
    const Json results(read("validation/validation.json"));
    EXPECT_EQ(results.text("/card"), odd_name);

    open("validation", "answer predicted-against-measured timeline platform notices");
    EXPECT_TRUE(contains(answer(), "The model has drifted"));
    EXPECT_TRUE(contains(answer(), odd_tenant + " took a step in 4 ms, and the model predicts 2"));
    const std::string junit = json_string(read("junit.xml"));
    EXPECT_EQ(
        browser_->evaluate(fmt::format(
            "new DOMParser().parseFromString({}, 'text/xml').querySelector('testcase').getAttribute('name')", junit)),
        odd_tenant);
  }

  void see_a_sweep() {
    write("sweep.yaml", fmt::format(R"(
duration: 20ms
tenants: {{'{}': {{trace: odd.json}}, other: {{trace: odd.json}}}}
cases:
  '=1+1<script>': {{gpu.count: 1}}
  apart: {{gpu.count: 2}}
)",
                                    odd_tenant));
    const Outcome outcome = gpuvp({"sweep", "sweep.yaml", "--vary", "case==1+1<script>,apart", "--out", "sweep"});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    open("sweep", "answer curves comparison");
    EXPECT_TRUE(contains(answer(), "The highest slowdown is at best 1.00×, with case=apart"));
    EXPECT_TRUE(contains(answer(), "with case==1+1<script>."));
    EXPECT_TRUE(contains(answer(), "The slowdown of " + odd_tenant));
    EXPECT_TRUE(contains(read("sweep/sweep.csv"), "\n'=1+1<script>,"));
    browser_->evaluate(R"((list => { list.selectedIndex = 1; list.dispatchEvent(new Event('change')); })
                          (document.querySelector('#curves select')))");
    EXPECT_EQ(browser_->evaluate("document.querySelectorAll('#curves canvas').length"), "1");

    const std::string link = browser_->evaluate("decodeURIComponent(document.querySelector('#comparison a').pathname)");
    EXPECT_TRUE(std::filesystem::exists(link)) << link;
  }

  /// Three jobs of an hour come at once for one GPU.
  void see_a_job_log() {
    write("jobs.csv", fmt::format("id,user,submit,run_time,cpus,gpus\n1,=1+1,0s,1h,1,1\n2,=1+1,0s,1h,1,1\n"
                                  "3,{},0s,1h,1,1\n4,=1+1,0s,1h,1,99\n",
                                  odd_start));
    const Outcome outcome = run_scenario("jobs: {log: jobs.csv}", {"--out", "jobs"});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    open("jobs", "answer over-time waits fairness-by-user cluster notices");
    EXPECT_TRUE(contains(answer(), "Jobs waited 1 h on average"));
    EXPECT_TRUE(contains(answer(), "100% of the GPUs were allocated"));
    EXPECT_TRUE(contains(answer(), "The jobs of " + odd_start + " waited longest, 2 h"));
    EXPECT_TRUE(contains(answer(), "1 job can never run"));
    EXPECT_TRUE(contains(read("jobs/jobs.csv"), "\n1,'=1+1,"));
  }

  std::optional<Browser> browser_;
};

TEST_F(Pages, ShowTheAnswerAndKeepNamesAsText) {
  see_a_run();
  use_the_keys();
  use_the_mouse();
  see_a_coarse_timeline();
  see_a_validation();
  see_a_sweep();
  see_a_job_log();
}

}  // namespace
}  // namespace gpuvp::tests
