// Prints a digest of what each instruction that the JIT lacks makes of many operands, to compare with qemu's.
#include <array>
#include <cstdint>
#include <cstdio>
#include <random>

namespace {

using Vector [[gnu::vector_size(16)]] = std::uint64_t;

std::mt19937_64 random_bits(2026);

/// Made of pieces that often lie at the edge of a lane's range, or are plausible shift counts.
std::uint64_t operand() {
  constexpr std::array<std::uint16_t, 8> edges{0, 0, 0x8000, 0x7fff, 0xffff, 0x00f9, 0x0005, 0x0040};
  std::uint64_t value = 0;
  for (int piece = 0; piece < 4; ++piece) {
    const std::uint64_t bits = random_bits();
    value = value << 16 | (bits % 3 == 0 ? bits >> 48 : edges[bits >> 61]);
  }
  return value;
}

template <class Trial>
void print_digest(const char* name, Trial trial) {
  std::uint64_t digest = 0;
  for (int round = 0; round < 300; ++round) {
    for (const std::uint64_t word : trial()) digest = (digest ^ word ^ digest >> 29) * 0x9e3779b97f4a7c15;
  }
  std::printf("%s: %016lx\n", name, digest);
}

}  // namespace

#define NEON(text)                                                                        \
  print_digest(text, [] {                                                                 \
    Vector d{operand(), operand()}, n{operand(), operand()}, m{operand(), operand()};     \
    std::uint64_t flags = 0;                                                              \
    asm("msr fpsr, xzr\n" text "\nmrs %1, fpsr" : "+w"(d), "=r"(flags) : "w"(n), "x"(m)); \
    return std::array{d[0], d[1], flags};                                                 \
  })

#define ATOMIC(text)                                                                                       \
  print_digest(text, [] {                                                                                  \
    alignas(16) std::array memory{operand(), operand()};                                                   \
    std::array registers{random_bits() % 2 == 0 ? memory[0] : operand(), memory[1], operand(), operand()}; \
    asm volatile(".arch armv8.1-a\nldp x4, x5, [%1]\nldp x6, x7, [%1, 16]\n" text                          \
                 ", [%0]\nstp x4, x5, [%1]\nstp x6, x7, [%1, 16]"                                          \
                 :                                                                                         \
                 : "r"(memory.data()), "r"(registers.data())                                               \
                 : "x4", "x5", "x6", "x7", "memory");                                                      \
    return std::array{memory[0], memory[1], registers[0], registers[1], registers[2], registers[3]};       \
  })

int main() {
  NEON("sqdmlal %0.4s, %2.4h, %3.4h");
  NEON("sqdmlsl2 %0.2d, %2.4s, %3.4s");
  NEON("sqdmlal %s0, %h2, %h3");
  NEON("sqdmull %d0, %s2, %s3");
  NEON("sqdmlal2 %0.4s, %2.8h, %3.h[5]");
  NEON("sqdmlsl %0.2d, %2.2s, %3.s[3]");
  NEON("sqdmlsl %s0, %h2, %3.h[2]");
  NEON("uqrshl %0.16b, %2.16b, %3.16b");
  NEON("uqrshl %0.2d, %2.2d, %3.2d");
  NEON("sqrshl %0.4h, %2.4h, %3.4h");
  NEON("sqrshl %d0, %d2, %d3");
  NEON("sqrshrn %h0, %s2, 7");
  NEON("uqrshrn %s0, %d2, 32");
  NEON("sqrshrun %b0, %h2, 1");
  ATOMIC("ldaddal x4, x6");
  ATOMIC("ldclrb w4, w6");
  ATOMIC("ldeorh w4, w6");
  ATOMIC("ldset w4, wzr");
  ATOMIC("ldsmax w6, w4");
  ATOMIC("ldsminb w6, w4");
  ATOMIC("ldumaxh w6, w4");
  ATOMIC("ldumin x6, x4");
  ATOMIC("swpa w4, w6");
  ATOMIC("casal x4, x6");
  ATOMIC("cash w4, w6");
  ATOMIC("casp x4, x5, x6, x7");
}
