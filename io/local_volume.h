// The local file system as a volume.
#pragma once

#include <memory>

#include "io/volume.h"

namespace cleave::io {

std::unique_ptr<Volume> open_local_volume(Context& context);

}  // namespace cleave::io
