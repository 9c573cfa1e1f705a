#include "job/part_count.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cleave::engine {
namespace {

// How far an estimate may be off, and parts uneven, without costing another pass.
constexpr double estimate_margin = 1.1;
constexpr double balance_margin = 1.03;

// Decodes the starts of a few inputs, and compresses them as the parts will be.
double estimate_stored_bytes(Run& run, const Cutting& cutting) {
  constexpr size_t most_inputs = 8;
  constexpr size_t sample_bytes = 512 * io::KiB;
  const Inputs& inputs = cutting.table->inputs();
  const size_t count = std::min(inputs.entries.size(), most_inputs);
  std::string sample;
  double stored_bytes = 0;
  for (size_t pick = 0; pick < count; ++pick) {
    run.io().check_cancelled();
    const size_t input = pick * inputs.entries.size() / count;
    Cursor cursor(inputs.open(run, input, input + 1, {.peek = true}));
    cursor.next_input();
    const std::string_view start = cursor.peek(sample_bytes / count).bytes;
    sample += start;
    cursor.skip(start.size());
    stored_bytes += cursor.stored_offset();
  }
  if (stored_bytes == 0) return 0;
  const std::unique_ptr<io::Encoder> encoder =
      io::make_encoder(run.io(), cutting.codec(), cutting.compression.level);
  const size_t written_bytes =
      encoder && !sample.empty() ? encoder->encode(sample).size_bytes : sample.size();
  return static_cast<double>(total_size(inputs.entries)) * static_cast<double>(written_bytes) / stored_bytes;
}

// The number that the loader would like, if parts had no minimum.
uint64_t wanted_parts(const Target& target, double stored_bytes) {
  if (!target.takes_multiples) return target.readers;
  const double rounds = std::ceil(stored_bytes / static_cast<double>(target.readers * target.size_bytes));
  return target.readers * std::max<uint64_t>(1, static_cast<uint64_t>(rounds));
}

// The most parts, up to `most`, that keep the minimum with a margin.
uint64_t affordable_parts(const Target& target, double stored_bytes, double margin, uint64_t most) {
  const double affordable = stored_bytes / margin / static_cast<double>(target.least_part_bytes);
  const uint64_t parts = std::clamp<uint64_t>(static_cast<uint64_t>(affordable), 1, most);
  return parts < target.readers ? parts : parts - parts % target.readers;
}

// The number that the loader would like, if the size times `doubt` affords it; otherwise a safe lower one.
uint64_t first_guess(const Target& target, double stored_bytes, double doubt) {
  const uint64_t wanted = wanted_parts(target, stored_bytes);
  return affordable_parts(target, stored_bytes * doubt, 1, wanted) == wanted
             ? wanted
             : affordable_parts(target, stored_bytes, estimate_margin, wanted);
}

class Recount {
 public:
  explicit Recount(const Target& target) : target_(target) {}

  // The number goes up at most once, and then only down, so this ends.
  std::optional<uint64_t> operator()(std::span<const WrittenPart> parts) {
    const bool may_raise = std::exchange(is_first_, false);
    if (parts.empty()) return std::nullopt;
    const uint64_t count = parts.size();
    const uint64_t smallest = std::ranges::min(parts, {}, &WrittenPart::stored_bytes).stored_bytes;
    if (count > 1 && smallest < target_.least_part_bytes)
      return affordable_parts(target_, static_cast<double>(smallest * count), balance_margin, count - 1);

    double stored_bytes = 0;
    for (const WrittenPart& part : parts) stored_bytes += static_cast<double>(part.stored_bytes);
    const uint64_t better = first_guess(target_, stored_bytes, 1);
    const bool fills_the_readers = count < target_.readers && better >= target_.readers;
    return may_raise && (fills_the_readers || better >= 2 * count) ? std::optional(better) : std::nullopt;
  }

 private:
  Target target_;
  bool is_first_ = true;
};

}  // namespace

void choose_part_count(Run& run, const Target& target, Cutting& cutting) {
  const double stored_bytes = estimate_stored_bytes(run, cutting);
  // The tasks of a plan get no second pass, so a plan assumes that the estimate is high.
  const uint64_t parts =
      first_guess(target, stored_bytes, run.job().plan.empty() ? estimate_margin : 1 / estimate_margin);
  cutting.rule.parts = parts;
  // A filter cannot be given its parts again, so there a recount costs a rehearsal even if all is well.
  const bool is_far_above_minimum = stored_bytes > static_cast<double>(8 * parts * target.least_part_bytes);
  if (run.job().filter.empty() || !is_far_above_minimum) cutting.recount = Recount(target);
}

}  // namespace cleave::engine
