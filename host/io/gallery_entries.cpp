// What needs a gallery's file, but neither images nor its vectors.

#include <fmt/core.h>

#include "gaussid/gallery.h"
#include "host/io/boxes.h"
#include "host/io/file.h"
#include "host/io/gallery_file.h"

namespace gaussid {
namespace {

Index remove_each(const fs::path& gallery, std::span<const std::string> names, const char* what,
                  const std::function<Index(GalleryFile&, const std::string&)>& remove) {
  GalleryFile file(gallery, GalleryFile::kWrite);
  const Index before = file.size();
  // Longer names first, so that a file is still there when its folder is named too.
  std::vector<std::string> ordered(names.begin(), names.end());
  std::sort(ordered.rbegin(), ordered.rend());
  ordered.erase(std::unique(ordered.begin(), ordered.end()), ordered.end());
  for (const std::string& name : ordered) {
    if (!name.empty() && remove(file, name) > 0) continue;
    throw Error(fmt::format("{} has no {} '{}', so nothing was removed; gaussid gallery list shows what it has",
                            gallery.string(), what, name));
  }
  file.commit();
  return before - file.size();
}

}  // namespace

Index remove_images(const fs::path& gallery, std::span<const std::string> names) {
  return remove_each(gallery, names, "image", [](GalleryFile& file, const std::string& name) {
    const Sample row = row_named(name);
    const auto remove = [&](const std::string& path) {
      return row.box ? file.remove_box(path, *row.box) : file.remove_below(path);
    };
    // The paths of foreign features are as their list spelled them.
    const Index count = remove(row.path);
    return count > 0 ? count : remove(absolute_path(row.path));
  });
}

Index remove_identities(const fs::path& gallery, std::span<const std::string> identities) {
  return remove_each(gallery, identities, "identity", &GalleryFile::remove_identity);
}

std::vector<Sample> list_gallery(const fs::path& gallery) {
  std::vector<Sample> samples;
  GalleryFile(gallery, GalleryFile::kRead).for_each_entry([&](const GalleryEntry& entry) {
    samples.push_back(entry.sample());
  });
  return samples;
}

Model gallery_model(const fs::path& gallery) { return GalleryFile(gallery, GalleryFile::kRead).model(); }

}  // namespace gaussid
