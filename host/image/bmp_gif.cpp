#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_FAILURE_USERMSG
#ifdef __clang_analyzer__
#undef STB_IMAGE_IMPLEMENTATION
#undef STB_IMAGE_STATIC
#endif
#include <stb/stb_image.h>

#include <algorithm>
#include <memory>
#include <string>

#include "gaussid/error.h"
#include "host/image/codecs.h"

namespace gaussid {
namespace {

/// stb_image reads zeros past the end of its input; through callbacks, that can be noticed.
struct Source {
  Bytes rest;
  bool overrun = false;

  Bytes take(std::size_t count) {
    overrun = overrun || (rest.empty() && count > 0);
    const Bytes taken = rest.first(std::min(count, rest.size()));
    rest = rest.subspan(taken.size());
    return taken;
  }
};

constexpr stbi_io_callbacks kCallbacks{[](void* source, char* out, int count) {
                                         const Bytes taken = static_cast<Source*>(source)->take(count);
                                         std::copy(taken.begin(), taken.end(), out);
                                         return static_cast<int>(taken.size());
                                       },
                                       [](void* source, int count) { static_cast<Source*>(source)->take(count); },
                                       [](void* source) { return static_cast<Source*>(source)->rest.empty() ? 1 : 0; }};

}  // namespace

Image decode_bmp_or_gif(Bytes bytes) {
  if (is_run_length_bmp(bytes)) return decode_run_length_bmp(bytes);
  const std::string format = bytes[0] == 'B' ? "BMP" : "GIF";
  int width = 0, height = 0, channels = 0;
  Source header{bytes}, source{bytes};
  if (stbi_info_from_callbacks(&kCallbacks, &header, &width, &height, &channels) != 0) {
    check_image_size(std::abs(std::int64_t{height}), width);  // A top-down BMP's height is negative.
  }
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_callbacks(&kCallbacks, &source, &width, &height, &channels, 3), stbi_image_free);
  if (source.overrun) throw ImageError(format + " data ends early");
  if (!pixels) throw ImageError("unreadable " + format + ": " + stbi_failure_reason());
  Image image = blank_image(height, width);
  std::copy_n(pixels.get(), image.rgb.size(), image.rgb.data());
  return image;
}

}  // namespace gaussid
