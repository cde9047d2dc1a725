// What the three programs have in common: the atoms at the start, and the check of those at the end.
// Usage of each: PROGRAM [MOLECULES [STEPS]]
#pragma once

#include <algorithm>

#include "physics.h"

template <class Term>
double energy_of_terms(const Vector* chain) {
  double sum = 0;
  for (int start = 0; start + Term::atoms <= chain_length; ++start) sum += Term::energy(chain + start);
  return sum;
}

class Experiment {
 public:
  Experiment(int argc, char** argv)
      : atoms(chain_length * argument(argc, argv, 1, "MOLECULES", 32, 1, 1 << 16)),
        steps(argument(argc, argv, 2, "STEPS", 25, 1, 1 << 24)),
        position(atoms),
        velocity(atoms),
        force(atoms) {
    // Zigzags lie side by side in layers, at rest, and each atom is a little out of place.
    constexpr int side_by_side = 6;
    constexpr double spacing = 1.8;
    for (int atom = 0; atom < atoms; ++atom) {
      const int place = atom % chain_length, chain = atom / chain_length, layer = chain / side_by_side;
      position[atom] = Vector{0.82 * place, spacing * (chain % side_by_side) + 0.58 * (place % 2), spacing * layer} +
                       Vector{jitter(3 * atom), jitter(3 * atom + 1), jitter(3 * atom + 2)};
    }
    first_energy_ = potential_energy();
  }

  /// Prints the result, and checks it. `force` has to be that at `position`.
  bool report() {
    double kinetic = 0;
    for (const Vector& speed : velocity) kinetic += dot(speed, speed) / 2;
    const double potential = potential_energy();
    std::printf("%d atoms start with the energy %.4f, and after %d steps have %.4f potential and %.4f kinetic\n", atoms,
                first_energy_, steps, potential, kinetic);
    bool right = verify("energy is conserved", std::abs(potential + kinetic - first_energy_) < 0.01 * kinetic);
    right &= verify("forces are minus the energy's numerical gradient", worst_force_error() < 1e-5);
    return right;
  }

  const int atoms, steps;
  std::vector<Vector> position, velocity, force;

 private:
  static double jitter(int number) { return static_cast<double>(random_bits(number) % 257) / 1024; }

  double bonded_energy(int chain) const {
    const Vector* at = position.data() + std::ptrdiff_t{chain} * chain_length;
    return energy_of_terms<Bond>(at) + energy_of_terms<Angle>(at) + energy_of_terms<Dihedral>(at);
  }

  /// Of `atom` with those before `end`.
  double non_bonded_energy(int atom, int end) const {
    double sum = 0;
    for (int other = 0; other < end; ++other) {
      if (Pair::exists(atom, other)) sum += Pair::energy(position.data(), atom, other);
    }
    return sum;
  }

  double potential_energy() const {
    double sum = 0;
    for (int chain = 0; chain < atoms / chain_length; ++chain) sum += bonded_energy(chain);
    for (int atom = 0; atom < atoms; ++atom) sum += non_bonded_energy(atom, atom);
    return sum;
  }

  /// The part of the potential energy that depends on `atom`, if that were moved by `offset`.
  double energy_if_moved(int atom, Vector offset) {
    const Vector kept = position[atom];
    position[atom] = kept + offset;
    const double energy = bonded_energy(atom / chain_length) + non_bonded_energy(atom, atoms);
    position[atom] = kept;
    return energy;
  }

  /// Over the atoms of the last molecule, which between them have every place in every term.
  double worst_force_error() {
    constexpr double nudge = 1e-5;
    double worst = 0;
    for (int atom = atoms - chain_length; atom < atoms; ++atom) {
      for (const Vector axis : {Vector{1, 0, 0}, Vector{0, 1, 0}, Vector{0, 0, 1}}) {
        const double rise = energy_if_moved(atom, nudge * axis) - energy_if_moved(atom, -nudge * axis);
        worst = std::max(std::abs(dot(force[atom], axis) + rise / (2 * nudge)), worst);
      }
    }
    return worst;
  }

  double first_energy_ = 0;
};
