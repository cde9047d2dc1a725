#pragma once

#include <array>

#include "lab_numbers.h"

/// The balances. Reading or writing one takes a while, and the ledger has no locks of its own.
namespace ledger {

constexpr int accounts = 8;
long read(int account);
void write(int account, long balance);

}  // namespace ledger

/// What the harness's tellers are asked to do.
namespace orders {

constexpr int tellers = 4;
constexpr int per_teller = 100;

enum class Kind { deposits, transfers, mixed, apart };

struct Order {
  int from;  ///< -1 for a deposit
  int to;
  long amount;
};

/// With Kind::apart, each teller has two accounts to itself.
inline Order next(Kind kind, int teller, harness::Random& random) {
  const int first = kind == Kind::apart ? 2 * teller : 0;
  const int count = kind == Kind::apart ? 2 : 4;
  const int to = static_cast<int>(random.next() % count);
  const int from = (to + static_cast<int>(random.between(1, count - 1))) % count;
  const bool is_deposit = kind == Kind::deposits || (kind != Kind::transfers && random.next() % 2 == 0);
  return {is_deposit ? -1 : first + from, first + to, random.between(1, 99)};
}

template <class Balances>
std::uint64_t answer_of(const Balances& balances) {
  harness::Digest digest;
  for (const long balance : balances) digest.add(balance);
  return digest.value;
}

inline std::uint64_t right_answer(Kind kind, std::uint64_t seed) {
  std::array<long, ledger::accounts> balances{};
  for (int teller = 0; teller < tellers; ++teller) {
    harness::Random random{seed + teller};
    for (int count = 0; count < per_teller; ++count) {
      const Order order = next(kind, teller, random);
      if (order.from >= 0) balances[order.from] -= order.amount;
      balances[order.to] += order.amount;
    }
  }
  return answer_of(balances);
}

}  // namespace orders
