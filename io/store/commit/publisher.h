// Makes uploads visible. A store can only do that one object at a time, so a journal covers the steps.
#pragma once

#include <span>
#include <string>

#include "io/sink.h"
#include "store/upload/uploads.h"

namespace cleave::io::store {

// As Destination::publish. With `resumable`, a failure takes nothing back: the same receipts will come again.
void publish(Uploads& uploads, const Object& folder, std::span<const Receipt> parts,
             std::span<const std::string> replaced, bool resumable);

}  // namespace cleave::io::store
