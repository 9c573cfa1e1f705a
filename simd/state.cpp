#include "state.h"

namespace cleave::simd {

State State::inside_plain_field() { return {plain}; }
State State::inside_quotes() { return {quoted}; }
bool State::in_quotes() const { return place_of(*this) == quoted; }

void Summary::add(const Summary& later, size_t offset) {
  records += later.records;
  inner_lines += later.inner_lines;
  for (const auto seen : {&Summary::lf_end, &Summary::crlf_end, &Summary::may_be_empty, &Summary::non_ascii,
                          &Summary::loose_quote, &Summary::quoted_break}) {
    this->*seen = this->*seen || later.*seen;
  }
  for (const auto sign : {&Summary::text_after_multiline_field, &Summary::text_after_backslash_quote}) {
    if (this->*sign == nowhere && later.*sign != nowhere) this->*sign = offset + later.*sign;
  }
}

}  // namespace cleave::simd
