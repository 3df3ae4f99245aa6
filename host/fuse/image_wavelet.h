#pragma once

#include "gaussid/image_fusion.h"

namespace gaussid {

/// Overwrites `visible` with the fusion of two images of one size.
void fuse_by_wavelet(FloatRows visible, ConstFloatRows thermal, Wavelet wavelet, int levels);

}  // namespace gaussid
