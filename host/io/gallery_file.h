#pragma once

// A gallery's SQLite file, as docs/gallery.md describes it.

#include <functional>

#include "gaussid/dataset.h"
#include "gaussid/model.h"
#include "host/io/sqlite.h"

namespace gaussid {

/// A row of the table `images`. It refers to others' text.
struct GalleryEntry {
  std::string_view path, box, identity, camera;
  std::uint64_t stamp = 0;  ///< Of the image's file; 0 if it is not known.
  std::string_view vector;  ///< The bytes of its floats.

  Sample sample() const;
};

/// One connection. Each use of it is within a transaction, and one that is not committed changes nothing.
class GalleryFile {
 public:
  enum Access { kRead, kWrite, kCreate };

  /// Begins a transaction. Throws Error if the file is something else, or of a later version. Only with kCreate may
  /// it be missing or blank.
  GalleryFile(const std::string& path, Access access);

  /// Whether a gallery has yet to be made there. Throws Error if something else is in the way.
  static bool is_blank(const std::string& path);

  void begin(Access access);
  void commit();

  bool has_model() const { return has_model_; }
  void create(const Model& model);
  Model model() const;
  std::string model_id() const;
  Index size() const { return size_; }

  /// In the order of enrollment. Throws Error if an entry has been damaged, added or removed by other means.
  void for_each_entry(const std::function<void(const GalleryEntry&)>& visit) const;

  /// The entry with the sample's path and box. It is valid until the next call.
  std::optional<GalleryEntry> find(const Sample& sample);

  /// Adds an entry, or replaces the one with its path and box. Throws Error if the gallery is full.
  void put(const Sample& sample, std::uint64_t stamp, std::span<const float> vector);

  /// These return how many entries they removed.
  Index remove_below(const std::string& path);
  Index remove_box(const std::string& path, const Box& box);
  Index remove_identity(const std::string& identity);

 private:
  GalleryFile(const std::string& path, Access access, bool may_be_blank);
  Index remove(Statement& removal);

  Database database_;
  std::optional<Statement> find_, put_;
  bool has_model_ = false, changed_ = false;
  Index size_ = 0;
  std::uint64_t sum_ = 0;  ///< Of the entries' checksums.
};

}  // namespace gaussid
