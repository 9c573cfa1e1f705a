// A caller's PieceRule as one of the loop's cut rules.
#pragma once

#include <memory>

#include "cleave/pieces.hpp"
#include "loop/parts/rules.h"

namespace cleave::engine {

// `rule` must outlive the result.
std::unique_ptr<CutRule> adapt_rule(PieceRule& rule, uint64_t header_bytes, bool keeps_records_whole);

}  // namespace cleave::engine
