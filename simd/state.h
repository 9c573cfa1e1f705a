// What the bits of a State mean: one place, and flags that are set only where they can still matter.
#pragma once

#include <cstdint>

#include "simd/scan.h"

namespace cleave::simd {

enum FieldPosition : uint32_t {
  record_start,
  field_start,  // nothing but spaces so far, so a quote would open; only in dialects that have a quote
  plain,
  quoted,
  closed,    // just after a quote that closes the field, unless the next byte doubles it
  trailing,  // in the spaces after a closing quote, where text would be a sign of the wrong dialect
};

inline constexpr uint32_t place_bits = 7;

namespace flag {
inline constexpr uint32_t escaped = 1U << 3;    // the next byte is protected
inline constexpr uint32_t after_cr = 1U << 4;   // the last byte was a CR, neither quoted nor escaped
inline constexpr uint32_t multiline = 1U << 5;  // the quoted field spans lines
inline constexpr uint32_t backslash = 1U << 6;  // one stands before the next quote, or the closing one
inline constexpr uint32_t indented = 1U << 7;   // the field has started with spaces
inline constexpr uint32_t suspect = multiline | backslash;
}  // namespace flag

// The bits from here on count how many bytes of a long delimiter have just been seen.
inline constexpr uint32_t matched_shift = 8;

inline size_t matched_bytes(State state) { return state.bits >> matched_shift; }
inline FieldPosition place_of(State state) { return static_cast<FieldPosition>(state.bits & place_bits); }
inline bool in_quoted_field(State state) { return place_of(state) >= quoted; }  // or just behind one
inline bool has(State state, uint32_t flags) { return (state.bits & flags) != 0; }

}  // namespace cleave::simd
