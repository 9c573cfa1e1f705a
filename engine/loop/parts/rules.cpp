#include "loop/parts/rules.h"

#include <algorithm>
#include <cmath>

namespace cleave::engine {
namespace {

// The first record boundary in (from, to] after which the input's bytes would lie at the same offset within
// a file system's block as they will in their part. XFS and btrfs can then share them instead of copying.
std::optional<size_t> find_clonable_cut(const Batch& batch, uint64_t prefix_bytes, size_t from, size_t to) {
  const uint64_t first_offset = batch.input_offset.value_or(0) + (from + 1 - batch.records.begin);
  for (size_t cut = from + 1 + (prefix_bytes - first_offset) % io::page_bytes; cut <= to;
       cut += io::page_bytes) {
    if (simd::test_bit(batch.records.ends, cut - 1)) return cut;
  }
  return std::nullopt;
}

uint64_t slack_for(const Batch& batch, const RuleSetting& setting, double part_bytes) {
  return batch.input_offset && !setting.compressed ? clone_slack_bytes(part_bytes) : 0;
}

// For a merge; and for --size on compressed parts, which `place` enforces once sizes are known.
class NoCut final : public CutRule {
 public:
  explicit NoCut(uint64_t expected_bytes) : expected_bytes_(expected_bytes) {}
  std::optional<size_t> find_cut(const Batch&, const Records&, const Amount&) override {
    return std::nullopt;
  }
  uint64_t expected_bytes(const Records&) const override { return expected_bytes_; }

 private:
  uint64_t expected_bytes_;
};

class ByRows final : public CutRule {
 public:
  explicit ByRows(uint64_t rows) : rows_(rows) {}

  std::optional<size_t> find_cut(const Batch&, const Records& rest, const Amount& part) override {
    if (part.rows + rest.count < rows_) return std::nullopt;
    return rest.after_records(rows_ - part.rows);
  }

  uint64_t expected_bytes(const Records& rest) const override {
    const double bytes =
        static_cast<double>(rest.size_bytes()) / static_cast<double>(rest.count) * static_cast<double>(rows_);
    return bytes < 1e18 ? static_cast<uint64_t>(bytes) : io::unknown_size;
  }

 private:
  uint64_t rows_;
};

class BySize final : public CutRule {
 public:
  BySize(const RuleSetting& setting, uint64_t size_bytes)
      : setting_(setting), most_bytes_(size_bytes - setting.prefix_bytes) {}

  std::optional<size_t> find_cut(const Batch& batch, const Records& rest, const Amount& part) override {
    const uint64_t room = most_bytes_ - part.bytes;
    const double left = static_cast<double>(setting_.stored_bytes) - batch.stored_end +
                        static_cast<double>(rest.size_bytes());
    // An early cut must not make two parts of what fits in one.
    const uint64_t slack =
        left > static_cast<double>(room) ? slack_for(batch, setting_, static_cast<double>(most_bytes_)) : 0;
    if (slack != 0 && room < rest.size_bytes() + slack) {
      const size_t from = rest.begin + (room > slack ? room - slack : 0);
      if (const auto cut =
              find_clonable_cut(batch, setting_.prefix_bytes, from, std::min(rest.end, rest.begin + room)))
        return cut;
    }
    if (rest.size_bytes() <= room) return std::nullopt;
    return rest.boundary_up_to(rest.begin + room);
  }

  uint64_t expected_bytes(const Records&) const override { return most_bytes_; }

 private:
  RuleSetting setting_;
  uint64_t most_bytes_;
};

// Goes by how far through its stored bytes the task is, or by the bytes of its rows where they were measured.
class ByParts final : public CutRule {
 public:
  ByParts(const RuleSetting& setting, uint64_t parts)
      : setting_(setting),
        parts_(setting.total ? std::clamp<uint64_t>(setting.total->rows, 1, parts) : parts),
        end_(static_cast<double>(setting.total ? setting.total->bytes : setting.stored_bytes)) {}

  std::optional<size_t> find_cut(const Batch& batch, const Records& rest, const Amount& part) override {
    if (rest.begin == batch.records.begin) enter(batch);
    if (cuts_ + 1 == parts_) return std::nullopt;
    std::optional<size_t> cut = find_even_cut(batch, rest);
    if (setting_.total) {
      // Each later part needs a row.
      const uint64_t rows_to_spare = setting_.total->rows - rows_cut_ - part.rows - (parts_ - cuts_ - 1);
      if (rows_to_spare <= rest.count)
        cut = std::min(cut.value_or(rest.end), rest.after_records(rows_to_spare));
      if (cut) rows_cut_ += part.rows + rest.before(*cut).count;
    }
    if (cut) ++cuts_;
    return cut;
  }

  uint64_t expected_bytes(const Records&) const override {
    return static_cast<uint64_t>(mean() * bytes_per_step_);
  }

 private:
  double mean() const { return (end_ - start_.value_or(0)) / static_cast<double>(parts_); }

  void enter(const Batch& batch) {
    const auto size = static_cast<double>(batch.records.size_bytes());
    if (!start_) start_ = batch_end_ = setting_.total ? 0 : batch.stored_begin;
    batch_begin_ = batch_end_;
    batch_end_ = setting_.total ? batch_begin_ + size : std::max(batch.stored_end, batch_begin_);
    bytes_per_step_ = size / std::max(batch_end_ - batch_begin_, 1e-3);
  }

  std::optional<size_t> find_even_cut(const Batch& batch, const Records& rest) const {
    const double target = start_.value_or(0) + mean() * static_cast<double>(cuts_ + 1);
    if (target > batch_end_) return std::nullopt;
    const double even = static_cast<double>(batch.records.begin) + (target - batch_begin_) * bytes_per_step_;
    const auto within_rest = [&](double at) {
      return static_cast<size_t>(
          std::clamp(std::ceil(at) - 1, static_cast<double>(rest.begin), static_cast<double>(rest.end)));
    };
    const uint64_t slack = slack_for(batch, setting_, mean());
    const size_t latest = within_rest(even + static_cast<double>(slack));
    if (slack != 0) {
      if (const auto cut = find_clonable_cut(batch, setting_.prefix_bytes, within_rest(even), latest))
        return cut;
      if (latest == rest.end) return std::nullopt;
    }
    return rest.boundary_after(latest);
  }

  RuleSetting setting_;
  uint64_t parts_;
  double end_;
  std::optional<double> start_;
  double batch_begin_ = 0;
  double batch_end_ = 0;
  double bytes_per_step_ = 1;
  uint64_t cuts_ = 0;
  uint64_t rows_cut_ = 0;
};

}  // namespace

uint64_t clone_slack_bytes(double part_bytes) {
  const auto slack = static_cast<uint64_t>(part_bytes * 0.018);
  return slack >= 128 * io::KiB ? slack : 0;
}

std::unique_ptr<CutRule> make_cut_rule(const RuleSetting& setting) {
  if (setting.make_own_rule) return setting.make_own_rule();
  const Rule& rule = setting.rule;
  if (rule.rows) return std::make_unique<ByRows>(*rule.rows);
  if (rule.parts) return std::make_unique<ByParts>(setting, *rule.parts);
  if (rule.size_bytes && !setting.compressed) return std::make_unique<BySize>(setting, *rule.size_bytes);
  return std::make_unique<NoCut>(rule.size_bytes.value_or(setting.stored_bytes));
}

}  // namespace cleave::engine
