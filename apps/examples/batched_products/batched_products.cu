// Many small matrix products: where is each of a thousand Markov chains after 64 steps? That is a power of its matrix.
// One matrix is too little for a task, so an item is a batch of them.
// Usage: batched_products [static|central|two-level [BATCHES]]
#include <gpuvp/dataflow.h>

#include <array>
#include <cmath>

#include "../common.h"

namespace dataflow = gpuvp::dataflow;
using dataflow::Span;

constexpr int states = 16, steps = 64, batch_size = 8;

struct Matrix {
  double at[states][states];
};

/// Cores and GPUs add in the same order and round alike, so the result does not tell where it was computed.
HOST_DEVICE double product_at(const Matrix& left, const Matrix& right, int row, int column) {
  double sum = 0;
  for (int k = 0; k < states; ++k) sum = fma(left.at[row][k], right.at[k][column], sum);
  return sum;
}

void raise_on_cpu(const Matrix& step, Matrix& power) {
  power = step;
  for (int done = 1; done < steps; ++done) {
    const Matrix before = power;
    for (int row = 0; row < states; ++row) {
      for (int column = 0; column < states; ++column) power.at[row][column] = product_at(before, step, row, column);
    }
  }
}

/// A block for each matrix, and a thread for each element.
__global__ void raise_on_gpu(Span<const Matrix> batch, Span<Matrix> powers) {
  __shared__ Matrix step, power;
  const int row = threadIdx.y, column = threadIdx.x;
  double element = step.at[row][column] = batch[blockIdx.x].at[row][column];
  for (int done = 1; done < steps; ++done) {
    power.at[row][column] = element;
    __syncthreads();
    element = product_at(power, step, row, column);
    __syncthreads();
  }
  powers[blockIdx.x].at[row][column] = element;
}

dataflow::Component<Matrix(Matrix)> matrix_powers() {
  dataflow::Component<Matrix(Matrix)> component;
  component.name = "powers";
  component.output_size = [](std::size_t /*item*/, Span<const Matrix> batch) { return batch.size; };
  component.cpu = [](std::size_t /*item*/, Span<const Matrix> batch, Span<Matrix> powers) {
    for (std::size_t i = 0; i < batch.size; ++i) raise_on_cpu(batch[i], powers[i]);
  };
  component.gpu = [](std::size_t /*item*/, Span<const Matrix> batch, Span<Matrix> powers, cudaStream_t stream) {
    raise_on_gpu<<<batch.size, dim3(states, states), 0, stream>>>(batch, powers);
  };
  return component;
}

/// The chances of going from each state to each. A chain seldom moves, so it is far from settled after 64 steps.
Matrix random_chain(int number) {
  Matrix chain{};
  for (int from = 0; from < states; ++from) {
    const std::uint64_t bits = random_bits(number * states + from);
    chain.at[from][from] = 1;
    for (int to = 0; to < states; ++to) {
      const double chance = (bits >> 4 * to & 15) / 4096.0;
      chain.at[from][to] += chance;
      chain.at[from][from] -= chance;
    }
  }
  return chain;
}

using Vector = std::array<double, states>;

Vector operator*(const Matrix& matrix, const Vector& vector) {
  Vector product{};
  for (int row = 0; row < states; ++row) {
    for (int k = 0; k < states; ++k) product[row] += matrix.at[row][k] * vector[k];
  }
  return product;
}

/// The power must do to a vector what the steps do one by one.
bool is_power_of(const Matrix& power, const Matrix& step) {
  Vector stepped{};
  for (int state = 0; state < states; ++state) stepped[state] = std::sqrt(state + 1.0);
  const Vector at_once = power * stepped;
  for (int done = 0; done < steps; ++done) stepped = step * stepped;
  for (int state = 0; state < states; ++state) {
    if (!(std::abs(at_once[state] - stepped[state]) < 1e-12)) return false;
  }
  return true;
}

int main(int argc, char** argv) {
  const int batches = argument(argc, argv, 2, "BATCHES", 128, 1, 65536);
  std::vector<Matrix> chains, powers;

  dataflow::Graph graph(dataflow::mapping_named(argc > 1 ? argv[1] : "two-level"));
  const auto inputs = graph.source([&](std::size_t batch) {
    const auto first = chains.begin() + batch * batch_size;
    return std::vector<Matrix>(first, first + batch_size);
  });
  graph.sink(graph.add(matrix_powers(), inputs), [&](std::size_t /*batch*/, Span<const Matrix> results) {
    powers.insert(powers.end(), results.begin(), results.end());
  });
  if (graph.rank() != 0) {
    graph.serve();
    return 0;
  }

  for (int chain = 0; chain < batches * batch_size; ++chain) chains.push_back(random_chain(chain));
  powers.reserve(chains.size());
  std::fprintf(stderr, "the products took %s", graph.run(batches).text().c_str());

  bool all_are_right = powers.size() == chains.size();
  double chance_of_return = 0;
  for (std::size_t chain = 0; all_are_right && chain < chains.size(); ++chain) {
    all_are_right = is_power_of(powers[chain], chains[chain]);
    chance_of_return += powers[chain].at[0][0];
  }
  std::printf("after %d steps, %zu chains are where they began with a mean chance of %.15f\n", steps, chains.size(),
              chance_of_return / chains.size());
  return verify("every power agrees with its steps", all_are_right) ? 0 : 1;
}
