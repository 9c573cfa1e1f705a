// Makes uploads visible. A store can only do that one object at a time, so a journal covers the steps.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "io/sink.h"
#include "store/upload/uploads.h"

namespace cleave::io::store {

struct PublishOptions {
  bool resumable = false;  // a failure takes nothing back, since the same receipts will come again
  bool is_append = false;
  std::function<void()> last_work;  // runs just before the commit point
};

// As Destination::publish.
void publish(Uploads& uploads, const Object& folder, std::span<const Receipt> parts,
             std::span<const std::string> replaced, const PublishOptions& options);

}  // namespace cleave::io::store
