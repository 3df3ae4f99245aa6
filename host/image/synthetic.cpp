#include "host/image/synthetic.h"

#include <array>
#include <cmath>

#include "host/core/random.h"
#include "host/image/codecs.h"

namespace gaussid {
namespace {

using Rgb = std::array<double, 3>;

Rgb random_color(Random& random, double tint) {
  const double gray = random.uniform(40, 190);
  return {gray + random.uniform(-tint, tint), gray + random.uniform(-tint, tint), gray + random.uniform(-tint, tint)};
}

}  // namespace

Image synthetic_person(int identity, int camera, int shot) {
  Random wardrobe(identity), lighting(~static_cast<std::uint64_t>(camera));
  Random scene(Random(identity).next() + std::uint64_t{1'000'003} * camera + shot);
  const Rgb hair = random_color(wardrobe, 15), shirt = random_color(wardrobe, 45), trim = random_color(wardrobe, 45);
  const Rgb trousers = random_color(wardrobe, 20), skin{205, 160, 130};
  const double stripe = wardrobe.uniform(4, 40), build = wardrobe.uniform(12, 17), waist = wardrobe.uniform(62, 74);
  const Rgb wall = random_color(scene, 25), floor = random_color(scene, 15);
  const double middle = scene.uniform(26, 38), top = scene.uniform(-4, 4), horizon = scene.uniform(30, 100);
  const double step = scene.uniform(0, 0.15), exposure = scene.uniform(0.75, 1.2);
  const Rgb gain{lighting.uniform(0.75, 1.2), lighting.uniform(0.75, 1.2), lighting.uniform(0.75, 1.2)};

  const auto color_at = [&](double y, double side) -> const Rgb& {
    if (std::hypot(side / 7, (y - 14) / 9) < 1) return y < 11 ? hair : skin;
    if (y >= 23 && y < waist && side < build) return std::fmod(y, stripe) < stripe / 3 ? trim : shirt;
    if (y >= waist && y < 122 && std::abs(side - 6 - step * (y - waist)) < 5.5) return trousers;
    return y < horizon ? wall : floor;
  };
  Image image = blank_image(128, 64);
  std::uint8_t* out = image.rgb.data();
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const Rgb& color = color_at(y - top, std::abs(x - middle));
      for (int c = 0; c < 3; ++c) {
        *out++ =
            static_cast<std::uint8_t>(std::clamp(color[c] * gain[c] * exposure + scene.uniform(-8, 8), 0.0, 255.0));
      }
    }
  }
  return image;
}

}  // namespace gaussid
