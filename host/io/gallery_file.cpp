// The rollback journal is used, not the write-ahead log: at rest a gallery is one file, which can be read from a
// read-only folder or over a network. Writers keep their transactions short, so readers hardly wait.

#include "host/io/gallery_file.h"

#include <fmt/core.h>

#include "gaussid/gallery.h"
#include "host/core/text.h"
#include "host/io/boxes.h"
#include "host/io/file.h"
#include "host/io/model_file.h"
#include "host/io/settings_json.h"

namespace gaussid {
namespace {

constexpr std::string_view kFormat = "gaussid gallery";
constexpr int kVersion = 1;
constexpr int kApplicationId = 0x47534944;  // "GSID"
constexpr Index kMostEntries = std::numeric_limits<int>::max(), kModelPartBytes = Index{4} << 20;

constexpr const char* kSchema = R"(
CREATE TABLE model (part INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE summary (model_id TEXT NOT NULL, images INTEGER NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE images (id INTEGER PRIMARY KEY, path TEXT NOT NULL, box TEXT NOT NULL, identity TEXT NOT NULL,
  camera TEXT NOT NULL, stamp INTEGER NOT NULL, checksum INTEGER NOT NULL, vector BLOB NOT NULL, UNIQUE (path, box));
)";

const std::string kSelect = "SELECT path, box, identity, camera, stamp, checksum, vector FROM images ";
constexpr int kChecksumColumn = 5;

std::uint64_t checksum_of(const GalleryEntry& entry) {
  std::uint64_t sum = checksum(entry.vector);
  for (const std::string_view text : {entry.path, entry.box, entry.identity, entry.camera}) sum = checksum(text, sum);
  return sum;
}

GalleryEntry checked_entry(const Statement& row, const Database& database) {
  const GalleryEntry entry{
      row.bytes(0), row.bytes(1), row.bytes(2), row.bytes(3), static_cast<std::uint64_t>(row.number(4)), row.bytes(6)};
  if (checksum_of(entry) != static_cast<std::uint64_t>(row.number(kChecksumColumn))) {
    database.fail_as_damaged("an entry does not match its checksum");
  }
  return entry;
}

const std::string& checked_path(const std::string& path, bool create) {
  if (fs::is_directory(path)) throw Error(path + ": this is a folder; the gallery's file comes first, then the images");
  if (create) {
    fs::create_directories(fs::path(absolute_path(path)).parent_path());
  } else if (!fs::exists(path)) {
    throw Error(path + ": there is no such gallery; gaussid enroll makes one");
  }
  // SQLite takes a file of one byte for an empty one.
  if (fs::exists(path) && fs::file_size(path) == 1)
    throw Error(path + ": this is not a gaussid gallery, and is left alone");
  return path;
}

}  // namespace

Sample GalleryEntry::sample() const {
  return {.path = std::string(path),
          .identity = std::string(identity),
          .camera = std::string(camera),
          .box = box_from(box)};
}

GalleryFile::GalleryFile(const std::string& path, Access access) : GalleryFile(path, access, access == kCreate) {}

GalleryFile::GalleryFile(const std::string& path, Access access, bool may_be_blank)
    : database_(checked_path(path, access == kCreate), access == kCreate) {
  // A removed person's vectors and names must not linger in free pages, nor return with the journal after a power cut.
  if (access != kRead)
    database_.execute(
        "PRAGMA page_size = 16384; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA cache_size = -65536");
  begin(access);
  if (!has_model_ && !may_be_blank) throw Error(path + ": nothing has been enrolled in it yet");
}

bool GalleryFile::is_blank(const std::string& path) {
  return !fs::exists(path) || !GalleryFile(path, kRead, true).has_model();
}

void GalleryFile::begin(Access access) {
  database_.execute(access == kRead ? "BEGIN" : "BEGIN IMMEDIATE");
  const std::int64_t application = database_.number("PRAGMA application_id");
  has_model_ = application != 0 || database_.number("SELECT count(*) FROM sqlite_master") > 0;
  if (!has_model_) return;
  check_format({{"format", application == kApplicationId ? kFormat : ""},
                {"format_version", database_.number("PRAGMA user_version")}},
               database_.path(), kFormat, kVersion);
  const auto bytes = static_cast<Index>(fs::file_size(database_.path()));
  if (bytes % database_.number("PRAGMA page_size") != 0) database_.fail_as_damaged("it ends within a page");
  size_ = database_.number("SELECT images FROM summary");
  sum_ = database_.number("SELECT checksum FROM summary");
  if (size_ < 0 || size_ > std::min(bytes, kMostEntries))
    database_.fail_as_damaged("its count of images is impossible");
}

void GalleryFile::commit() {
  if (find_) find_->reset();
  if (std::exchange(changed_, false)) {
    Statement(database_, "UPDATE summary SET images = ?, checksum = ?")
        .with(size_, static_cast<std::int64_t>(sum_))
        .step();
  }
  database_.execute("COMMIT");
}

void GalleryFile::create(const Model& model) {
  database_.execute(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}", kApplicationId, kVersion, kSchema));
  const std::string bytes = model_bytes(model);
  Statement insert(database_, "INSERT INTO model (bytes) VALUES (?)");
  for (Index first = 0; first < std::ssize(bytes); first += kModelPartBytes) {
    insert.with(Blob{std::string_view(bytes).substr(first, kModelPartBytes)}).step();
  }
  Statement(database_, "INSERT INTO summary VALUES (?, 0, 0)").with(id_of(model)).step();
  has_model_ = true;
}

std::string GalleryFile::model_id() const {
  Statement summary(database_, "SELECT model_id FROM summary");
  if (!summary.step()) database_.fail_as_damaged("it has no summary");
  return std::string(summary.bytes(0));
}

Model GalleryFile::model() const {
  std::string bytes;
  bytes.reserve(database_.number("SELECT sum(length(bytes)) FROM model"));
  for (Statement parts(database_, "SELECT bytes FROM model ORDER BY part"); parts.step();) bytes += parts.bytes(0);
  return model_from_bytes(bytes, "the model in " + database_.path());
}

void GalleryFile::for_each_entry(const std::function<void(const GalleryEntry&)>& visit) const {
  Statement rows(database_, kSelect + "ORDER BY id");
  Index count = 0;
  std::uint64_t sum = 0;
  while (rows.step() && ++count <= size_) {
    visit(checked_entry(rows, database_));
    sum += rows.number(kChecksumColumn);
  }
  if (count != size_ || sum != sum_) database_.fail_as_damaged("its entries are not those that were enrolled");
}

std::optional<GalleryEntry> GalleryFile::find(const Sample& sample) {
  if (!find_) find_.emplace(database_, kSelect + "WHERE path = ? AND box = ?");
  if (!find_->with(sample.path, box_text(sample.box)).step()) return std::nullopt;
  return checked_entry(*find_, database_);
}

void GalleryFile::put(const Sample& sample, std::uint64_t stamp, std::span<const float> vector) {
  if (find(sample)) {
    sum_ -= find_->number(kChecksumColumn);
  } else if (++size_ > kMostEntries) {
    throw Error(fmt::format("{}: a gallery holds at most {} images", database_.path(), kMostEntries));
  }
  find_->reset();
  if (!put_) {
    put_.emplace(
        database_,
        "INSERT INTO images (path, box, identity, camera, stamp, checksum, vector) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) "
        "ON CONFLICT (path, box) DO UPDATE SET identity = ?3, camera = ?4, stamp = ?5, checksum = ?6, vector = ?7");
  }
  const std::string box = box_text(sample.box);
  const GalleryEntry entry{sample.path,   box,   sample.identity,
                           sample.camera, stamp, {reinterpret_cast<const char*>(vector.data()), vector.size_bytes()}};
  const std::uint64_t sum = checksum_of(entry);
  put_->with(entry.path, entry.box, entry.identity, entry.camera, static_cast<std::int64_t>(stamp),
             static_cast<std::int64_t>(sum), Blob{entry.vector})
      .step();
  sum_ += sum;
  changed_ = true;
}

Index GalleryFile::remove(Statement& removal) {
  Index count = 0;
  for (; removal.step(); ++count) sum_ -= removal.number(0);
  size_ -= count;
  changed_ = true;
  return count;
}

Index GalleryFile::remove_below(const std::string& path) {
  // '0' follows '/'.
  return remove(Statement(database_,
                          "DELETE FROM images WHERE path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0') "
                          "RETURNING checksum")
                    .with(path));
}

Index GalleryFile::remove_box(const std::string& path, const Box& box) {
  return remove(Statement(database_, "DELETE FROM images WHERE path = ? AND box = ? RETURNING checksum")
                    .with(path, box_text(box)));
}

Index GalleryFile::remove_identity(const std::string& identity) {
  return remove(Statement(database_, "DELETE FROM images WHERE identity = ? RETURNING checksum").with(identity));
}

bool is_gallery_file(const fs::path& file) {
  // Through SQLite: to close a descriptor of our own would drop the locks that other threads hold on the file.
  if (!fs::is_regular_file(file) || fs::file_size(file) < 2) return false;
  return Database(file, false).is_sqlite();
}

}  // namespace gaussid
