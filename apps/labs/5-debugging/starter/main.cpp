// The harness: main.cpp deposits|transfers|mixed|apart. Four tellers, each a thread, carry out orders.
#include <cstring>
#include <thread>
#include <vector>

#include "bank.h"
#include "ledger.h"

namespace {

long balances[ledger::accounts];

void take_a_while() {
  for (volatile int step = 0; step < 1000;) step = step + 1;
}

void teller(orders::Kind kind, int number, std::uint64_t seed) {
  harness::Random random{seed + number};
  for (int count = 0; count < orders::per_teller; ++count) {
    const orders::Order order = orders::next(kind, number, random);
    order.from < 0 ? deposit(order.to, order.amount) : transfer(order.from, order.to, order.amount);
  }
}

}  // namespace

long ledger::read(int account) {
  const long balance = static_cast<volatile long&>(balances[account]);
  take_a_while();
  return balance;
}

void ledger::write(int account, long balance) {
  take_a_while();
  static_cast<volatile long&>(balances[account]) = balance;
}

int main(int argc, char** argv) {
  const std::array names{"deposits", "transfers", "mixed", "apart"};
  std::size_t chosen = 0;
  while (chosen < names.size() && (argc < 2 || std::strcmp(argv[1], names[chosen]) != 0)) ++chosen;
  if (chosen == names.size()) {
    std::fputs("The argument is: deposits|transfers|mixed|apart\n", stderr);
    return 2;
  }
  const auto kind = static_cast<orders::Kind>(chosen);
  const std::uint64_t seed = harness::seed_from(argc, argv, 2);

  std::vector<std::thread> tellers;
  for (int number = 0; number < orders::tellers; ++number) tellers.emplace_back(teller, kind, number, seed);
  for (std::thread& thread : tellers) thread.join();
  harness::print_answer(orders::answer_of(balances), seed, [&] { return orders::right_answer(kind, seed); });
}
