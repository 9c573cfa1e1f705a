// Makes uploads visible. A store can only do that one object at a time, so a journal covers the steps.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "io/sink.h"
#include "store/upload/uploads.h"

namespace cleave::io::store {

// As Destination::publish. With `resumable`, a failure takes nothing back: the same receipts will come again.
// `last_work`, if any, runs just before the commit point.
void publish(Uploads& uploads, const Object& folder, std::span<const Receipt> parts,
             std::span<const std::string> replaced, bool resumable, const std::function<void()>& last_work);

}  // namespace cleave::io::store
