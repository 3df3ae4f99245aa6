#pragma once

// The descriptor in double precision and plain loops: what every other way is checked against.

#include <memory>
#include <span>

#include "kernels/describer.h"
#include "kernels/math/plan.h"

namespace gaussid::reference {

std::unique_ptr<Describer> make_describer(const math::Plan& plan);

/// Writes a block's strips into the descriptor `row`, from the vectors of the grid's cells, a row each.
void summarize_regions(const math::Plan& plan, const math::BlockPlan& block, MatrixView<const double> cells,
                       std::span<float> row);

}  // namespace gaussid::reference
