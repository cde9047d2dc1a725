#pragma once

#include <mutex>

#include "ledger.h"

// Many tellers call deposit and transfer at once. The ledger is never touched without the account's lock.

inline std::mutex locks[ledger::accounts];

inline long balance_of(int account) {
  const std::lock_guard guard(locks[account]);
  return ledger::read(account);
}

inline void set_balance(int account, long balance) {
  const std::lock_guard guard(locks[account]);
  ledger::write(account, balance);
}

inline void deposit(int account, long amount) {
  const long before = balance_of(account);
  set_balance(account, before + amount);
}

/// `from` and `to` differ. An account may be overdrawn.
inline void transfer(int from, int to, long amount) {
  const std::lock_guard from_guard(locks[from]);
  ledger::write(from, ledger::read(from) - amount);
  const std::lock_guard to_guard(locks[to]);
  ledger::write(to, ledger::read(to) + amount);
}
