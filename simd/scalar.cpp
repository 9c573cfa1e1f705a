#include "scalar.h"

#include <algorithm>

#include "simd/bits.h"
#include "state.h"

namespace cleave::simd {
namespace {

enum class Boundary { none, field, record };

class Machine {
 public:
  Machine(const Alphabet& alphabet, State state) : alphabet_(alphabet), state_(state) {}

  State state() const { return state_; }
  const Summary& summary() const { return summary_; }

  // Takes the byte at position `at`, and says what it ends.
  [[gnu::always_inline]] Boundary step(unsigned char byte, size_t at) {
    summary_.non_ascii |= byte >= 0x80;
    summary_.may_be_empty |=
        alphabet_.cr_ends_records ||
        (place_of(state_) == record_start && (byte <= ' ' || byte == alphabet_.delimiter_start()));
    summary_.loose_quote |= !alphabet_.long_delimiter.empty();
    if (!alphabet_.long_delimiter.empty() && place_of(state_) != quoted && !has(state_, flag::escaped)) {
      if (const std::optional<Boundary> boundary = step_on_long_delimiter(byte, at)) return *boundary;
    }
    const FieldPosition place = place_of(state_);
    if (has(state_, flag::escaped)) {
      note_if_break(byte);
      state_.bits &= ~flag::escaped;
    } else if (place == quoted) {
      step_in_quotes(byte);
    } else if (byte == alphabet_.terminator) {
      return step_on_terminator();
    } else if (byte == alphabet_.cr) {
      return step_on_cr();
    } else if (byte == alphabet_.delimiter) {
      state_.bits = new_field();
      return Boundary::field;
    } else if (byte == alphabet_.quote && (at_field_start() || place == closed)) {
      summary_.loose_quote |= has(state_, flag::indented);
      state_.bits = quoted | (state_.bits & flag::multiline);
    } else if (byte == alphabet_.space) {
      summary_.loose_quote |= place == closed;
      state_.bits = at_field_start() && alphabet_.quote != Alphabet::unused ? field_start | flag::indented
                                                                            : after_padding();
    } else {
      summary_.loose_quote |= place == closed || byte == alphabet_.quote;
      step_on_text(byte, at);
    }
    return Boundary::none;
  }

 private:
  bool is_break(int byte) const { return byte == alphabet_.terminator || byte == alphabet_.cr; }
  void note_if_break(int byte) {
    summary_.quoted_break |= is_break(byte);
    summary_.inner_lines += byte == alphabet_.terminator ? 1 : 0;
  }
  bool at_field_start() const { return place_of(state_) == record_start || place_of(state_) == field_start; }
  uint32_t new_field() const { return alphabet_.quote == Alphabet::unused ? plain : field_start; }

  // Spaces and lone CRs after a closing quote are no sign of anything, but text behind them still is.
  uint32_t after_padding() const {
    return has(state_, flag::suspect) ? trailing | (state_.bits & flag::suspect) : plain;
  }

  void step_in_quotes(int byte) {
    if (byte == alphabet_.quote) {
      state_.bits = closed | (state_.bits & flag::suspect);
      return;
    }
    state_.bits &= ~flag::backslash;
    if (byte == alphabet_.backslash) state_.bits |= flag::backslash;
    if (byte == alphabet_.escape) state_.bits |= flag::escaped;
    note_if_break(byte);
    if (byte == alphabet_.terminator || (byte == alphabet_.cr && alphabet_.cr_ends_records))
      state_.bits |= flag::multiline;
  }

  // Nothing, for a byte that is no part of it. Until the match is whole or fails, its bytes are padding.
  std::optional<Boundary> step_on_long_delimiter(char byte, size_t at) {
    const size_t before = matched_bytes(state_);
    const size_t matched = alphabet_.match_delimiter(before, byte);
    if (before != 0 && matched != before + 1)
      step_on_text(static_cast<unsigned char>(alphabet_.long_delimiter[0]), at);
    if (matched == 0) return std::nullopt;
    const bool is_whole = matched == alphabet_.long_delimiter.size();
    state_.bits = is_whole ? new_field() : after_padding() | static_cast<uint32_t>(matched) << matched_shift;
    return is_whole ? Boundary::field : Boundary::none;
  }

  Boundary step_on_terminator() {
    const bool after_cr = has(state_, flag::after_cr);
    if (after_cr && alphabet_.cr_ends_records) {
      state_.bits = record_start;
      return Boundary::none;
    }
    (after_cr ? summary_.crlf_end : summary_.lf_end) = true;
    return end_record(record_start);
  }

  Boundary step_on_cr() {
    if (alphabet_.cr_ends_records) {
      summary_.crlf_end = true;
      return end_record(record_start | flag::after_cr);
    }
    state_.bits = after_padding() | flag::after_cr;
    return Boundary::none;
  }

  Boundary end_record(uint32_t next) {
    ++summary_.records;
    state_.bits = next;
    return Boundary::record;
  }

  void step_on_text(int byte, size_t at) {
    if (has(state_, flag::multiline)) {
      summary_.text_after_multiline_field = std::min(summary_.text_after_multiline_field, at);
    }
    if (has(state_, flag::backslash)) {
      summary_.text_after_backslash_quote = std::min(summary_.text_after_backslash_quote, at);
    }
    state_.bits = plain | (byte == alphabet_.escape && !alphabet_.escapes_only_in_quotes ? flag::escaped : 0);
  }

  Alphabet alphabet_;
  State state_;
  Summary summary_;
};

}  // namespace

Summary scan_scalar(const Dialect& dialect, State& state, std::string_view bytes, uint64_t* ends,
                    uint64_t* delimiters) {
  const size_t words = (bytes.size() + 63) / 64;
  std::fill_n(ends, words, 0);
  if (delimiters != nullptr) std::fill_n(delimiters, words, 0);

  Machine machine(Alphabet(dialect), state);
  for (size_t at = 0; at < bytes.size(); ++at) {
    const Boundary boundary = machine.step(bytes[at], at);
    if (boundary == Boundary::record) set_bit(ends, at);
    if (boundary == Boundary::field && delimiters != nullptr) set_bit(delimiters, at);
  }
  state = machine.state();
  return machine.summary();
}

State state_after(const Alphabet& alphabet, State state, std::string_view bytes) {
  Machine machine(alphabet, state);
  for (const char byte : bytes) machine.step(byte, 0);
  return machine.state();
}

}  // namespace cleave::simd
