// diamond MAPPING ITEMS RUNS CAPACITY: source -> doubled, squared -> their sum -> sink. It checks every delivery.
// diamond MISTAKE: makes that mistake.
#include <gpuvp/dataflow.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

namespace {

using namespace gpuvp::dataflow;
using Value = unsigned;
using In = Span<const Value>;
using Out = Span<Value>;

/// Some are empty, and some too long to be sent eagerly.
std::vector<Value> input_of(std::size_t item) {
  std::vector<Value> values(item % 16 == 3 ? 5000 : item % 7);
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = item * 31 + index;
  return values;
}

/// About 60 us. A sleep would not be slowed with its node.
void work() {
  for (int round = 0; round < 75'000; ++round) asm volatile("");
}

Component<Value(Value)> each_value(const char* name, Value (*change)(Value), std::size_t capacity = default_capacity) {
  Component<Value(Value)> component;
  component.name = name;
  component.capacity = capacity;
  component.output_size = [](std::size_t /*item*/, In input) { return input.size; };
  component.cpu = [change](std::size_t /*item*/, In input, Out output) {
    work();
    for (std::size_t index = 0; index < input.size; ++index) output[index] += change(input[index]);
  };
  return component;
}

Value doubled(Value value) { return 2 * value; }
Value squared(Value value) { return value * value; }

int run_diamond(Mapping mapping, std::size_t items, int runs, std::size_t capacity) {
  std::size_t delivered = 0, counted = 0, wrong = 0, most_ahead = 0;
  Component<Value(Value, Value)> sum;
  sum.name = "sum";
  sum.capacity = capacity;
  sum.output_size = [](std::size_t /*item*/, In left, In /*right*/) { return left.size; };
  sum.cpu = [](std::size_t /*item*/, In left, In right, Out output) {
    work();
    std::transform(left.begin(), left.end(), right.begin(), output.begin(), std::plus());
  };
  Component<std::size_t()> count;
  count.name = "count";
  count.ranks = {0};
  count.output_size = [](std::size_t /*item*/) { return 1; };
  count.cpu = [](std::size_t item, Span<std::size_t> output) { output[0] = item; };

  Graph graph(mapping);
  const auto make = [&](std::size_t item) {
    most_ahead = std::max(most_ahead, item + 1 - delivered);
    return input_of(item);
  };
  const Channel<Value> inputs = graph.source(make, capacity);
  const Channel<Value> left = graph.add(each_value("doubled", doubled, capacity), inputs);
  const Channel<Value> right = graph.add(each_value("squared", squared, capacity), inputs);
  graph.sink(graph.add(sum, left, right), [&](std::size_t item, In output) {
    std::vector<Value> expected = input_of(item);
    for (Value& value : expected) value = doubled(value) + squared(value);
    wrong += item != counted || item != delivered++ ||
             !std::equal(output.begin(), output.end(), expected.begin(), expected.end());
  });
  graph.sink(graph.add(count), [&](std::size_t item, Span<const std::size_t> output) {
    wrong += output[0] != item || ++counted != delivered;
  });
  if (graph.rank() != 0) {
    graph.serve();
    return 0;
  }

  Report report;
  for (int run = 0; run < runs; ++run) {
    delivered = counted = 0;
    report = graph.run(items);
    wrong += delivered != items || counted != items;
  }
  std::printf(R"({"wrong": %zu, "most_ahead": %zu, "seconds": %.9f, "ranks": [)", wrong, most_ahead, report.seconds);
  for (const Report::Rank& rank : report.ranks) {
    std::printf(R"(%s{"tasks": %zu, "lost": %zu, "failed": %d})", &rank == report.ranks.data() ? "" : ", ",
                rank.cpu_tasks, rank.lost_tasks, rank.has_failed ? 1 : 0);
  }
  std::puts("]}");
  return 0;
}

int make_mistake(const std::string& which) {
  Graph graph(mapping_named(which == "mapping" ? "dynamic" : "central"));
  Component<Value(Value)> component = each_value("doubled", doubled);
  if (which == "throw") {
    component.cpu = [](std::size_t item, In /*input*/, Out /*output*/) {
      if (item == 2) throw std::runtime_error("no such value");
    };
  }
  if (which == "no-gpu") component.gpu = [](std::size_t /*item*/, In /*input*/, Out /*output*/, Stream /*stream*/) {};
  if (which == "no-gpu" || which == "empty") component.cpu = nullptr;
  if (which == "capacity") component.capacity = 0;
  if (which == "rank") component.ranks = {2};
  if (which == "huge") component.output_size = [](std::size_t /*item*/, In /*input*/) { return SIZE_MAX / 2; };
  if (which == "unlike" && graph.rank() == 1) component.name = "another";
  graph.add(component, graph.source(input_of));
  if (graph.rank() == 0) {
    graph.run(8);
  } else if (which != "no-serve") {
    graph.serve();
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2) return make_mistake(argv[1]);
  return run_diamond(mapping_named(argv[1]), std::stoul(argv[2]), std::stoi(argv[3]), std::stoul(argv[4]));
}
