// Whether a record is a header, and what stands right under it.
#pragma once

#include <vector>

#include "formats/delimited/header/values.h"
#include "formats/delimited/sample.h"

namespace cleave::engine {

enum class Evidence {
  header,    // it reads as names, or differs in form from the rows
  data,      // it has the form of the rows
  none,      // nothing to go by
  conflict,  // some of each
};

// What the rows below say of the first one.
Evidence weigh_header(Rows rows, const simd::Dialect& dialect);

// Whether the second row is dashes that underline the first.
bool has_underline(Rows rows);

// Whether the second row is text, such as units, above columns of numbers.
bool has_units(Rows rows, const simd::Dialect& dialect);

// The kind that nearly all of each column has, or ValueKind::text. Rows that repeat `header` do not count.
std::vector<ValueKind> column_kinds(Rows rows, size_t width, const simd::Dialect& dialect,
                                    const Row* header = nullptr);

// Whether a row's numbers go up by one or are years, as those that name columns do.
bool counts_up(const Row& row, const simd::Dialect& dialect);

}  // namespace cleave::engine
