// The least that a job does with a local destination.
#pragma once

#include <string>
#include <vector>

#include "io/volume.h"
#include "support/errors.h"
#include "support/scratch.h"

namespace cleave::test {

using Names = std::vector<std::string>;

class Job {
 public:
  explicit Job(const std::string& path, const io::StageOptions& options = {}, io::Faults* faults = nullptr)
      : context_({.faults = faults}), destination_(context_.volume(path).stage(path, options)) {}

  io::Destination* operator->() const { return destination_.get(); }

  // The receipts of all the parts so far.
  std::vector<io::Receipt> stage(const Files& parts) const {
    for (const auto& [name, bytes] : parts) {
      const auto sink = destination_->create(name, {});
      const io::OutputBytes piece{bytes};
      if (!bytes.empty()) sink->write(0, {&piece, 1});
      sink->seal(bytes.size());
    }
    return destination_->finish();
  }

  void publish(const Files& parts, const Names& replaced = {}) const {
    destination_->publish(stage(parts), replaced);
  }

 private:
  io::Context context_;
  std::unique_ptr<io::Destination> destination_;
};

}  // namespace cleave::test
