#include "write/unstaged.h"

#include <utility>

#include "cleave/error.hpp"

namespace cleave::io {

class UnstagedDestination::ReceiptedSink final : public Sink {
 public:
  ReceiptedSink(UnstagedDestination& owner, std::string name, std::unique_ptr<Sink> part)
      : owner_(owner), name_(std::move(name)), part_(std::move(part)) {}

  void write(uint64_t offset, std::span<const OutputBytes> pieces) override { part_->write(offset, pieces); }

  void seal(uint64_t size_bytes) override {
    part_->seal(size_bytes);
    const std::lock_guard lock(owner_.mutex_);
    owner_.receipts_.push_back({std::move(name_), size_bytes, {}});
  }

 private:
  UnstagedDestination& owner_;
  std::string name_;
  std::unique_ptr<Sink> part_;
};

std::unique_ptr<Sink> UnstagedDestination::create(const std::string& name, const PartHint& hint) {
  return std::make_unique<ReceiptedSink>(*this, name, open_part(name, hint));
}

std::vector<Receipt> UnstagedDestination::finish() {
  const std::lock_guard lock(mutex_);
  return receipts_;
}

void UnstagedDestination::discard() {
  const std::lock_guard lock(mutex_);
  if (sequential() && !receipts_.empty()) {
    throw Error(Code::io, receipts_.front().name, "was already sent, and cannot be taken back");
  }
  receipts_.clear();
}

}  // namespace cleave::io
