#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/module/ptx_syntax.h"

namespace gpuvp::bridge::ptx {

/// A function's address, as function pointers hold it on the `cpu` back end, is this plus its number.
inline constexpr std::uint64_t first_function_address = 0x7E03'0000'0000;

/// A function or a variable that is defined outside any function.
struct Symbol {
  std::size_t unit = 0;
  const Function* function = nullptr;
  const Variable* variable = nullptr;
  std::uint64_t address = 0;  ///< of a function, or of a variable in global or constant memory
};

/// Where each of some variables lies in a block of memory that holds them all.
struct Layout {
  std::unordered_map<const Variable*, std::uint64_t> offsets;
  std::uint64_t size = 0;

  /// Puts `variable` at the end, unless it is there already. Returns its offset.
  std::uint64_t add(const Variable& variable);
};

/// A module's PTX, parsed and linked.
class Program {
 public:
  /// Throws a RequestError if a text is not PTX, or if the variables need more than `module_variable_room`.
  Program(std::vector<std::string> texts, DeviceAddress variables_at);
  Program(const Program&) = delete;

  bool is_empty() const { return units_.empty(); }
  const Unit& unit(std::size_t number) const { return units_[number]; }
  /// Kernels too. A function's number is its place here.
  std::span<const Symbol* const> functions() const { return functions_; }
  /// Those in global and constant memory, by rising address.
  std::span<const Symbol* const> variables() const { return variables_; }
  /// What `name` means outside the functions of `unit`, or null.
  const Symbol* find(std::size_t unit, std::string_view name) const;

  /// `kernel` first, and then every function that it might call, also through pointers.
  std::vector<const Symbol*> reachable_from(const Symbol& kernel) const;
  /// The shared variables of those functions. The size is the static part; `extern` arrays lie behind that.
  Layout shared_layout(std::span<const Symbol* const> functions) const;

 private:
  using Names = std::unordered_map<std::string_view, const Symbol*>;

  void define_all(bool weak);
  Symbol* define(std::size_t unit, std::string_view name, Linkage linkage);
  void place_variable(Symbol& symbol);
  /// Calls `visit(symbol)` for each use of a symbol in a function.
  template <class Visit>
  void for_each_reference(const Symbol& function, Visit visit) const;

  std::vector<Unit> units_;
  std::deque<Symbol> symbols_;
  std::vector<Names> unit_names_;
  Names visible_names_;
  std::vector<const Symbol*> functions_, variables_;
  DeviceAddress variables_at_;
  std::uint64_t variables_size_ = 0;
};

/// Takes `size` bytes of a module's room for variables, of which `used` are taken, and returns their offset.
std::uint64_t reserve_variable_room(std::uint64_t& used, std::string_view name, Bytes size, std::uint64_t alignment);

}  // namespace gpuvp::bridge::ptx
