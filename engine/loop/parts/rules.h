// Where one part ends and the next begins.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "cleave/job.hpp"
#include "loop/block.h"

namespace cleave::engine {

class CutRule {
 public:
  virtual ~CutRule() = default;

  // Where the open part ends in `rest`, which is what is left of the batch; nothing, if it goes on.
  // `rest.begin` ends it with what it has, even if that is nothing.
  virtual std::optional<size_t> find_cut(const Batch& batch, const Records& rest, const Amount& part) = 0;

  // A guess at the bytes of a part that starts at `rest`, or io::unknown_size.
  virtual uint64_t expected_bytes(const Records& rest) const = 0;
};

struct RuleSetting {
  Rule rule;
  uint64_t prefix_bytes = 0;                 // the BOM and the header of each part
  uint64_t stored_bytes = io::unknown_size;  // of the task
  bool compressed = false;
  std::optional<Amount> total;  // of the task, where an earlier pass has measured it
  std::function<std::unique_ptr<CutRule>()> make_own_rule;  // instead of `rule`
};

std::unique_ptr<CutRule> make_cut_rule(const RuleSetting& setting);

}  // namespace cleave::engine
