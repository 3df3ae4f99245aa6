#pragma once

#include "gaussid/image.h"

namespace gaussid {

/// A drawn figure, 128 x 64. Its clothes depend on the identity, its light on the camera, and the rest on the shot.
Image synthetic_person(int identity, int camera, int shot);

}  // namespace gaussid
