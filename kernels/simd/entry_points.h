#pragma once

// The members of Kernels, for the instruction set that is being compiled.

#include "kernels/simd/kernels.h"

namespace gaussid::simd::GAUSSID_ISA {

std::size_t describe_workspace(const math::Plan& plan);
void describe(const DescribeJob& job);
Index screen(const ScreenJob& job);
std::size_t spectral_workspace(int n);
void spectral_single(const SpectralJob<float>& job);
void spectral_double(const SpectralJob<double>& job);
void resample_height(const ResampleJob& job);
void resample_width(const ResampleJob& job);
void levels_of_pixels(const std::uint8_t* rgb, Index count, float* levels);
void pixels_of_levels(const float* levels, Index count, std::uint8_t* rgb);
bool bytes_of_gray_pixels(const std::uint8_t* rgb, Index count, std::uint8_t* bytes);
void pair_sums(const PairJob& job);
void binary_patterns(const PatternJob& job);

}  // namespace gaussid::simd::GAUSSID_ISA
