#include <cstring>

#include "lane.h"

namespace gpuvp::dataflow {
namespace {

class CpuLane final : public Lane {
 public:
  void make_room(const Task& task) override {
    if (!output_.owner || output_.bytes.size < task.order.output_bytes)
      output_ = allocate_item(task.order.output_bytes, sizeof(Receipt));
  }

  std::byte* run(const Stage& stage, const Task& task) override {
    const Bytes output{output_.bytes.data, task.order.output_bytes};
    std::memset(output.data, 0, output.size);
    stage.cpu(task.order.item, bytes_of(task.inputs).data(), output);
    return output.data;
  }

 private:
  Item output_;
};

}  // namespace

std::unique_ptr<Lane> make_cpu_lane() { return std::make_unique<CpuLane>(); }

}  // namespace gpuvp::dataflow
