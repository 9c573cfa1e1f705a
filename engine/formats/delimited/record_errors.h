// The errors that a record can meet, worded once for headers and rows alike.
#pragma once

#include <string>

#include "cleave/error.hpp"
#include "cleave/job.hpp"
#include "simd/scan.h"

namespace cleave::engine {

// The first sign of the wrong dialect that the format does not accept, or simd::nowhere.
size_t first_wrong_sign(const simd::Summary& summary, const Format& format);
Error wrong_dialect(const simd::Summary& summary, const std::string& path, Position position);

Error record_never_ends(bool in_quotes, const std::string& path, Position position);
Error record_too_long(bool in_quotes, const Format& format, const std::string& path, Position position);

}  // namespace cleave::engine
