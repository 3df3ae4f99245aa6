#include "host/io/image_files.h"

#include <dirent.h>
#include <fmt/core.h>

#include <algorithm>

#include "gaussid/error.h"
#include "host/core/text.h"
#include "host/image/codecs.h"
#include "host/io/file.h"

namespace gaussid {
namespace {

// Also formats that cannot be decoded: a photograph must be reported, not passed over.
constexpr std::string_view kImageExtensions[] = {".jpg",  ".jpeg", ".jpe", ".jfif", ".png", ".bmp",  ".gif",  ".tif",
                                                 ".tiff", ".webp", ".pgm", ".ppm",  ".pnm", ".heic", ".avif", ".jp2"};

// No image within the pixel limit needs more.
constexpr Index kMaxImageFileBytes = 12 * kMaxImagePixels;

Bytes bytes_of(const std::string& text) { return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()}; }

void collect_images(const std::string& folder, std::vector<fs::path>& ancestors, std::vector<std::string>& images) {
  fs::path real = fs::canonical(folder);
  const auto leads_back = [&](const fs::path& ancestor) {
    return std::mismatch(real.begin(), real.end(), ancestor.begin(), ancestor.end()).first == real.end();
  };
  if (std::any_of(ancestors.begin(), ancestors.end(), leads_back)) return;
  ancestors.push_back(std::move(real));
  const FolderEntries entries = list_folder(folder);
  auto subfolder = entries.folders.begin();
  const auto descend_before = [&](const std::string* file) {
    for (; subfolder != entries.folders.end() && (file == nullptr || natural_less(*subfolder, *file)); ++subfolder) {
      collect_images(folder + '/' + *subfolder, ancestors, images);
    }
  };
  for (const std::string& file : entries.files) {
    descend_before(&file);
    std::string path = fmt::format("{}/{}", folder, file);
    if (is_image(path)) images.push_back(std::move(path));
  }
  descend_before(nullptr);
  ancestors.pop_back();
}

class ImageFiles final : public ImageSource {
 public:
  Image read(const std::string& path) const override { return read_image_at(path); }
  std::uint64_t stamp(const std::string& path) const override { return file_stamp(path); }

  static Image read_image_at(const std::string& path) {
    try {
      const File file = File::open(path);
      const Index size = file.size();
      if (size > kMaxImageFileBytes) throw ImageError("the file is too large to be an image within the pixel limit");
      std::string bytes(size, '\0');
      file.read(0, bytes.data(), size);
      return decode_image(bytes_of(bytes));
    } catch (const ImageError& failure) {
      throw ImageError(fmt::format("{}: {}", path, failure.what()));
    } catch (const Error& failure) {
      throw ImageError(failure.what());
    }
  }
};

}  // namespace

bool is_image(const std::string& path) {
  if (std::count(std::begin(kImageExtensions), std::end(kImageExtensions), extension_of(path)) > 0) return true;
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && has_image_signature(bytes_of(read_start(path, kSignatureBytes)));
}

Image read_image(const fs::path& path) { return ImageFiles::read_image_at(path); }

std::shared_ptr<const ImageSource> image_files() {
  static const auto kFiles = std::make_shared<const ImageFiles>();
  return kFiles;
}

FolderEntries list_folder(const std::string& folder) {
  // std::filesystem's iterator is several times slower, which shows at half a million files.
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(folder.c_str()), closedir);
  if (!directory) throw Error(fmt::format("{}: {}", folder, std::generic_category().message(errno)));
  FolderEntries entries;
  while (const dirent* entry = readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    if (name.starts_with('.') || name == "__MACOSX" || name == "@eaDir") continue;
    std::error_code ignored;
    const bool is_folder =
        entry->d_type == DT_DIR || (entry->d_type != DT_REG && fs::is_directory(fs::path(folder) / name, ignored));
    (is_folder ? entries.folders : entries.files).emplace_back(name);
  }
  std::sort(entries.folders.begin(), entries.folders.end(), natural_less);
  std::sort(entries.files.begin(), entries.files.end(), natural_less);
  return entries;
}

std::vector<std::string> list_images(const std::string& folder) {
  std::vector<fs::path> ancestors;
  std::vector<std::string> images;
  collect_images(folder, ancestors, images);
  return images;
}

std::string extension_of(std::string_view path) {
  const std::string_view name = file_name(path);
  return lowercase(name.substr(std::min(name.rfind('.'), name.size())));
}

}  // namespace gaussid
