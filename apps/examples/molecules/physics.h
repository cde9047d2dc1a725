// A gas of short chain molecules, in units that make an atom's mass and a bond's length 1. Each of the four kinds of
// term has an energy and, derived by hand, its forces. An atom's force is gathered by one thread in one order, so it
// needs no atomic operation, and does not depend on how the atoms are divided.
#pragma once

#include <cmath>

#include "../common.h"

struct Vector {
  double x, y, z;
};

HOST_DEVICE inline Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
HOST_DEVICE inline Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
HOST_DEVICE inline Vector operator*(double scale, Vector a) { return {scale * a.x, scale * a.y, scale * a.z}; }
HOST_DEVICE inline double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
HOST_DEVICE inline double length(Vector a) { return sqrt(dot(a, a)); }
HOST_DEVICE inline Vector cross(Vector a, Vector b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

HOST_DEVICE inline double cosine(Vector a, Vector b) { return dot(a, b) / (length(a) * length(b)); }

/// The gradient of cosine(a, b) with respect to `a`.
HOST_DEVICE inline Vector cosine_gradient(Vector a, Vector b) {
  return 1 / (length(a) * length(b)) * (b - dot(a, b) / dot(a, a) * a);
}

/// Atoms 0 to 7 are the first molecule, and so on.
constexpr int chain_length = 8;
constexpr double time_step = 0.002;

// A bonded term takes neighbouring atoms of a chain, and `which` of them it is asked about.

/// A spring between two atoms.
struct Bond {
  static constexpr int atoms = 2;
  static constexpr double stiffness = 400;

  HOST_DEVICE static double energy(const Vector* at) {
    const double stretch = length(at[1] - at[0]) - 1;
    return stiffness / 2 * stretch * stretch;
  }

  HOST_DEVICE static Vector force(const Vector* at, int which) {
    const Vector way = at[1 - which] - at[which];
    return stiffness * (1 - 1 / length(way)) * way;
  }
};

/// A spring on the cosine of the angle between two bonds, which rests at a tetrahedron's.
struct Angle {
  static constexpr int atoms = 3;
  static constexpr double stiffness = 60, rest = -1.0 / 3;

  HOST_DEVICE static double energy(const Vector* at) {
    const double bend = cosine(at[0] - at[1], at[2] - at[1]) - rest;
    return stiffness / 2 * bend * bend;
  }

  HOST_DEVICE static Vector force(const Vector* at, int which) {
    const Vector back = at[0] - at[1], on = at[2] - at[1];
    const double slope = stiffness * (cosine(back, on) - rest);
    const Vector first = -slope * cosine_gradient(back, on), last = -slope * cosine_gradient(on, back);
    return which == 0 ? first : which == 2 ? last : -1 * (first + last);
  }
};

/// The twist about the middle one of three bonds: 1 + cos(3 twist), which has the three wells of an alkane.
struct Dihedral {
  static constexpr int atoms = 4;
  static constexpr double barrier = 2;

  HOST_DEVICE static double energy(const Vector* at) {
    const Vector axis = at[2] - at[1];
    const double twist = cosine(cross(at[1] - at[0], axis), cross(axis, at[3] - at[2]));
    return barrier / 2 * (1 + (4 * twist * twist - 3) * twist);
  }

  HOST_DEVICE static Vector force(const Vector* at, int which) {
    const Vector first = at[1] - at[0], axis = at[2] - at[1], last = at[3] - at[2];
    const Vector near = cross(first, axis), far = cross(axis, last);  // the normals of the two planes
    const double twist = cosine(near, far), slope = barrier / 2 * (12 * twist * twist - 3);
    // The chain rule, from the normals to the bonds, and from those to the atoms.
    const Vector by_near = slope * cosine_gradient(near, far), by_far = slope * cosine_gradient(far, near);
    const Vector by_first = cross(axis, by_near), by_last = cross(by_far, axis);
    const Vector by_axis = cross(by_near, first) + cross(last, by_far);
    return which == 0 ? by_first : which == 1 ? by_axis - by_first : which == 2 ? by_last - by_axis : -1 * by_last;
  }
};

/// Lennard-Jones and Coulomb, between any two atoms that share no bonded term.
struct Pair {
  static constexpr double well_depth = 0.5, charge_squared = 0.2;

  HOST_DEVICE static bool exists(int atom, int other) {
    return atom / chain_length != other / chain_length || abs(atom - other) >= Dihedral::atoms;
  }

  /// Their product. They alternate along a chain.
  HOST_DEVICE static double charges(int atom, int other) {
    return (atom + other) % 2 == 0 ? charge_squared : -charge_squared;
  }

  HOST_DEVICE static double energy(const Vector* position, int atom, int other) {
    const double nearness = 1 / length(position[atom] - position[other]);
    const double cube = nearness * nearness * nearness, sixth = cube * cube;
    return 4 * well_depth * sixth * (sixth - 1) + charges(atom, other) * nearness;
  }

  HOST_DEVICE static Vector force(const Vector* position, int atom, int other) {
    const Vector away = position[atom] - position[other];
    const double nearness = 1 / length(away), cube = nearness * nearness * nearness, sixth = cube * cube;
    return (24 * well_depth * sixth * (2 * sixth - 1) * nearness * nearness + charges(atom, other) * cube) * away;
  }
};

template <class Term>
HOST_DEVICE Vector force_of_terms(const Vector* position, int atom) {
  Vector sum{};
  for (int which = 0; which < Term::atoms; ++which) {
    const int start = atom % chain_length - which;
    if (start >= 0 && start + Term::atoms <= chain_length) sum = sum + Term::force(position + atom - which, which);
  }
  return sum;
}

HOST_DEVICE inline Vector bonded_force(const Vector* position, int atom) {
  return force_of_terms<Bond>(position, atom) + force_of_terms<Angle>(position, atom) +
         force_of_terms<Dihedral>(position, atom);
}

HOST_DEVICE inline Vector non_bonded_force(const Vector* position, int atoms, int atom) {
  Vector sum{};
  for (int other = 0; other < atoms; ++other) {
    if (Pair::exists(atom, other)) sum = sum + Pair::force(position, atom, other);
  }
  return sum;
}

// A step of velocity Verlet is kick, drift, new forces, kick.

HOST_DEVICE inline void kick(Vector& velocity, Vector force) { velocity = velocity + time_step / 2 * force; }
HOST_DEVICE inline void drift(Vector& position, Vector velocity) { position = position + time_step * velocity; }
