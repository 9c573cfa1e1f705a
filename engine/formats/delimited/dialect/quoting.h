// How a file quotes and escapes its cells.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cleave/job.hpp"
#include "formats/delimited/sample.h"

namespace cleave::engine {

// The start of the file, read with the quote and the escape of that dialect.
using QuotingSampler = std::function<Sample(const simd::Dialect& quoting)>;

// The reading that the flags or the defaults give, unless it leaves the first records uneven and backslash
// escapes or single quotes do not. `usual` is how the other inputs are quoted, which is taken if it fits as
// well. Throws where two readings fit, or where inner quotes are not doubled.
Sample choose_quoting(std::string_view text, bool whole, const Format& format, const simd::Dialect& stated,
                      const simd::Dialect* usual, const QuotingSampler& sample_with, const std::string& path);

// A quick look at the start of an input: whether it is sure to read well in this dialect.
bool is_plainly_quoted_as(std::string_view text, const simd::Dialect& dialect);

// Whether a file may be read with the sample's quoting, because other files have that.
bool fits_unasked(const Sample& sample, std::string_view text, bool whole);

// Empty for the default.
std::string describe_quoting(const simd::Dialect& dialect);

}  // namespace cleave::engine
