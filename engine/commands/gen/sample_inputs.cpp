#include "commands/gen/sample_inputs.h"

#include <algorithm>
#include <deque>
#include <future>

#include "commands/gen/sample.h"
#include "io/thread_pool.h"

namespace cleave::engine {
namespace {

constexpr uint64_t rows_per_extent = 4096;

class SampleSource final : public io::Source {
 public:
  SampleSource(uint64_t seed, uint64_t rows, io::Context& context, unsigned threads)
      : seed_(seed),
        rows_(rows),
        most_ahead_(2 * threads),
        generating_(context.cpu_pool(), "generate", rows > rows_per_extent && threads > 1 ? threads : 0) {
    order_more();
  }

  std::optional<io::Extent> next() override {
    if (ahead_.empty()) return std::nullopt;
    const auto text = std::make_shared<const std::string>(ahead_.front().get());
    ahead_.pop_front();
    while (rows_ordered_ < rows_ && ahead_.size() < most_ahead_) order_more();
    return io::Extent{.offset = std::exchange(offset_, offset_ + text->size()),
                      .size_bytes = text->size(),
                      .last = ahead_.empty(),
                      .bytes = {text, text->data()}};
  }

  void skip_input() override { ahead_.clear(); }

 private:
  void order_more() {
    const uint64_t count = std::min(rows_per_extent, rows_ - rows_ordered_);
    ahead_.push_back(generating_.submit([seed = seed_, first = rows_ordered_, count] {
      std::string text(first == 0 ? sample_header() : "");
      append_sample_rows(text, seed, first, count);
      return text;
    }));
    rows_ordered_ += count;
  }

  const uint64_t seed_;
  const uint64_t rows_;
  const size_t most_ahead_;
  uint64_t rows_ordered_ = 0;
  uint64_t offset_ = 0;
  std::deque<std::future<std::string>> ahead_;
  io::WorkGroup generating_;
};

}  // namespace

Inputs sample_inputs(Run& run) {
  const auto generate = [&run] {
    return std::make_unique<SampleSource>(run.job().seed, run.job().rule.rows.value_or(0), run.io(),
                                          run.threads());
  };
  return {.entries = {{.path = "sample.csv"}}, .generate = generate};
}

}  // namespace cleave::engine
