#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <set>

#include "gaussid/error.h"
#include "gaussid/gray.h"
#include "gaussid/image_fusion.h"
#include "host/core/parallel.h"
#include "host/core/text.h"
#include "host/image/codecs.h"
#include "host/image/stretch.h"
#include "host/io/folder_draft.h"
#include "host/io/image_files.h"
#include "host/pipeline/image_pairs.h"

namespace gaussid {
namespace {

using namespace std::string_view_literals;

/// A PNG text chunk with its length and CRC. It follows the header of each fused image, and marks it as ours to
/// replace.
constexpr std::string_view kMark = "\0\0\0\x1ctEXtSoftware\0gaussid fuse images\x6d\x0a\x89\x89"sv;
constexpr Index kPngHeaderBytes = 33;

class PairFuser {
 public:
  explicit PairFuser(const ImageFusionOptions& options) : options_(options) {}

  /// The bytes of the output file. Any thread may call it.
  std::string operator()(const ImagePair& pair) {
    const Image visible = read_image(pair.visible), thermal = read_image(pair.thermal);
    if (!options_.stretch && (looks_flat(visible) || looks_flat(thermal))) ++faint_;
    try {
      const std::vector<std::uint8_t> png = encode_png(fuse_images(visible, thermal, options_));
      return std::string(png.begin(), png.end()).insert(kPngHeaderBytes, kMark);
    } catch (const ImageError& failure) {
      throw ImageError(fmt::format("{} and {}: {}", pair.visible, pair.thermal, failure.what()));
    }
  }

  void advise(const Monitor& monitor) const {
    if (faint_ == 0) return;
    monitor.notice(
        fmt::format("in {} a 16-bit image fills little of its range; --stretch gives both images full contrast",
                    counted(faint_, "pair")));
  }

 private:
  static bool looks_flat(const Image& image) {
    return !image.fine_gray.empty() && is_faint(level_range({image.fine_gray.data(), image.height, image.width}));
  }

  ImageFusionOptions options_;
  std::atomic<Index> faint_ = 0;
};

void require_replaceable(const fs::path& target) {
  if (!fs::exists(fs::symlink_status(target))) return;
  if (fs::is_regular_file(target) && read_start(target, kPngHeaderBytes + std::ssize(kMark)).ends_with(kMark)) return;
  throw Error(target.string() + ": it is not a fused image of gaussid's, and is left alone; name another output");
}

bool lies_within(const fs::path& inner, const fs::path& outer) {
  const fs::path a = fs::weakly_canonical(absolute_path(inner)), b = fs::weakly_canonical(absolute_path(outer));
  return std::mismatch(b.begin(), b.end(), a.begin(), a.end()).first == b.end();
}

void require_apart(const fs::path& input, const fs::path& output) {
  if (!lies_within(input, output) && !lies_within(output, input)) return;
  throw Error(
      fmt::format("{}: the output overlaps the input {}; name another output", output.string(), input.string()));
}

void fuse_two_files(const fs::path& visible, const fs::path& thermal, fs::path output, PairFuser& fuse) {
  if (!output.has_filename() || fs::is_directory(output)) output /= visible.filename().replace_extension(".png");
  for (const fs::path& input : {visible, thermal}) require_apart(input, output);
  require_replaceable(output);
  if (extension_of(output.string()) != ".png") {
    throw OptionError(output.string() + ": fused images are PNG files; end the name in .png");
  }
  replace_file(output, fuse({visible, thermal}));
}

void write_draft(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  const File file = File::open_for_writing(path);
  file.write(0, bytes);
  file.start_flush(0, std::ssize(bytes));
}

/// An image must be on the disk before it replaces an earlier one.
void make_way(const fs::path& folder, const fs::path& committed) {
  for (const std::string& image : list_images(committed)) {
    const fs::path target = folder / fs::path(image).lexically_relative(committed);
    if (!fs::exists(fs::symlink_status(target))) continue;
    require_replaceable(target);
    File::open(image).sync();
  }
}

std::string target_of(const ImagePair& pair, const std::string& output) {
  return fmt::format("{}/{}.png", output, pair.name);
}

/// Any other image in the output would become part of the fused dataset.
void require_only_targets(const std::string& output, const std::vector<ImagePair>& pairs) {
  std::set<std::string> targets;
  for (const ImagePair& pair : pairs) targets.insert(target_of(pair, output));
  for (const std::string& target : targets) require_replaceable(target);
  const std::vector<std::string> present = list_images(output);
  for (const std::string& path : present) {
    if (!targets.contains(path))
      throw Error(path + ": these inputs do not give this image; remove it, or name another output");
  }
  if (present.empty()) return;
  for (const ImagePair& pair : pairs) {
    for (const std::string& input : {pair.visible, pair.thermal}) require_apart(input, output);
  }
}

FusedFiles fuse_two_folders(const fs::path& visible, const fs::path& thermal, const fs::path& output, PairFuser& fuse,
                            bool skip_unusable, const Monitor& monitor) {
  for (const fs::path& input : {visible, thermal}) require_apart(input, output);
  const ImagePairs found = pair_images(absolute_path(visible), absolute_path(thermal), monitor);
  const std::string folder = absolute_path(output);
  const FolderDraft draft(folder, {kFusedDraft, make_way});
  require_only_targets(folder, found.pairs);

  const Index count = std::ssize(found.pairs);
  std::vector<std::string> failures(count);
  std::mutex progress;
  Index done = 0;
  parallel_for(count, [&](Index i) {
    try {
      write_draft(target_of(found.pairs[i], draft.path()), fuse(found.pairs[i]));
    } catch (const ImageError& failure) {
      failures[i] = failure.what();
    }
    const std::lock_guard guard(progress);
    if (monitor.on_progress) monitor.on_progress("fuse", ++done, count);
  });

  FusedFiles result{.unpaired = found.unpaired};
  std::copy_if(failures.begin(), failures.end(), std::back_inserter(result.skipped),
               [](const std::string& why) { return !why.empty(); });
  result.fused = count - std::ssize(result.skipped);
  if (result.fused == 0) throw Error(fmt::format("no pair can be fused. {}", result.skipped.front()));
  for (const std::string& why : result.skipped) monitor.notice(why);
  if (result.fused < count && !skip_unusable) {
    throw Error(
        fmt::format("{} of {} pairs cannot be fused, and --skip-unreadable would leave them out. The first is {}",
                    result.skipped.size(), count, result.skipped.front()));
  }
  for (Index i = 0; i < count; ++i) {
    if (!failures[i].empty()) fs::remove(target_of(found.pairs[i], folder));  // It would pass for this run's.
  }
  draft.commit();
  return result;
}

}  // namespace

FusedFiles fuse_image_files(const fs::path& visible, const fs::path& thermal, const fs::path& output,
                            const ImageFusionOptions& options, bool skip_unusable, const Monitor& monitor) {
  validate(options);
  if (output.empty()) throw OptionError("the output's name is empty");
  for (const fs::path& input : {visible, thermal}) {
    if (!fs::exists(input)) throw Error(input.string() + ": there is no such file or folder");
  }
  if (fs::is_directory(visible) != fs::is_directory(thermal)) {
    throw Error(
        fmt::format("{} and {}: give two images or two folders, not one of each", visible.string(), thermal.string()));
  }
  PairFuser fuse(options);
  FusedFiles result{.fused = 1};
  if (fs::is_directory(visible)) {
    result = fuse_two_folders(visible, thermal, output, fuse, skip_unusable, monitor);
  } else {
    fuse_two_files(visible, thermal, output, fuse);
  }
  fuse.advise(monitor);
  return result;
}

}  // namespace gaussid
