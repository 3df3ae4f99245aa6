#include "host/io/frames.h"

#include <fmt/core.h>

#include <atomic>
#include <map>
#include <mutex>
#include <unordered_map>

#include "gaussid/error.h"
#include "host/core/vectors.h"
#include "host/io/boxes.h"
#include "host/io/file.h"

namespace gaussid {
namespace {

Image cut(const Image& frame, const std::string& path, const Box& box) {
  try {
    return crop(frame, box);
  } catch (const ImageError& failure) {
    throw ImageError(
        fmt::format("{}: {} ({} wide, {} high)", row_name(path, box), failure.what(), frame.width, frame.height));
  }
}

template <class T>
Index bytes_of(const std::vector<T>& values) {
  return std::ssize(values) * Index{sizeof(T)};
}

Index bytes_of(const Image& image) { return bytes_of(image.rgb) + bytes_of(image.fine_gray); }

/// Images that wait to be used once: in memory while there is room, and else in a temporary file.
class Shelf {
 public:
  struct Item {
    Image image;  ///< Without pixels if they are in the file.
    Index offset = -1;
    bool fine = false;
  };

  explicit Shelf(Index most_bytes) : most_bytes_(most_bytes) {}

  /// Takes room in memory, if there is any left.
  bool reserve(Index bytes) {
    if (held_.fetch_add(bytes) < most_bytes_) return true;
    release(bytes);
    return false;
  }

  void release(Index bytes) { held_ -= bytes; }

  Item put(Image image) {
    if (reserve(bytes_of(image))) return {std::move(image)};
    std::call_once(opened_, [&] { file_.emplace(File::scratch()); });
    const Index offset = end_.fetch_add(bytes_of(image));
    file_->write(offset, image.rgb.data(), bytes_of(image.rgb));
    file_->write(offset + bytes_of(image.rgb), image.fine_gray.data(), bytes_of(image.fine_gray));
    return {{image.height, image.width}, offset, !image.fine_gray.empty()};
  }

  Image take(Item item) {
    Image& image = item.image;
    if (item.offset < 0) {
      release(bytes_of(image));
      return std::move(image);
    }
    const Index pixels = Index{image.height} * image.width;
    image.rgb.resize(3 * pixels);
    image.fine_gray.resize(item.fine ? pixels : 0);
    file_->read(item.offset, image.rgb.data(), bytes_of(image.rgb));
    file_->read(item.offset + bytes_of(image.rgb), image.fine_gray.data(), bytes_of(image.fine_gray));
    return std::move(image);
  }

 private:
  Index most_bytes_;
  std::atomic<Index> held_ = 0, end_ = 0;
  std::once_flag opened_;
  std::optional<File> file_;
};

class FrameCutter final : public ImageSource {
 public:
  FrameCutter(std::shared_ptr<const ImageSource> source, std::span<const Sample> samples, Index most_bytes)
      : source_(std::move(source)), shelf_(most_bytes) {
    for (const Sample& sample : samples) {
      if (sample.box) frames_[sample.path].boxes.push_back(*sample.box);
    }
  }

  Image read(const std::string& path) const override { return source_->read(path); }
  std::uint64_t stamp(const std::string& path) const override { return source_->stamp(path); }

  Image read_box(const std::string& path, const Box& box) const override {
    const auto found = frames_.find(path);
    if (found == frames_.end()) return source_->read_box(path, box);
    Frame& frame = found->second;
    const std::lock_guard lock(frame.mutex);
    auto waiting = frame.waiting.find(key_of(box));
    if (waiting == frame.waiting.end()) {
      if (std::count(frame.boxes.begin(), frame.boxes.end(), box) == 0) return cut(read(path), path, box);
      decode(path, frame);
      waiting = frame.waiting.find(key_of(box));
    }
    Part part = std::move(waiting->second);
    frame.waiting.erase(waiting);
    if (!part.failure.empty()) throw ImageError(part.failure);
    return part.whole ? cut(*part.whole, path, box) : shelf_.take(std::move(part.item));
  }

 private:
  using Key = std::array<int, 4>;

  /// A box between the decoding of its frame and its use. One of the three is set.
  struct Part {
    Shelf::Item item;
    std::shared_ptr<const Image> whole;
    std::string failure;
  };

  struct Frame {
    std::vector<Box> boxes;
    std::mutex mutex;
    std::multimap<Key, Part> waiting;
  };

  static Key key_of(const Box& box) { return {box.x, box.y, box.width, box.height}; }

  /// Keeps the frame itself if that is smaller than its boxes, and there is room.
  std::shared_ptr<const Image> kept_whole(Image& image, const std::vector<Box>& boxes) const {
    const double area = sum_of(std::ssize(boxes), [&](Index i) { return 1.0 * boxes[i].width * boxes[i].height; });
    const Index bytes = bytes_of(image);
    if (area < 1.0 * image.width * image.height || !shelf_.reserve(bytes)) return nullptr;
    return {new Image(std::move(image)), [&shelf = shelf_, bytes](const Image* whole) {
              shelf.release(bytes);
              delete whole;
            }};
  }

  /// Readies all boxes of the frame that are not waiting already from an earlier pass.
  void decode(const std::string& path, Frame& frame) const {
    std::vector<Box> boxes = frame.boxes;
    std::erase_if(boxes, [&](const Box& box) { return frame.waiting.contains(key_of(box)); });
    Image image;
    try {
      image = read(path);
    } catch (const ImageError& failure) {
      std::string_view reason = failure.what();
      if (reason.starts_with(path + ": ")) reason.remove_prefix(path.size() + 2);
      for (const Box& box : boxes) {
        frame.waiting.emplace(key_of(box), Part{.failure = fmt::format("{}: {}", row_name(path, box), reason)});
      }
      return;
    }
    const std::shared_ptr<const Image> whole = kept_whole(image, boxes);
    for (const Box& box : boxes) {
      Part part{.whole = whole};
      try {
        if (!whole) part.item = shelf_.put(cut(image, path, box));
      } catch (const ImageError& failure) {
        part.failure = failure.what();
      }
      frame.waiting.emplace(key_of(box), std::move(part));
    }
  }

  std::shared_ptr<const ImageSource> source_;
  mutable Shelf shelf_;
  mutable std::unordered_map<std::string, Frame> frames_;
};

}  // namespace

Image ImageSource::read_box(const std::string& path, const Box& box) const { return cut(read(path), path, box); }

Image Dataset::image(Index sample) const {
  const Sample& row = samples[sample];
  return row.box ? images->read_box(row.path, *row.box) : images->read(row.path);
}

std::shared_ptr<const ImageSource> decoding_once(std::shared_ptr<const ImageSource> frames,
                                                 std::span<const Sample> samples, Index most_bytes) {
  if (!frames || !has_boxes(samples)) return frames;
  return std::make_shared<FrameCutter>(std::move(frames), samples, most_bytes);
}

FrameOrder::FrameOrder(const Dataset& dataset, std::vector<Index> samples)
    : given_(dataset), samples_(std::move(samples)) {
  if (!dataset.images || !has_boxes(dataset.samples)) return;
  std::unordered_map<std::string_view, Index> first_of_frame;
  std::vector<Index> rank(dataset.size());
  for (const Index i : samples_) rank[i] = first_of_frame.try_emplace(dataset.samples[i].path, i).first->second;
  std::stable_sort(samples_.begin(), samples_.end(), [&](Index a, Index b) { return rank[a] < rank[b]; });
  own_ = dataset;
  own_->images = decoding_once(dataset.images, picked(dataset.samples, samples_));
}

}  // namespace gaussid
