// Molecular dynamics on the GPU: a thread for each atom. The atoms stay there from the first step to the last.
#include "experiment.h"

/// Small, so that few atoms still spread over several SMs.
constexpr int block_size = 32;

__global__ void move(Vector* position, Vector* velocity, const Vector* force, int atoms) {
  const int atom = blockIdx.x * block_size + threadIdx.x;
  if (atom >= atoms) return;
  kick(velocity[atom], force[atom]);
  drift(position[atom], velocity[atom]);
}

/// With a `velocity`, it also ends a step.
__global__ void find_forces(const Vector* position, Vector* velocity, Vector* force, int atoms) {
  const int atom = blockIdx.x * block_size + threadIdx.x;
  if (atom >= atoms) return;
  force[atom] = bonded_force(position, atom) + non_bonded_force(position, atoms, atom);
  if (velocity != nullptr) kick(velocity[atom], force[atom]);
}

int main(int argc, char** argv) {
  Experiment experiment(argc, argv);
  const int atoms = experiment.atoms, blocks = blocks_for(atoms, block_size);
  DeviceArray<Vector> position(atoms), velocity(atoms), force(atoms);
  position.upload(experiment.position);
  velocity.upload(experiment.velocity);
  find_forces<<<blocks, block_size>>>(position.data(), nullptr, force.data(), atoms);
  CHECK(cudaDeviceSynchronize());

  const Stopwatch stopwatch;
  for (int step = 0; step < experiment.steps; ++step) {
    move<<<blocks, block_size>>>(position.data(), velocity.data(), force.data(), atoms);
    find_forces<<<blocks, block_size>>>(position.data(), velocity.data(), force.data(), atoms);
  }
  CHECK(cudaDeviceSynchronize());
  stopwatch.print("a step", experiment.steps);

  experiment.position = position.download();
  experiment.velocity = velocity.download();
  experiment.force = force.download();
  return experiment.report() ? 0 : 1;
}
