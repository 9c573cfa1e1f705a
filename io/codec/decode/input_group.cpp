#include "input_group.h"

#include <utility>

namespace cleave::io {
namespace {

constexpr size_t full_group_bytes = 128 * KiB;
constexpr size_t most_stored_bytes = 2 * MiB;
// Every group may decode this far ahead. Later ones go further, out of a budget that they share, since two
// large inputs overlap only by as much as can be held.
constexpr size_t own_decoded_bytes = 2 * MiB;
constexpr size_t shared_decoded_bytes_per_thread = 8 * MiB;
// What an extent counts for beyond its bytes, so that empty and unloaded ones are bounded too.
constexpr size_t extent_overhead_bytes = 512;

size_t held_bytes(const Extent& extent) {
  return extent_overhead_bytes + (extent.bytes ? extent.size_bytes : 0);
}

}  // namespace

void InputGroup::push(SniffedExtent stored) {
  const uint64_t size_bytes = extent_overhead_bytes + stored.extent.size_bytes;
  pushed_bytes_ += size_bytes;
  if (stored.format != nullptr) encoded_bytes_ += size_bytes;
  const Lock lock(mutex_);
  stored_bytes_ += held_bytes(stored.extent);
  stored_.push_back(std::move(stored));
}

void InputGroup::start() {
  if (ahead_.threads == 0 || !is_full() || encoded_bytes_ < full_group_bytes / 4) return;
  Lock lock(mutex_);
  if (pool_called_ || !has_work() || !has_room(own_decoded_bytes / 2)) return;
  pool_called_ = true;
  lock.unlock();
  ahead_.work.submit([self = shared_from_this()] { self->decode_ahead(); });
}

std::optional<Extent> InputGroup::take() {
  Lock lock(mutex_);
  being_read_ = true;
  stepped_.wait(lock, [this] { return !stepping_ || !decoded_.empty(); });
  while (decoded_.empty() && has_work()) step(lock);
  if (!decoded_.empty()) return pop_decoded();
  if (error_) std::rethrow_exception(error_);
  return std::nullopt;
}

void InputGroup::skip(size_t input) {
  Lock lock(mutex_);
  wait_for_step(lock);
  while (!decoded_.empty() && decoded_.front().input == input) pop_decoded();
  while (!stored_.empty() && stored_.front().extent.input == input) pop_stored();
  if (decoder_ && decoder_->input() == input) {
    decoder_.reset();
    error_ = nullptr;
    hungry_ = true;
  }
}

void InputGroup::close() {
  Lock lock(mutex_);
  wait_for_step(lock);
  decoded_.clear();
  stored_.clear();
  decoder_.reset();
  hungry_ = true;
}

bool InputGroup::is_full() const { return pushed_bytes_ >= full_group_bytes; }

bool InputGroup::has_room_for_stored() const {
  const Lock lock(mutex_);
  return stored_bytes_ < most_stored_bytes;
}

bool InputGroup::has_decoded() const {
  const Lock lock(mutex_);
  return !decoded_.empty();
}

bool InputGroup::has_room(size_t spare_bytes) const {
  if (decoded_bytes_ + spare_bytes < own_decoded_bytes) return true;
  return !being_read_ &&
         ahead_.decoded_bytes + spare_bytes < ahead_.threads * shared_decoded_bytes_per_thread;
}

void InputGroup::decode_ahead() {
  Lock lock(mutex_);
  while (!stepping_ && !interrupted_ && has_work() && has_room(0)) {
    step(lock);
    // Waking the reader for each small input would cost as much as decoding it.
    if (decoded_bytes_ >= full_group_bytes) stepped_.notify_one();
  }
  pool_called_ = false;
  stepped_.notify_one();
}

void InputGroup::step(Lock& lock) {
  std::optional<SniffedExtent> stored;
  if (hungry_) stored = pop_stored();
  stepping_ = true;
  lock.unlock();
  try {
    std::optional<Extent> decoded = advance(std::move(stored));
    lock.lock();
    hungry_ = !decoded || !decoder_;
    if (decoded) push_decoded(std::move(*decoded));
  } catch (...) {
    if (!lock.owns_lock()) lock.lock();
    error_ = std::current_exception();
  }
  stepping_ = false;
}

std::optional<Extent> InputGroup::advance(std::optional<SniffedExtent> stored) {
  if (stored) {
    if (stored->format == nullptr) return std::move(stored->extent);
    const size_t input = stored->extent.input;
    if (!decoder_) {
      decoder_ = std::make_unique<InputDecoder>(context_, *stored->format, input, entries_[input].path);
    }
    decoder_->feed(std::move(stored->extent));
  }
  std::optional<Extent> decoded = decoder_->next();
  if (decoded && decoded->last) decoder_.reset();
  return decoded;
}

void InputGroup::wait_for_step(Lock& lock) {
  interrupted_ = true;
  stepped_.wait(lock, [this] { return !stepping_; });
  interrupted_ = false;
}

void InputGroup::push_decoded(Extent decoded) {
  decoded_.push_back(std::move(decoded));
  decoded_bytes_ += held_bytes(decoded_.back());
  ahead_.decoded_bytes += held_bytes(decoded_.back());
}

SniffedExtent InputGroup::pop_stored() {
  SniffedExtent stored = std::move(stored_.front());
  stored_.pop_front();
  stored_bytes_ -= held_bytes(stored.extent);
  return stored;
}

Extent InputGroup::pop_decoded() {
  Extent decoded = std::move(decoded_.front());
  decoded_.pop_front();
  decoded_bytes_ -= held_bytes(decoded);
  ahead_.decoded_bytes -= held_bytes(decoded);
  return decoded;
}

}  // namespace cleave::io
