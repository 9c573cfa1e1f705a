#include "commands/pieces/caller_rule.h"

#include <algorithm>

namespace cleave {
namespace {

std::optional<size_t> position_after(const Stretch& stretch, size_t bit) {
  return bit == simd::nowhere ? std::nullopt : std::optional(bit + 1 - stretch.first_bit);
}

}  // namespace

std::optional<size_t> Stretch::nth_end(uint64_t n) const {
  if (n == 0 || n > records) return std::nullopt;
  return position_after(*this, simd::nth_bit(ends, first_bit, first_bit + size_bytes, n));
}

std::optional<size_t> Stretch::last_end_up_to(uint64_t position) const {
  const size_t end = first_bit + std::min<uint64_t>(position, size_bytes);
  return position_after(*this, simd::last_bit(ends, first_bit, end));
}

std::optional<size_t> Stretch::first_end_from(uint64_t position) const {
  if (position > size_bytes) return std::nullopt;
  const size_t begin = first_bit + std::max<uint64_t>(position, 1) - 1;
  return position_after(*this, simd::first_bit(ends, begin, first_bit + size_bytes));
}

namespace engine {
namespace {

class CallerRule final : public CutRule {
 public:
  CallerRule(PieceRule& rule, uint64_t header_bytes, bool keeps_records_whole)
      : rule_(rule), keeps_records_whole_(keeps_records_whole), stretch_{.header_bytes = header_bytes} {}

  std::optional<size_t> find_cut(const Batch&, const Records& rest, const Amount& part) override {
    stretch_.size_bytes = rest.size_bytes();
    stretch_.records = rest.count;
    stretch_.offset = cut_bytes_ + part.bytes;
    stretch_.piece = cuts_;
    stretch_.piece_bytes = part.bytes;
    stretch_.piece_records = part.rows;
    stretch_.ends = rest.ends;
    stretch_.first_bit = rest.begin;
    const std::optional<size_t> cut = rule_.find_cut(stretch_);
    if (!cut) return std::nullopt;
    if (*cut > rest.size_bytes()) throw Error(Code::usage, "", "the rule cuts past the end of its stretch");
    if (keeps_records_whole_ && *cut != 0 && !simd::test_bit(rest.ends, rest.begin + *cut - 1))
      throw Error(Code::usage, "", "the rule cuts inside a CSV record");
    ++cuts_;
    cut_bytes_ += part.bytes + *cut;
    return rest.begin + *cut;
  }

  // Is asked right after find_cut, about the same records.
  uint64_t expected_bytes(const Records&) const override {
    return rule_.expected_bytes(stretch_).value_or(io::unknown_size);
  }

 private:
  PieceRule& rule_;
  const bool keeps_records_whole_;
  Stretch stretch_;
  uint64_t cuts_ = 0;
  uint64_t cut_bytes_ = 0;
};

}  // namespace

std::unique_ptr<CutRule> adapt_rule(PieceRule& rule, uint64_t header_bytes, bool keeps_records_whole) {
  return std::make_unique<CallerRule>(rule, header_bytes, keeps_records_whole);
}

}  // namespace engine
}  // namespace cleave
