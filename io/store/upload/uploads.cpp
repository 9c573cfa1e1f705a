#include "store/upload/uploads.h"

#include <algorithm>

#include "io/text.h"

namespace cleave::io::store {
namespace {

// The least bounds the queue of tiny parts. A segment past the most is in the spool, not in memory.
constexpr size_t least_charge_bytes = 64 * KiB;
constexpr size_t most_charge_bytes = 16 * MiB;

}  // namespace

Uploads::~Uploads() {
  stopped_ = true;
  wait_until_idle();
  try {
    std::vector<const Upload*> open;
    for (const Upload& upload : uploads_) {
      if (!upload.keep && !upload.upload_id.id.empty()) open.push_back(&upload);
    }
    transfers_.for_each(open.size(), [&](size_t at) {
      folder_.bucket->abort_upload(object_for(open[at]->name, {Effort::clean_up}), open[at]->upload_id.id);
    });
  } catch (const std::exception&) {
    return;  // they stay out of sight, until a later job publishes the same names
  }
}

Object Uploads::object_for(const std::string& name, RequestOptions request_options) const {
  return {folder_.bucket, folder_.root, join_path(folder_.key, name), request_options};
}

Upload& Uploads::add(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return uploads_.emplace_back(name);
}

void Uploads::send(Upload& upload, SegmentBody load) {
  Budget::Reservation share = transfers_.sending.wait_for(
      transfers_.context, std::clamp(load.body.size_bytes(), least_charge_bytes, most_charge_bytes));
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  transfers_.writers.submit([this, &upload, load = std::move(load), share = std::move(share)]() mutable {
    transfer(upload, load);
    load = {};
    share.reset();
    const std::lock_guard done(mutex_);
    if (--on_their_way_ == 0) idle_.notify_all();
  });
  ++on_their_way_;
}

void Uploads::transfer(Upload& upload, const SegmentBody& load) noexcept {
  try {
    const Object object = object_for(upload.name, {.dropped = &stopped_});
    std::unique_lock lock(upload.mutex);
    if (!upload.begun) upload.upload_id.id = object.bucket->begin_upload(object, upload.upload_id.mark);
    upload.begun = true;
    lock.unlock();
    std::string proof = object.bucket->put_segment(object, upload.upload_id, load.index, load.body);
    lock.lock();
    std::vector<std::string>& proofs = upload.upload_id.proofs;
    proofs.resize(std::max(proofs.size(), load.index + 1));
    proofs[load.index] = std::move(proof);
    upload.sent_bytes += load.body.size_bytes();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
    stopped_ = true;
  }
}

std::deque<Upload>& Uploads::finish() {
  wait_until_idle();
  if (failure_) std::rethrow_exception(failure_);
  return uploads_;
}

// The transfers themselves watch for cancellation.
void Uploads::wait_until_idle() {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return on_their_way_ == 0; });
}

}  // namespace cleave::io::store
