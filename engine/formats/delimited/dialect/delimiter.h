// Which delimiter a file has.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/delimited/sample.h"

namespace cleave::engine {

// The start of the file, read with that delimiter.
using Sampler = std::function<Sample(const std::optional<simd::Delimiter>& delimiter)>;

// Those that the start of a file might have: the usual four first.
std::vector<simd::Delimiter> possible_delimiters(std::string_view text);

// The reading with the most even number of cells, or else one column. Throws where two are as good.
Sample choose_delimiter(const std::vector<simd::Delimiter>& possible, const Sampler& sample_with,
                        const std::string& path);

// Throws if the records of this text end in a control byte, and not at its line ends.
void refuse_control_ends(std::string_view text, bool whole, const Sample& by_lines, const std::string& path);

// As a message shows it: ',' or tab or none.
std::string delimiter_name(const std::optional<simd::Delimiter>& delimiter);

}  // namespace cleave::engine
