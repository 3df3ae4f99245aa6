#pragma once

// A pixel's features are [y, M0, M1, M2, M3, color...].

#include <cstdint>

#include "gaussid/descriptor.h"
#include "kernels/math/lane.h"

namespace gaussid::math {

inline constexpr int kOrientations = 4;
inline constexpr int kFirstColorFeature = 1 + kOrientations;
inline constexpr int kMaxPixelFeatures = kFirstColorFeature + 3;
inline constexpr int kColorSpaces = 4;

GAUSSID_INLINE constexpr int pixel_feature_count(ColorSpace space) {
  return space == ColorSpace::nrng ? kMaxPixelFeatures - 1 : kMaxPixelFeatures;
}

/// The feature y of a row counted from 0.
template <class T>
GAUSSID_INLINE T row_position(T row, int height) {
  return (row + 1) / static_cast<T>(height);
}

/// BT.601 luma without its offset, 0 to 219. In integers, since rounding it differently changes gradients.
template <class Integer>
GAUSSID_INLINE Integer luma(Integer r, Integer g, Integer b) {
  return (65481 * r + 128553 * g + 24966 * b + 127500) / 255000;
}

GAUSSID_INLINE double srgb_to_linear(int level) {
  const double value = level / 255.0;
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

/// atan(x) for x in [0, 1]; in single precision by Abramowitz and Stegun's polynomial 4.4.49.
template <class T>
GAUSSID_INLINE T unit_arctangent(T x) {
  if constexpr (std::is_same_v<T, double>) {
    return std::atan(x);
  } else {
    const T z = x * x;
    const T high = ((0.0028662257F * z - 0.0161657367F) * z + 0.0429096138F) * z - 0.0752896400F;
    return x + x * z * ((((high * z + 0.1065626393F) * z - 0.1420889944F) * z + 0.1999355085F) * z - 0.3333314528F);
  }
}

/// cbrt(x) for x in [0.008, 1]; in single precision by one Halley step from a blend of the second and fourth roots.
template <class T>
GAUSSID_INLINE T unit_cube_root(T x) {
  if constexpr (std::is_same_v<T, double>) {
    return std::cbrt(x);
  } else {
    const T second = square_root(x);
    const T guess = 0.72711F * square_root(second) + 0.32435F * second - 0.04750F;
    const T cube = guess * guess * guess;
    return guess + guess * (x - cube) / (cube + cube + x);
  }
}

/// Votes a gradient, given in luma levels, linearly into the bins down, left, up and right.
template <class T>
GAUSSID_INLINE void oriented_gradient(T right, T up, T* bins) {
  const T across = magnitude(right);
  const T along = magnitude(up);
  const T length = square_root(right * right + up * up) * all<T>(1.0 / 235);
  const T slope = smaller(across, along) / larger(larger(across, along), all<T>(1));
  const T minor = length * unit_arctangent(slope) * all<T>(0.63661977236758134);
  const T horizontal = across < along ? minor : length - minor;
  const T vertical = across < along ? length - minor : minor;
  bins[0] = up < T{} ? vertical : T{};
  bins[1] = right < T{} ? horizontal : T{};
  bins[2] = up > T{} ? vertical : T{};
  bins[3] = right > T{} ? horizontal : T{};
}

template <class T>
struct Color {
  T level[3];   ///< R, G, B as whole numbers from 0 to 255.
  T linear[3];  ///< The same through srgb_to_linear.
};

template <class T>
GAUSSID_INLINE T lab_response(const T* linear, double red, double green, double blue) {
  const double white = red + green + blue;
  const T x = linear[0] * all<T>(red / white) + linear[1] * all<T>(green / white) + linear[2] * all<T>(blue / white);
  const T knee = all<T>(216.0 / 24389);
  return x > knee ? unit_cube_root(larger(x, knee)) : x * all<T>(841.0 / 108) + all<T>(4.0 / 29);
}

template <class T>
GAUSSID_INLINE void lab_features(const T* linear, T* out) {
  const T x = lab_response(linear, 0.412453, 0.357580, 0.180423);
  const T y = lab_response(linear, 0.212671, 0.715160, 0.072169);
  const T z = lab_response(linear, 0.019334, 0.119193, 0.950227);
  out[0] = all<T>(1.16) * y - all<T>(0.16);
  out[1] = all<T>(5) * (x - y) + all<T>(0.5);
  out[2] = all<T>(2) * (y - z) + all<T>(0.5);
}

template <class T>
GAUSSID_INLINE void hsv_features(T r, T g, T b, T* out) {
  const T value = larger(r, larger(g, b));
  const T chroma = value - smaller(r, smaller(g, b));
  // The numerator is a whole number, so the hue cannot flip between 0 and 1 where G = B.
  const T near_red = g < b ? g - b + all<T>(6) * chroma : g - b;
  const T elsewhere = g == value ? b - r + all<T>(2) * chroma : r - g + all<T>(4) * chroma;
  out[0] = (r == value ? near_red : elsewhere) / larger(all<T>(6) * chroma, all<T>(1));
  out[1] = chroma / larger(value, all<T>(1));
  out[2] = value * all<T>(1.0 / 255);
}

/// Writes three values; the third of nRnG is zero.
template <class T>
GAUSSID_INLINE void color_features(ColorSpace space, const Color<T>& color, T* out) {
  const T r = color.level[0], g = color.level[1], b = color.level[2];
  if (space == ColorSpace::rgb) {
    for (int c = 0; c < 3; ++c) out[c] = color.level[c] * all<T>(1.0 / 255);
  } else if (space == ColorSpace::lab) {
    lab_features(color.linear, out);
  } else if (space == ColorSpace::hsv) {
    hsv_features(r, g, b, out);
  } else {
    const T scale = reciprocal(larger(r + g + b, all<T>(1)));
    out[0] = r * scale;
    out[1] = g * scale;
    out[2] = T{};
  }
}

/// One pixel of one image, for the paths that work a pixel at a time. `linear` tabulates srgb_to_linear.
template <class T>
struct PixelReader {
  const std::uint8_t* rgb;
  int height, width;
  const T* linear;

  GAUSSID_INLINE void gradient(int y, int x, T* bins) const {
    oriented_gradient(static_cast<T>(luma_at(y, x + 1) - luma_at(y, x - 1)),
                      static_cast<T>(luma_at(y - 1, x) - luma_at(y + 1, x)), bins);
  }

  GAUSSID_INLINE Color<T> color(int y, int x) const {
    const std::uint8_t* p = at(y, x);
    return {{static_cast<T>(p[0]), static_cast<T>(p[1]), static_cast<T>(p[2])},
            {linear[p[0]], linear[p[1]], linear[p[2]]}};
  }

  /// Writes kMaxPixelFeatures values.
  GAUSSID_INLINE void features(ColorSpace space, int y, int x, T* out) const {
    out[0] = row_position(static_cast<T>(y), height);
    gradient(y, x, out + 1);
    color_features(space, color(y, x), out + kFirstColorFeature);
  }

  GAUSSID_INLINE const std::uint8_t* at(int y, int x) const { return rgb + 3 * (Index{y} * width + x); }
  GAUSSID_INLINE int luma_at(int y, int x) const {
    if (y < 0 || y >= height || x < 0 || x >= width) return 0;
    return luma<int>(at(y, x)[0], at(y, x)[1], at(y, x)[2]);
  }
};

}  // namespace gaussid::math
