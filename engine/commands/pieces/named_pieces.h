// The destination of a PieceJob: it asks the caller for each name, and drops the pieces that are not wanted.
#pragma once

#include <memory>
#include <optional>

#include "cleave/pieces.hpp"
#include "io/sink.h"

namespace cleave::engine {

// Stops the loop where nothing more is wanted.
struct PastOnlyPiece {};

// Numbers pieces as they are created, and ignores the names that they are created under.
std::unique_ptr<io::Destination> open_named_pieces(io::Context& context, const PieceJob& job,
                                                   std::optional<uint64_t> only_piece);

}  // namespace cleave::engine
