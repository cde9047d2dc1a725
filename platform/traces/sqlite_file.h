#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace gpuvp::platform {

/// The rows of a query, one at a time. Columns count from 0.
class SqliteRows {
 public:
  /// Moves to the next row, and at first to the first. Throws an InputError if the file is damaged.
  bool next();
  std::int64_t integer(int column, std::int64_t if_null = 0) const;
  // Valid until `next`.
  std::string_view text(int column) const;
  std::span<const std::byte> blob(int column) const;

 private:
  friend class SqliteFile;
  explicit SqliteRows(sqlite3_stmt* statement);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

/// A database, opened so that nothing is written to it or beside it. Errors are InputErrors without its name.
class SqliteFile {
 public:
  explicit SqliteFile(const std::filesystem::path& path);

  /// Exports differ from release to release, so a table that is absent has no rows, and a column that is absent is
  /// null. `rest` is what follows the table in SQL, such as "WHERE bytes > 0", and may use only `columns`.
  SqliteRows select(std::string_view table, const std::vector<std::string_view>& columns,
                    std::string_view rest = {}) const;

 private:
  SqliteRows query(const std::string& sql) const;
  std::set<std::string, std::less<>> columns_of(std::string_view table) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace gpuvp::platform
