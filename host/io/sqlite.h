#pragma once

// SQLite's connections and statements, with failures as Error. Each is for one thread at a time.

#include <cstdint>
#include <memory>
#include <string>

struct sqlite3;
struct sqlite3_stmt;

namespace gaussid {

class Database;

struct Blob {
  std::string_view bytes;
};

class Statement {
 public:
  Statement(const Database& database, const std::string& sql);

  /// Starts it anew with these values. A blob must live until its last step.
  template <class... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int place = 0;
    (bind(++place, values), ...);
    return *this;
  }

  /// Whether there is another row.
  bool step();
  void reset();

  std::int64_t number(int column) const;
  /// Of a text or a blob; valid until the next step.
  std::string_view bytes(int column) const;

 private:
  void bind(int place, std::int64_t number);
  void bind(int place, std::string_view text);
  void bind(int place, Blob blob);

  const Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

class Database {
 public:
  /// A file that cannot be written is opened for reading. Others' locks are waited for.
  Database(std::string path, bool create);

  const std::string& path() const { return path_; }
  /// Whether the file starts as a database does.
  bool is_sqlite() const;
  void execute(const std::string& sql) const;
  /// The first value of the first row, or 0.
  std::int64_t number(const std::string& sql) const;

  /// Throws Error unless the status is one of success.
  void check(int status) const;
  [[noreturn]] void fail_as_damaged(std::string_view how) const;

 private:
  friend class Statement;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace gaussid
