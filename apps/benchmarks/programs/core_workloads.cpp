// CPU-bound work of five kinds, for cores.py. Each prints a checksum. Usage: core_workloads NAME
// Each takes seconds, so that start-up, which is timed apart, counts for little.
#include <arm_neon.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

int queens(int size, int row, unsigned columns, unsigned rising, unsigned falling) {
  if (row == size) return 1;
  int found = 0;
  for (int column = 0; column < size; ++column) {
    const unsigned bit = 1U << column;
    if (((columns | rising | falling) & bit) != 0) continue;
    found += queens(size, row + 1, columns | bit, (rising | bit) << 1, (falling | bit) >> 1);
  }
  return found;
}

/// Backtracking, and a bytecode interpreter with a jump table.
double branchy() {
  std::minstd_rand random;
  std::array<std::uint8_t, 512> code{};
  for (std::uint8_t& operation : code) operation = random() % 12;
  std::uint32_t a = 1;
  std::uint32_t b = 2;
  for (unsigned step = 0; step < 120'000'000; ++step) {
    switch (code[step % code.size()]) {
      case 0:
        a += b;
        break;
      case 1:
        b ^= a >> 3;
        break;
      case 2:
        a = a * 33 + step;
        break;
      case 3:
        std::swap(a, b);
        break;
      case 4:
        b += a % 7;
        break;
      case 5:
        a = ~a;
        break;
      case 6:
        b = b << 5 | b >> 27;
        break;
      case 7:
        a -= b >> 1;
        break;
      case 8:
        b |= step & 16;
        break;
      case 9:
        a ^= 0x9e3779b9;
        break;
      case 10:
        b -= step;
        break;
      default:
        ++a;
    }
  }
  return queens(13, 0, 0, 0, 0) + static_cast<double>(a ^ b);
}

/// One random cycle through 4 MiB.
double pointer_chase() {
  std::vector<std::uint32_t> next(1 << 20);
  std::iota(next.begin(), next.end(), 0);
  std::minstd_rand random;
  for (std::size_t i = next.size() - 1; i > 0; --i) std::swap(next[i], next[random() % i]);
  std::uint32_t at = 0;
  for (int step = 0; step < 100'000'000; ++step) at = next[at];
  return at;
}

double containers() {
  std::minstd_rand random;
  std::map<unsigned, unsigned> tree;
  std::unordered_map<std::string, unsigned> table;
  std::vector<unsigned> numbers;
  const std::function<void(unsigned)> add = [&](unsigned number) {
    ++tree[number % 20'000];
    table["key " + std::to_string(number % 20'000)] += number;
    numbers.push_back(number);
  };
  for (int i = 0; i < 3'000'000; ++i) add(random());
  std::ranges::sort(numbers);
  return static_cast<double>(numbers[numbers.size() / 2]) + tree[7] + table["key 7"];
}

/// Gravity among 128 bodies.
double floating_point() {
  struct Body {
    double x, y, z, vx, vy, vz;
  };
  std::vector<Body> bodies;
  for (int i = 0; i < 128; ++i) bodies.push_back({std::sin(i), std::cos(3.0 * i), i / 64.0, 0, 0, 0});
  for (int step = 0; step < 2400; ++step) {
    for (Body& body : bodies) {
      for (const Body& other : bodies) {
        const double dx = other.x - body.x;
        const double dy = other.y - body.y;
        const double dz = other.z - body.z;
        const double squared = dx * dx + dy * dy + dz * dz + 0.01;
        const double pull = 1e-4 / (squared * std::sqrt(squared));
        body = {body.x, body.y, body.z, body.vx + dx * pull, body.vy + dy * pull, body.vz + dz * pull};
      }
    }
    for (Body& body : bodies) body = {body.x + body.vx, body.y + body.vy, body.z + body.vz, body.vx, body.vy, body.vz};
  }
  return bodies[0].x;
}

/// A dot product of floats, and the sum of absolute differences of bytes.
double neon() {
  std::vector<float> floats(4096, 0.5F);
  std::vector<std::uint8_t> bytes(4096 + 16);
  std::iota(bytes.begin(), bytes.end(), 0);
  float32x4_t dot = vdupq_n_f32(0);
  uint16x8_t differences = vdupq_n_u16(0);
  for (int round = 0; round < 60'000; ++round) {
    for (std::size_t i = 0; i < floats.size(); i += 4)
      dot = vfmaq_f32(dot, vld1q_f32(&floats[i]), vld1q_f32(&floats[4092 - i]));
    for (std::size_t i = 0; i < 4096; i += 16) {
      differences = vpadalq_u8(differences, vabdq_u8(vld1q_u8(&bytes[i]), vld1q_u8(&bytes[i + round % 16])));
    }
  }
  return vaddvq_f32(dot) + vaddlvq_u16(differences);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, double (*)()> workloads{{"branchy", branchy},
                                                      {"pointer_chase", pointer_chase},
                                                      {"containers", containers},
                                                      {"floating_point", floating_point},
                                                      {"neon", neon}};
  if (argc > 1) std::printf("%.17g\n", workloads.at(argv[1])());
}
