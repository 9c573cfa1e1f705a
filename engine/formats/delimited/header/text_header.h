// Whether a record is a header, where no column has numbers, dates or the like to show it.
#pragma once

#include "formats/delimited/header/header.h"

namespace cleave::engine {

// Goes by whether its cells read as names, and by whether they have the form of the cells below them.
Evidence weigh_text_header(const Row& first, Rows below, const simd::Dialect& dialect);

// Whether a cell of the first record is a numbered code like all those below it.
bool continues_a_series(const Row& first, Rows below, const simd::Dialect& dialect);

}  // namespace cleave::engine
