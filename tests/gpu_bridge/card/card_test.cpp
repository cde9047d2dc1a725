// Compares the cpu back end with an H100 on every form in forms.txt: with the card's stored answers, and with the card
// itself if there is one. To renew the answers, run CardComparison.* on an H100 with GPUVP_RENEW_ANSWERS=1.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "base/files.h"
#include "base/random.h"
#include "gpu_bridge/backend_choice.h"
#include "gpu_bridge/cpu/cpu_backend.h"
#include "gpu_bridge/cpu/instructions/table.h"
#include "tests/gpu_bridge/card/forms.h"
#include "tests/gpu_bridge/ptx_image.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using namespace bridge;

constexpr std::string_view answers_file = "reference/h100/instructions.txt";
constexpr std::string_view answers_heading = "gpuvp instruction answers, version 1";

/// Runs the forms on one back end.
class FormRunner {
 public:
  FormRunner(std::unique_ptr<Backend> backend, const std::vector<Form>& forms) : backend_(std::move(backend)) {
    std::string text(module_start);
    for (const Form& form : forms) {
      const auto number = static_cast<std::uint32_t>(kernels_.size());
      text += fmt::format(".visible .entry form{}{}", number, form.kernel);
      kernels_[form.name] = number;
    }
    backend_->map(inputs_at, 2_MiB);
    module_ = backend_->load({.fatbin = make_fatbin(text)}, device_window_end - module_variable_room.count).id;
  }

  const Values& operands(const Form& form) {
    std::string signature;
    for (const OperandKind& input : form.inputs) signature += input.name + ' ';
    Values& values = operands_[signature];
    if (values.empty()) values = make_operands(form.inputs);
    return values;
  }

  Values run(const Form& form) {
    Values results(form.results.size() * case_count);
    if (!form.inputs.empty()) backend_->write(inputs_at, std::as_bytes(std::span(operands(form))));
    backend_->write(results_at, std::as_bytes(std::span(results)));
    const LaunchResult launch = backend_->launch({.module = module_,
                                                  .kernel = kernels_.at(form.name),
                                                  .grid = {case_count / threads_per_block},
                                                  .block = {threads_per_block},
                                                  .arguments = pack_arguments(inputs_at, results_at)});
    if (launch.fault) ADD_FAILURE() << form.name << ": " << launch.fault->detail;
    backend_->read(results_at, std::as_writable_bytes(std::span(results)));
    return results;
  }

 private:
  static constexpr DeviceAddress inputs_at = device_window_start, results_at = inputs_at + (1_MiB).count;

  std::unique_ptr<Backend> backend_;
  ModuleId module_{};
  std::map<std::string, std::uint32_t> kernels_;
  std::map<std::string, Values> operands_;
};

/// Zeros, infinities and NaNs have to be of the same sort, unless the tolerance is absolute.
bool is_close(const OperandKind& kind, std::span<const Tolerance> tolerances, std::uint64_t input, std::uint64_t ours,
              std::uint64_t cards) {
  const double our_value = kind.value_of(ours), cards_value = kind.value_of(cards);
  if (std::isnan(our_value) || std::isnan(cards_value)) return std::isnan(our_value) && std::isnan(cards_value);
  const auto applies = [&](const Tolerance& one) { return !(std::abs(kind.value_of(input)) > one.largest_input); };
  const Tolerance& tolerance = *std::ranges::find_if(tolerances, applies);
  return static_cast<double>(std::max(ours, cards) - std::min(ours, cards)) <= tolerance.last_places ||
         std::abs(our_value - cards_value) <= tolerance.absolute;
}

bool agrees(const Form& form, std::uint64_t input, std::uint64_t ours, std::uint64_t cards) {
  if (ours == cards || form.tolerances.empty()) return ours == cards;
  const OperandKind& kind = form.results[0];
  if (!kind.is_pair) return is_close(kind, form.tolerances, input, ours, cards);
  return is_close(kind, form.tolerances, input & 0xFFFF, ours & 0xFFFF, cards & 0xFFFF) &&
         is_close(kind, form.tolerances, input >> 16, ours >> 16, cards >> 16);
}

/// Fails with the first few operands on which the results differ.
void expect_agreement(const Form& form, const Values& operands, const Values& ours, const Values& cards) {
  std::string examples;
  unsigned differences = 0;
  for (std::size_t index = 0; index < ours.size(); ++index) {
    const std::size_t thread = index % case_count;
    if (agrees(form, operands.empty() ? 0 : operands[thread], ours[index], cards[index]) || ++differences > 4) continue;
    examples += "\n ";
    for (std::size_t at = thread; at < operands.size(); at += case_count)
      examples += fmt::format(" {:x}", operands[at]);
    examples += fmt::format(": result {} is {:x}, and on the card {:x}", index / case_count, ours[index], cards[index]);
  }
  if (differences > 0) ADD_FAILURE() << form.name << " differs " << differences << " times" << examples;
}

/// Of an approximate form, only these threads' results are stored.
bool is_sampled(unsigned thread) { return thread < edge_count || thread % 13 == 0; }

std::uint64_t digest(const Values& results) {
  return stable_hash({reinterpret_cast<const char*>(results.data()), results.size() * sizeof results[0]}) >> 32;
}

std::string answer_line(const Form& form, const Values& results) {
  if (form.tolerances.empty()) return fmt::format("{} {:08x}\n", form.name, digest(results));
  std::string line = form.name;
  for (unsigned thread = 0; thread < case_count; ++thread) {
    if (is_sampled(thread)) line += fmt::format(" {:x}", results[thread]);
  }
  return line + '\n';
}

std::map<std::string, Values> read_answers() {
  std::ifstream file(source_path(answers_file));
  std::string line;
  std::getline(file, line);
  EXPECT_EQ(line, answers_heading);
  std::map<std::string, Values> answers;
  for (std::string name; std::getline(file, line);) {
    std::istringstream words(line);
    words >> name >> std::hex;
    for (std::uint64_t value = 0; words >> value;) answers[name].push_back(value);
  }
  return answers;
}

void expect_stored_answers(const CpuOptions& options) {
  const std::vector<Form> forms = read_forms();
  const std::map<std::string, Values> answers = read_answers();
  ASSERT_EQ(answers.size(), forms.size()) << "renew the answers";
  FormRunner cpu(make_cpu_backend(options), forms);
  for (const Form& form : forms) {
    ASSERT_TRUE(answers.contains(form.name)) << form.name << " has no answer: renew the answers";
    const Values &stored = answers.at(form.name), ours = cpu.run(form);
    if (form.tolerances.empty()) {
      EXPECT_EQ(digest(ours), stored[0]) << form.name << " differs. On an H100 this program shows the operands";
      continue;
    }
    Values cards = ours;
    for (unsigned thread = 0, sample = 0; thread < case_count; ++thread) {
      if (is_sampled(thread)) cards[thread] = stored.at(sample++);
    }
    expect_agreement(form, cpu.operands(form), ours, cards);
  }
}

TEST(StoredAnswers, MatchTheVectorPath) { expect_stored_answers({.host_threads = 1}); }
TEST(StoredAnswers, MatchThePortablePath) { expect_stored_answers({.host_threads = 1, .use_avx2 = false}); }

TEST(Forms, CoverEveryInstructionAndSpecialRegister) {
  // These two end the session, so the contract of the back ends compares them.
  std::set<std::string, std::less<>> words = {"trap", "brkpt"};
  for (Form& form : read_forms()) {
    std::ranges::replace_if(
        form.text, [](char letter) { return letter == ';' || letter == ','; }, ' ');
    std::istringstream text(form.text);
    for (std::string word; text >> word;) words.insert(word.starts_with('%') ? word : word.substr(0, word.find('.')));
  }
  for (const auto& names : {cpu::instruction_names(), cpu::special_register_names()}) {
    for (const std::string_view name : names) EXPECT_TRUE(words.contains(name)) << "forms.txt lacks " << name;
  }
}

TEST(CardComparison, EveryFormAgrees) {
  const BackendChoice choice = resolve_backend({});
  if (choice.card.find("H100") == std::string::npos) GTEST_SKIP() << "needs an H100, not " << choice.description();
  const std::vector<Form> forms = read_forms();
  FormRunner card(open_session(choice, nullptr), forms), cpu(make_cpu_backend(), forms);
  std::string answers = fmt::format("{}\n", answers_heading);
  for (const Form& form : forms) {
    const Values cards = card.run(form);
    answers += answer_line(form, cards);
    expect_agreement(form, cpu.operands(form), cpu.run(form), cards);
  }
  if (std::getenv("GPUVP_RENEW_ANSWERS") != nullptr) replace_file(source_path(answers_file), answers);
}

}  // namespace
}  // namespace gpuvp::tests
