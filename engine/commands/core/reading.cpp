#include "commands/core/reading.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "job/validate.h"

namespace cleave::engine {
namespace {

constexpr const char* buffer_name = "buffer";

class BufferSource final : public io::Source {
 public:
  explicit BufferSource(std::string_view bytes) : bytes_(bytes) {}

  std::optional<io::Extent> next() override {
    if (ended_) return std::nullopt;
    // Extents of a file's usual size keep a decoder's queue within its bound.
    const size_t size = std::min<size_t>(bytes_.size() - offset_, 512 * io::KiB);
    const size_t offset = std::exchange(offset_, offset_ + size);
    ended_ = offset_ == bytes_.size();
    return io::Extent{.offset = offset,
                      .size_bytes = size,
                      .last = ended_,
                      .bytes = {std::shared_ptr<void>(), size == 0 ? "" : bytes_.data() + offset}};
  }

  void skip_input() override { ended_ = true; }

 private:
  std::string_view bytes_;
  size_t offset_ = 0;
  bool ended_ = false;
};

Job only_reading(Job job, bool from_buffer) {
  if (!job.by.empty() || !job.target.empty()) {
    throw Error(Code::usage, "", "--by and --for shape parts, and the core writes none", "run a split job");
  }
  if (from_buffer && (!job.inputs.empty() || !job.files_from.empty() || !job.from.empty())) {
    throw Error(Code::usage, "", "a buffer does not combine with inputs", "give one or the other");
  }
  if (from_buffer) job.inputs = {buffer_name};
  job.command = Command::count;
  validate(job);
  return job;
}

Inputs buffer_inputs(std::string_view bytes) {
  return {.entries = {{.path = buffer_name, .size_bytes = bytes.size()}},
          .generate = [bytes] { return std::make_unique<BufferSource>(bytes); }};
}

}  // namespace

ReadOnlyRun::ReadOnlyRun(const Job& job, std::optional<std::string_view> bytes, const Harness& harness,
                         const Expansion& expansion)
    : run_(only_reading(job, bytes.has_value()), harness),
      table_(run_, bytes ? buffer_inputs(*bytes) : list_inputs(run_, expansion)) {}

Report ReadOnlyRun::report() {
  Report report{.rows = run_.tally().progress().rows};
  table_.describe(report);
  run_.describe(report);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  return report;
}

}  // namespace cleave::engine
