#pragma once

#include <algorithm>
#include <mutex>

#include "ledger.h"

inline std::mutex locks[ledger::accounts];

/// One lock covers the read and the write, so no other teller's change falls between them.
inline void deposit(int account, long amount) {
  const std::lock_guard guard(locks[account]);
  ledger::write(account, ledger::read(account) + amount);
}

/// All take the lower account's lock first, so no circle of tellers can wait for each other.
inline void transfer(int from, int to, long amount) {
  const std::lock_guard first_guard(locks[std::min(from, to)]);
  const std::lock_guard second_guard(locks[std::max(from, to)]);
  ledger::write(from, ledger::read(from) - amount);
  ledger::write(to, ledger::read(to) + amount);
}
