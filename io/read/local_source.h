// Reads local files and pipes.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "io/source.h"

namespace cleave::io {

std::unique_ptr<Source> open_local_source(Context& context, std::span<const Entry> entries,
                                          const ReadRange& range);

// "-" is standard input. Nothing is opened until the first read.
std::shared_ptr<Pipe> make_pipe(std::string path);

}  // namespace cleave::io
