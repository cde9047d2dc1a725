#include "platform/traces/sqlite_file.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cctype>

#include "base/error.h"
#include "base/units.h"

namespace gpuvp::platform {
namespace {

constexpr Bytes longest_value = 16_MiB;

[[noreturn]] void fail(sqlite3* database) {
  if (sqlite3_errcode(database) == SQLITE_TOOBIG) {
    throw InputError(fmt::format("a value is longer than the limit of {}", to_text(longest_value)));
  }
  throw InputError(
      fmt::format("the database is truncated or damaged (SQLite says: {}). Copy the file again, or export it again:\n"
                  "  nsys export --type sqlite --force-overwrite true REPORT.nsys-rep",
                  sqlite3_errmsg(database)));
}

/// "immutable" spares locks and journal files, which a read-only or network folder may refuse.
std::string uri_of(const std::filesystem::path& path) {
  std::string uri = "file:";
  for (const unsigned char letter : path.string()) {
    uri += std::isalnum(letter) != 0 ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return uri + "?immutable=1";
}

}  // namespace

SqliteRows::SqliteRows(sqlite3_stmt* statement) : statement_(statement, sqlite3_finalize) {}

bool SqliteRows::next() {
  if (!statement_) return false;
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) fail(sqlite3_db_handle(statement_.get()));
  return status == SQLITE_ROW;
}

std::int64_t SqliteRows::integer(int column, std::int64_t if_null) const {
  const bool is_null = sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
  return is_null ? if_null : sqlite3_column_int64(statement_.get(), column);
}

std::string_view SqliteRows::text(int column) const {
  const auto* letters = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  return letters == nullptr ? "" : letters;
}

std::span<const std::byte> SqliteRows::blob(int column) const {
  const auto* bytes = static_cast<const std::byte*>(sqlite3_column_blob(statement_.get(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

SqliteFile::SqliteFile(const std::filesystem::path& path) : database_(nullptr, sqlite3_close) {
  sqlite3* database = nullptr;
  constexpr int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
  const int status = sqlite3_open_v2(uri_of(path).c_str(), &database, flags, nullptr);
  database_.reset(database);
  if (status != SQLITE_OK) fail(database);
  // A view is a program, and could run for ever.
  sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, longest_value.count);
}

SqliteRows SqliteFile::select(std::string_view table, const std::vector<std::string_view>& columns,
                              std::string_view rest) const {
  const auto present = columns_of(table);
  if (present.empty()) return SqliteRows(nullptr);
  std::string list;
  for (const std::string_view column : columns) {
    list += fmt::format("{}{}[{}]", list.empty() ? "" : ", ", present.contains(column) ? "" : "NULL AS ", column);
  }
  return query(fmt::format("SELECT * FROM (SELECT {} FROM {}) {}", list, table, rest));
}

SqliteRows SqliteFile::query(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) fail(database_.get());
  return SqliteRows(statement);
}

std::set<std::string, std::less<>> SqliteFile::columns_of(std::string_view table) const {
  std::set<std::string, std::less<>> names;
  for (SqliteRows row = query(fmt::format("PRAGMA table_info({})", table)); row.next();) names.emplace(row.text(1));
  return names;
}

}  // namespace gpuvp::platform
