#include "host/io/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "gaussid/error.h"
#include "host/io/file.h"

namespace gaussid {
namespace {

constexpr int kWaitMinutes = 5;
// SQLite's 512, less the ending of the journal's name.
constexpr std::size_t kLongestPath = 504;

}  // namespace

Database::Database(std::string path, bool create) : path_(std::move(path)), handle_(nullptr, sqlite3_close_v2) {
  sqlite3* handle = nullptr;
  // Even a reader asks to write, to undo what a killed writer left half done. An absolute path is never a URI.
  const int status =
      sqlite3_open_v2(absolute_path(path_).c_str(), &handle,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0), nullptr);
  handle_.reset(handle);
  if (status != SQLITE_OK && fs::weakly_canonical(absolute_path(path_)).native().size() > kLongestPath) {
    throw Error(fmt::format("{}: SQLite opens no file whose whole path is longer than {} bytes; choose a shorter one",
                            path_, kLongestPath));
  }
  check(status);
  sqlite3_extended_result_codes(handle, 1);
  sqlite3_busy_timeout(handle, kWaitMinutes * 60'000);
  // The file may come from anyone, and gaussid's own have neither.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
}

void Database::check(int status) const {
  const int kind = status % 256;
  if (kind == SQLITE_OK || kind == SQLITE_ROW || kind == SQLITE_DONE) return;
  if (kind == SQLITE_NOMEM) throw std::bad_alloc();
  if (kind == SQLITE_CORRUPT || kind == SQLITE_ERROR) fail_as_damaged(sqlite3_errmsg(handle_.get()));
  std::string cause = sqlite3_errstr(status);
  if (kind == SQLITE_NOTADB) {
    cause = "this is not a gaussid gallery, and is left alone; the gallery's file comes first, then the images";
  } else if (status == SQLITE_READONLY_ROLLBACK) {
    cause = "a change to it was interrupted; run gaussid info on it once with the right to write it and its folder";
  } else if (kind == SQLITE_READONLY) {
    cause = "it or its folder is read-only, so it can be searched but not changed";
  } else if (kind == SQLITE_BUSY) {
    cause = fmt::format("another program has kept it locked for {} minutes; end that, and try again", kWaitMinutes);
  } else if (const int number = sqlite3_system_errno(handle_.get()); number != 0 && kind != SQLITE_FULL) {
    cause += ": " + std::generic_category().message(number);
  }
  throw Error(fmt::format("{}: {}", path_, cause));
}

void Database::fail_as_damaged(std::string_view how) const {
  throw Error(
      fmt::format("{}: it is truncated or altered ({}); restore a copy, or enroll into a new file", path_, how));
}

bool Database::is_sqlite() const {
  return sqlite3_exec(handle_.get(), "PRAGMA application_id", nullptr, nullptr, nullptr) != SQLITE_NOTADB;
}

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::number(const std::string& sql) const {
  Statement statement(*this, sql);
  return statement.step() ? statement.number(0) : 0;
}

Statement::Statement(const Database& database, const std::string& sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* handle = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.c_str(), -1, &handle, nullptr));
  handle_.reset(handle);
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  database_.check(status);
  return status == SQLITE_ROW;
}

void Statement::reset() { sqlite3_reset(handle_.get()); }

std::int64_t Statement::number(int column) const { return sqlite3_column_int64(handle_.get(), column); }

std::string_view Statement::bytes(int column) const {
  sqlite3_value* value = sqlite3_column_value(handle_.get(), column);
  const auto* data = static_cast<const char*>(sqlite3_value_blob(value));
  return data == nullptr ? "" : std::string_view(data, sqlite3_value_bytes(value));
}

void Statement::bind(int place, std::int64_t number) {
  database_.check(sqlite3_bind_int64(handle_.get(), place, number));
}

void Statement::bind(int place, std::string_view text) {
  database_.check(sqlite3_bind_text64(handle_.get(), place, text.empty() ? "" : text.data(), text.size(),
                                      SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(int place, Blob blob) {
  database_.check(sqlite3_bind_blob64(handle_.get(), place, blob.bytes.data(), blob.bytes.size(), SQLITE_STATIC));
}

}  // namespace gaussid
