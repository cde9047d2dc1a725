// Molecular dynamics as dataflow components, which any core or GPU of any rank may run. An item is a group of atoms.
// Rank 0 keeps the atoms, and moves them.
//
//              +--> bonded -------+
//   positions -+                  +--> forces
//              +--> non-bonded ---+
#include <gpuvp/dataflow.h>

#include "experiment.h"

namespace dataflow = gpuvp::dataflow;
using dataflow::Span;

constexpr int group_size = 64;

struct Bonded {
  HOST_DEVICE static Vector force(Span<const Vector> position, int atom) { return bonded_force(position.data, atom); }
};

struct NonBonded {
  HOST_DEVICE static Vector force(Span<const Vector> position, int atom) {
    return non_bonded_force(position.data, position.size, atom);
  }
};

template <class Kind>
__global__ void find_forces(Span<const Vector> position, int first, Span<Vector> force) {
  force[threadIdx.x] = Kind::force(position, first + threadIdx.x);
}

/// From the positions of all atoms to the forces on those of one group.
template <class Kind>
dataflow::Component<Vector(Vector)> forces_of(const char* name) {
  dataflow::Component<Vector(Vector)> component;
  component.name = name;
  component.output_size = [](std::size_t group, Span<const Vector> position) {
    return std::min<std::size_t>(group_size, position.size - group * group_size);
  };
  component.cpu = [](std::size_t group, Span<const Vector> position, Span<Vector> force) {
    for (std::size_t i = 0; i < force.size; ++i) force[i] = Kind::force(position, group * group_size + i);
  };
  component.gpu = [](std::size_t group, Span<const Vector> position, Span<Vector> force, cudaStream_t stream) {
    find_forces<Kind><<<1, force.size, 0, stream>>>(position, group * group_size, force);
  };
  return component;
}

int main(int argc, char** argv) {
  Experiment experiment(argc, argv);
  std::vector<Vector>& position = experiment.position;
  std::vector<Vector>& velocity = experiment.velocity;
  std::vector<Vector>& force = experiment.force;
  const auto add_to_forces = [&](std::size_t group, Span<const Vector> part) {
    Vector* sum = &force[group * group_size];
    for (std::size_t i = 0; i < part.size; ++i) sum[i] = sum[i] + part[i];
  };

  dataflow::Graph graph(dataflow::Mapping::two_level);
  const dataflow::Channel<Vector> positions = graph.source([&](std::size_t /*group*/) { return position; });
  graph.sink(graph.add(forces_of<Bonded>("bonded"), positions), add_to_forces);
  graph.sink(graph.add(forces_of<NonBonded>("non-bonded"), positions), add_to_forces);
  if (graph.rank() != 0) {
    graph.serve();
    return 0;
  }
  const auto renew_forces = [&] {
    std::fill(force.begin(), force.end(), Vector{});
    graph.run(blocks_for(experiment.atoms, group_size));
  };
  renew_forces();

  const Stopwatch stopwatch;
  for (int step = 0; step < experiment.steps; ++step) {
    for (int atom = 0; atom < experiment.atoms; ++atom) {
      kick(velocity[atom], force[atom]);
      drift(position[atom], velocity[atom]);
    }
    renew_forces();
    for (int atom = 0; atom < experiment.atoms; ++atom) kick(velocity[atom], force[atom]);
  }
  stopwatch.print("a step", experiment.steps);
  return experiment.report() ? 0 : 1;
}
