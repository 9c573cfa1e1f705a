// Reads objects in order, with many ranges and many small objects on their way at once.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "io/source.h"
#include "store/bucket.h"
#include "store/transfer/transfers.h"

namespace cleave::io::store {

using Locate = std::function<Object(const std::string& url)>;

std::unique_ptr<Source> open_object_source(Transfers& transfers, Locate locate,
                                           std::span<const Entry> entries, const ReadRange& range);

}  // namespace cleave::io::store
