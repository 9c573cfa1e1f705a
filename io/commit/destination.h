// Destinations on the local file system. Each publishes once.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "commit/staging.h"
#include "io/volume.h"

namespace cleave::io {

std::unique_ptr<Destination> open_local_destination(Context& context, const std::string& path,
                                                    const StageOptions& options);

// For one of the processes of a plan.
std::unique_ptr<Destination> open_plan_destination(LocalOutput output, const std::string& plan);

// The descriptor that writing to `path` means. It is a stream even where the shell has pointed it at a file.
std::optional<int> standard_stream(std::string_view path);

}  // namespace cleave::io
