#pragma once

#include "gaussid/model.h"

namespace gaussid {

/// Which of that many training images stand for them all.
std::vector<Index> cohort_rows(Index images);

Hubness make_hubness(double strength, Matrix<float> cohort);

void push_out_hubs(const Hubness& hubness, FloatRows vectors);

}  // namespace gaussid
