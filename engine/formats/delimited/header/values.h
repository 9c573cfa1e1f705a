// What sort of thing a cell holds, as far as that tells a header from data.
#pragma once

#include <string_view>

#include "simd/scan.h"

namespace cleave::engine {

enum class ValueKind { nothing, text, number, date, email, uuid, url, kinds };

inline bool is_typed(ValueKind kind) { return kind > ValueKind::text; }

ValueKind kind_of(std::string_view cell, const simd::Dialect& dialect);

}  // namespace cleave::engine
