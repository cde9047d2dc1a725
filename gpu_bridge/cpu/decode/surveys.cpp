#include "gpu_bridge/cpu/decode/lifetimes.h"
#include "gpu_bridge/cpu/memory/spread.h"

namespace gpuvp::bridge::cpu {
namespace {

/// Whether the access could take the quick way at all.
bool wants_survey(const Step& step) {
  using ptx::Space;
  if (!step.is_access() || step.is_atomic || step.space == Space::local || step.space == Space::parameter) return false;
  return !step.is_ordered || step.space == Space::shared;
}

}  // namespace

void add_surveys(const Draft& draft) {
  for (Segment& segment : draft.function.segments) {
    std::vector<Step> steps, valid_surveys;
    for (Step& step : segment.steps) {
      if (wants_survey(step)) {
        Step survey = {.execute = surveyor(step.index_kind),
                       .operands = {Slot{}, step.index()},
                       .outputs = 1,
                       .inputs = 1,
                       .variation = Variation::none,
                       .index_shift = step.index_shift,
                       .immediate = step.size,
                       .source = step.source};
        const Step* known = find_same(valid_surveys, survey);
        if (known == nullptr) {
          survey.operands[0] = {Bank::registers, static_cast<u32>(draft.widths.size())};
          draft.widths.push_back(Width::double_word);
          steps.push_back(survey);
          known = &valid_surveys.emplace_back(survey);
        }
        step.input_slots()[2] = known->operands[0];
      }
      steps.push_back(step);
      for_each_write(step, [&](Slot written) {
        std::erase_if(valid_surveys, [&](const Step& survey) { return survey.operands[1] == written; });
      });
    }
    segment.steps = std::move(steps);
  }
}

}  // namespace gpuvp::bridge::cpu
