// Molecular dynamics on the cores: OpenMP's threads divide the atoms.
#include "experiment.h"

int main(int argc, char** argv) {
  Experiment experiment(argc, argv);
  const int atoms = experiment.atoms;
  Vector *position = experiment.position.data(), *velocity = experiment.velocity.data();
  Vector* force = experiment.force.data();
  const auto force_on = [&](int atom) {
    return bonded_force(position, atom) + non_bonded_force(position, atoms, atom);
  };

#pragma omp parallel for
  for (int atom = 0; atom < atoms; ++atom) force[atom] = force_on(atom);

  const Stopwatch stopwatch;
#pragma omp parallel
  for (int step = 0; step < experiment.steps; ++step) {
#pragma omp for
    for (int atom = 0; atom < atoms; ++atom) {
      kick(velocity[atom], force[atom]);
      drift(position[atom], velocity[atom]);
    }
#pragma omp for
    for (int atom = 0; atom < atoms; ++atom) {
      force[atom] = force_on(atom);
      kick(velocity[atom], force[atom]);
    }
  }
  stopwatch.print("a step", experiment.steps);
  return experiment.report() ? 0 : 1;
}
