// The record rule as arithmetic on masks. Each stripe goes through a few short passes, and skips those that
// its bytes do not call for: a test for each stripe is predictable, where one for each 64 bytes is not.
// Highway includes this file once for each target, hence the odd guard.
#if defined(CLEAVE_SIMD_SCANNER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CLEAVE_SIMD_SCANNER_INL_H
#undef CLEAVE_SIMD_SCANNER_INL_H
#else
#define CLEAVE_SIMD_SCANNER_INL_H
#endif

#include <algorithm>
#include <utility>

#include "alphabet.h"
#include "highway/masks-inl.h"
#include "scalar.h"
#include "simd/bits.h"
#include "state.h"

HWY_BEFORE_NAMESPACE();
namespace cleave::simd::HWY_NAMESPACE {

// What a CR can do in a stripe.
enum class Cr { absent, may_lead_lf, ends_records };

// Unchecked quotes may include some that are plain text.
enum class Quotes { absent, unchecked, checked };

class Scanner {
 public:
  Scanner(const Dialect& dialect, State state) : dialect_(dialect), alphabet_(dialect), state_(state) {}

  State state() const { return state_; }
  const Summary& summary() const { return summary_; }

  void scan_stripe(std::string_view bytes, size_t offset, uint64_t* ends, uint64_t* delimiters) {
    stripe_.assign(bytes);
    word_count_ = stripe_.word_count();
    seen_ = {};
    recall_state();
    find_escaped_bytes();
    const bool has_cr = find_punctuation(delimiters != nullptr);

    if (!has_cr) {
      find_records<Cr::absent>();
    } else if (alphabet_.cr_ends_records) {
      find_records<Cr::ends_records>();
    } else {
      find_records<Cr::may_lead_lf>();
    }
    if (is_beyond_masks())
      return summary_.add(scan_scalar(dialect_, state_, bytes, ends, delimiters), offset);

    seen_.may_be_empty = alphabet_.cr_ends_records || has_empty_start();
    seen_.loose_quote |=
        has_long_delimiter() || (quoting_ && has(state_, flag::indented) && test_bit(quotes_.words(), 0));
    summary_.add(seen_, offset);
    std::copy_n(ends_.words(), word_count_, ends);
    if (delimiters != nullptr) {
      if (quoting_) delimiters_.remove(word_count_, inside_);
      std::copy_n(delimiters_.words(), word_count_, delimiters);
    }
    state_ = exit_state(has_cr);
  }

 private:
  bool has_long_delimiter() const { return !alphabet_.long_delimiter.empty(); }

  // Turns the state into bytes that could have stood before the stripe.
  void recall_state() {
    const FieldPosition place = place_of(state_);
    terminators_.set_history(place == record_start);
    ends_.set_history(place == record_start);
    crs_.set_history(has(state_, flag::after_cr));
    delimiters_.set_history(place == field_start);
    quotes_.set_history(place == closed);
  }

  // The masks cannot handle an escape that applies only inside quotes, or a partly matched long delimiter.
  // Such stripes go to the scalar scanner.
  bool is_beyond_masks() const {
    if (has_long_delimiter()) {
      const bool has_sign =
          std::min(seen_.text_after_multiline_field, seen_.text_after_backslash_quote) != nowhere;
      return escaping_ || has_sign || has(state_, flag::suspect);
    }
    return escaping_ && alphabet_.escapes_only_in_quotes && protects_outside_quotes();
  }

  HWY_NOINLINE bool protects_outside_quotes() const {
    const std::string_view bytes = stripe_.bytes();
    for (size_t at = 0; (at = first_bit(escaped_.words(), at, bytes.size())) != nowhere; ++at) {
      const int byte = static_cast<unsigned char>(bytes[at]);
      const bool is_special =
          byte == alphabet_.terminator || byte == alphabet_.delimiter || depends_on_history(byte);
      if (is_special && !(quoting_ && test_bit(inside_.words(), at))) return true;
    }
    return false;
  }

  bool has_empty_start() const {
    const Mask& more = starts_lack_delimiters_ ? delimiters_ : empty_starts_;
    Words found = no_bits();
    for (size_t word = 0; word < word_count_; word += word_lanes)
      found |= after(ends_, word) & (empty_starts_.at(word) | more.at(word));
    return any(found);
  }

  // Marks the last byte of each match in `delimiters_`, and the others in `delimiter_leads_`.
  HWY_NOINLINE void find_long_delimiters() {
    const std::string_view bytes = stripe_.bytes();
    const std::string_view delimiter = alphabet_.long_delimiter;
    delimiters_.fill(word_count_, false);
    delimiter_leads_.fill(word_count_, false);
    const auto mark = [&](size_t first, size_t last) {
      for (size_t at = first; at < last; ++at) set_bit(delimiter_leads_.words(), at);
      set_bit(delimiters_.words(), last);
    };
    size_t at = 0;
    for (size_t matched = matched_bytes(state_); matched != 0 && at < bytes.size(); ++at) {
      matched = alphabet_.match_delimiter(matched, bytes[at]);
      if (matched == delimiter.size()) mark(at + 1 - std::min(at + 1, std::exchange(matched, 0)), at);
    }
    while ((at = first_bit(empty_starts_.words(), at, bytes.size())) != nowhere) {
      size_t same = 0;
      while (same < delimiter.size() && at + same < bytes.size() && bytes[at + same] == delimiter[same])
        ++same;
      if (same == delimiter.size()) mark(at, at + same - 1);
      at += same == delimiter.size() ? same : 1;
    }
  }

  // Finds the bytes of one kind that no escape protects, and says whether there were protected ones too.
  HWY_NOINLINE bool find(int byte, Mask& mask) {
    if (byte == Alphabet::unused) {
      mask.fill(word_count_, false);
      return false;
    }
    stripe_.find({{byte, &mask}});
    return escaping_ && mask.remove(word_count_, escaped_);
  }

  // In a run of escapes, every second one is itself protected. Subtracting the run from an alternating
  // pattern inverts the pattern just where the run starts on the other parity.
  void find_escaped_bytes() {
    escaping_ = false;
    if (alphabet_.escape == Alphabet::unused) return;
    find(alphabet_.escape, escaped_);
    const size_t word_count = word_count_;
    uint64_t carry = has(state_, flag::escaped);
    escaping_ = carry != 0 || escaped_.any_set(word_count);
    if (!escaping_) return;

    constexpr uint64_t odd_bits = 0xAAAA'AAAA'AAAA'AAAA;
    for (size_t word = 0; word < word_count; ++word) {
      const uint64_t escapes = escaped_[word] & ~carry;
      const uint64_t active = (((escapes << 1 | odd_bits) - escapes) ^ odd_bits) & escapes;
      escaped_[word] = after(active, carry);
    }
  }

  // Fills the masks that this stripe needs, and says whether `crs_` is among them.
  bool find_punctuation(bool wants_delimiters) {
    const Search terminators{alphabet_.terminator, &terminators_};
    const Search quotes{alphabet_.quote, &quotes_};
    const Search delimiters{alphabet_.delimiter, &delimiters_};
    const bool has_quote = alphabet_.quote != Alphabet::unused;
    const SpaceSearch<true> empty_starts{std::max(0, alphabet_.delimiter_start()), &empty_starts_};
    const SpaceSearch<false> spaces{0, &empty_starts_};
    // Quotes call for delimiters. One pass for both is quicker, and the last stripe foretells this one.
    const bool one_pass =
        has_quote && alphabet_.delimiter != Alphabet::unused && (quoting_ || wants_delimiters);
    const StripeFlags glance = one_pass    ? stripe_.find({terminators, quotes, delimiters}, spaces)
                               : has_quote ? stripe_.find({terminators, quotes}, empty_starts)
                                           : stripe_.find({terminators}, empty_starts);
    starts_lack_delimiters_ = one_pass;
    seen_.non_ascii = glance.non_ascii;
    if (escaping_) {
      seen_.inner_lines = terminators_.count_shared(word_count_, escaped_);
      seen_.quoted_break |= terminators_.remove(word_count_, escaped_);
      if (has_quote) quotes_.remove(word_count_, escaped_);
      if (one_pass) delimiters_.remove(word_count_, escaped_);
    }

    quoting_ = has_quote && (in_quoted_field(state_) || quotes_.any_set(word_count_));
    if (!one_pass && (quoting_ || wants_delimiters)) {
      if (has_long_delimiter()) {
        find_long_delimiters();
      } else {
        find(alphabet_.delimiter, delimiters_);
      }
    }

    const bool has_cr = (glance.has_cr && alphabet_.cr != Alphabet::unused) || has(state_, flag::after_cr);
    if (has_cr) seen_.quoted_break |= find(alphabet_.cr, crs_);
    return has_cr;
  }

  template <Cr cr>
  void find_records() {
    if (!quoting_) {
      find_ends<cr, Quotes::absent>();
      return;
    }
    running_parity(quotes_, word_count_, place_of(state_) == quoted, inside_);
    if (!find_ends<cr, Quotes::unchecked>()) {
      seen_.loose_quote = true;
      drop_stray_quotes<cr>();
      find_ends<cr, Quotes::checked>();
    }
    if (text_after_quote_ || place_of(state_) == trailing) find_signs<cr>();
  }

  // Whether a quote that seems to open follows anything but a field's end or a closing quote. As long as
  // none does, the parity of the quotes is the truth.
  template <Cr cr>
  HWY_INLINE bool has_doubtful_quote(size_t word) const {
    Words may_open = after(terminators_, word) | after(delimiters_, word) | after(quotes_, word);
    if constexpr (cr == Cr::ends_records) may_open |= after(crs_, word);
    return any(without(quotes_.at(word) & inside_.at(word), may_open));
  }

  template <Cr cr>
  uint64_t line_breaks(size_t word) const {
    return terminators_[word] | (cr == Cr::ends_records ? crs_[word] : 0);
  }

  // Takes out, first to last, the quotes that are plain text. Each one inverts `inside_` from there on.
  template <Cr cr>
  HWY_NOINLINE void drop_stray_quotes() {
    find(alphabet_.space, spaces_);
    uint64_t field_carry = terminators_.history() | delimiters_.history();
    uint64_t quote_carry = quotes_.history();
    uint64_t space_carry = 0;
    uint64_t flip = 0;
    for (size_t word = 0, word_count = word_count_; word < word_count; ++word) {
      const uint64_t starts = after(line_breaks<cr>(word) | delimiters_[word], field_carry);
      const uint64_t may_open = past_run(starts, spaces_[word], space_carry) | quote_carry;
      uint64_t quotes = quotes_[word];
      uint64_t inside = inside_[word] ^ flip;
      while (const uint64_t strays = quotes & inside & ~(may_open | quotes << 1)) {
        const uint64_t first = strays & -strays;
        quotes ^= first;
        inside ^= -first;
        flip = ~flip;
      }
      quotes_[word] = quotes;
      inside_[word] = inside;
      quote_carry = quotes >> 63;
    }
  }

  // Gives up, with the summary untouched, at the first doubtful quote.
  template <Cr cr, Quotes quotes>
  bool find_ends() {
    constexpr bool quoting = quotes != Quotes::absent;
    uint64_t records = 0;
    Words lf_ends = no_bits(), crlf_ends = no_bits();
    Words quoted_breaks = no_bits(), text_after_quotes = no_bits();
    for (size_t word = 0, word_count = word_count_; word < word_count; word += word_lanes) {
      if (quotes == Quotes::unchecked && has_doubtful_quote<cr>(word)) return false;
      const Words inside = quoting ? inside_.at(word) : no_bits();
      const Words crs = cr == Cr::absent ? no_bits() : crs_.at(word);
      const Words after_cr = cr == Cr::absent ? no_bits() : after(crs_, word);
      const Words terminators = terminators_.at(word);
      const Words free_terminators = without(terminators, inside);
      const Words lf = without(free_terminators, after_cr);
      const Words crlf = cr == Cr::ends_records ? without(crs, inside) : free_terminators & after_cr;

      if constexpr (quoting) {
        quoted_breaks |= (terminators | crs) & inside;
        Words after_quote = without(after(quotes_, word), crs | quotes_.at(word));
        if constexpr (cr == Cr::may_lead_lf) after_quote |= after<2>(quotes_, word) & after_cr;
        text_after_quotes |= without(after_quote, inside | terminators | delimiters_.at(word));
      }
      lf_ends |= lf;
      crlf_ends |= crlf;
      ends_.put(word, lf | crlf);
#pragma GCC unroll 8
      for (size_t lane = 0; lane < word_lanes; ++lane) records += hwy::PopCount(ends_[word + lane]);
    }
    seen_.records = records;
    seen_.lf_end = any(lf_ends);
    seen_.crlf_end = any(crlf_ends);
    if (any(quoted_breaks)) {
      seen_.quoted_break = true;
      seen_.inner_lines += terminators_.count_shared(word_count_, inside_);
    }
    text_after_quote_ = any(text_after_quotes);
    return true;
  }

  // Marks the byte after each suspect closing quote, moves the marks past spaces, and sees if they hit text.
  template <Cr cr>
  HWY_NOINLINE void find_signs() {
    find(alphabet_.space, spaces_);
    find(alphabet_.backslash, backslashes_);
    uint64_t field_carry = has(state_, flag::multiline);
    uint64_t backslash_carry = has(state_, flag::backslash) && place_of(state_) == quoted;
    uint64_t closing_carry = has(state_, flag::backslash) && place_of(state_) != quoted;
    uint64_t padding_carries[2] = {};
    uint64_t quote_carry = quotes_.history();
    size_t text_after_quote = nowhere;
    for (size_t word = 0; word < word_count_; ++word) {
      const uint64_t quotes = quotes_[word];
      const uint64_t inside = inside_[word];
      const uint64_t padding = spaces_[word] | (cr == Cr::may_lead_lf ? crs_[word] : 0) |
                               (has_long_delimiter() ? delimiter_leads_[word] : 0);
      const uint64_t field_ends = line_breaks<cr>(word) | delimiters_[word];
      const uint64_t multiline = past_run(line_breaks<cr>(word) & inside, inside | quotes, field_carry);
      const uint64_t closing = quotes & ~inside & after(backslashes_[word], backslash_carry);
      const uint64_t backslash = after(closing, closing_carry) & ~quotes;
      note_sign(past_run(multiline, padding, padding_carries[0]) & ~field_ends, word,
                seen_.text_after_multiline_field);
      note_sign(past_run(backslash, padding, padding_carries[1]) & ~field_ends, word,
                seen_.text_after_backslash_quote);
      note_sign(
          after(quotes, quote_carry) & ~(quotes | inside | field_ends | (cr == Cr::absent ? 0 : crs_[word])),
          word, text_after_quote);
    }
    seen_.loose_quote |= text_after_quote != nowhere;
  }

  void note_sign(uint64_t marks, size_t word, size_t& first) const {
    if (marks == 0) return;
    const size_t at = word * 64 + hwy::Num0BitsBelowLS1Bit_Nonzero64(marks);
    if (at < stripe_.bytes().size()) first = std::min(first, at);
  }

  // After most bytes, the masks tell the whole state. The reference machine runs from the last such byte,
  // so states are its own, bit for bit.
  State exit_state(bool has_cr) const {
    const std::string_view bytes = stripe_.bytes();
    size_t at = bytes.size() - 1;
    for (; depends_on_history(static_cast<unsigned char>(bytes[at])); --at) {
      if (at == 0) return state_after(alphabet_, state_, bytes);
    }
    State state{plain};
    if (quoting_ && test_bit(inside_.words(), at)) {
      state.bits = quoted | (spans_lines(at, has_cr && alphabet_.cr_ends_records) ? flag::multiline : 0);
    }
    if (escaping_ && test_bit(escaped_.words(), at)) state.bits |= flag::escaped;
    return state_after(alphabet_, state, bytes.substr(at));
  }

  bool depends_on_history(int byte) const {
    return byte == alphabet_.quote || byte == alphabet_.space || byte == alphabet_.cr ||
           byte == alphabet_.escape ||
           alphabet_.long_delimiter.find(static_cast<char>(byte)) != std::string_view::npos;
  }

  // Whether the quoted field around position `at` has a line break up to there.
  bool spans_lines(size_t at, bool crs_count) const {
    uint64_t in_range = ~uint64_t{0} >> (63 - at % 64);
    for (size_t word = at / 64 + 1; word-- > 0; in_range = ~uint64_t{0}) {
      const uint64_t outside = ~(inside_[word] | quotes_[word]) & in_range;
      const uint64_t breaks = (terminators_[word] | (crs_count ? crs_[word] : 0)) & inside_[word] & in_range;
      if ((outside | breaks) != 0) return breaks > outside;  // whichever comes last
    }
    return has(state_, flag::multiline);
  }

  const Dialect& dialect_;
  const Alphabet alphabet_;
  State state_;  // before the stripe
  Summary summary_;

  Stripe stripe_;
  Summary seen_;  // in the stripe
  size_t word_count_ = 0;
  bool escaping_ = false;                // the stripe has escapes, and `escaped_` is filled
  bool quoting_ = false;                 // quotes matter in the stripe, and `inside_` is filled
  bool starts_lack_delimiters_ = false;  // `empty_starts_` omits them, as `delimiters_` has them
  bool text_after_quote_ = false;        // a closing quote may have text after it
  Mask terminators_, crs_, quotes_, delimiters_, spaces_, backslashes_;
  Mask empty_starts_;  // the bytes with which a record that says nothing can start
  Mask delimiter_leads_;
  Mask escaped_;
  Mask inside_;  // from an opening quote up to, but without, its closing quote
  Mask ends_;
};

}  // namespace cleave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
