// The uploads of one destination, from their first segment until they are published or aborted.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/sink.h"
#include "store/bucket.h"
#include "store/transfer/transfers.h"

namespace cleave::io::store {

struct Upload {
  explicit Upload(std::string part_name) : name(std::move(part_name)) {}

  const std::string name;
  std::mutex mutex;  // guards `begun`, `sent_bytes` and the upload_id while segments are on their way
  bool begun = false;
  uint64_t sent_bytes = 0;
  UploadId upload_id = UploadId::fresh();
  std::string whole;                   // the bytes of a small single file, which goes in one request
  uint64_t size_bytes = unknown_size;  // until it is sealed
  bool keep = false;                   // published, or another process's to publish
};

// A whole segment, and what keeps its bytes alive.
struct SegmentBody {
  size_t index = 0;
  Body body;
  std::shared_ptr<void> owner;
};

class Uploads {
 public:
  Uploads(Transfers& transfers, Object folder) : transfers_(transfers), folder_(std::move(folder)) {}
  Uploads(const Uploads&) = delete;
  Uploads& operator=(const Uploads&) = delete;
  // Stops the transfers, and aborts every upload that is not to be kept.
  ~Uploads();

  Transfers& transfers() const { return transfers_; }
  Object object_for(const std::string& name, RequestOptions request_options = {}) const;

  Upload& add(const std::string& name);
  // Waits only for room in the budget. Throws if an earlier segment of any upload has failed.
  void send(Upload& upload, SegmentBody load);
  // Waits until no segment is on its way, and throws the first failure.
  std::deque<Upload>& finish();
  std::deque<Upload>& all() { return uploads_; }

 private:
  void transfer(Upload& upload, const SegmentBody& load) noexcept;
  void wait_until_idle();

  Transfers& transfers_;
  const Object folder_;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::deque<Upload> uploads_;
  size_t on_their_way_ = 0;
  std::exception_ptr failure_;
};

}  // namespace cleave::io::store
