// Where to go on in a file whose start has been published.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "commands/compact/stored.h"
#include "run.h"

namespace cleave::engine {

struct NoNewRows {};

// The decoded offset of the first new row; or why the old rows cannot be told from the new.
std::variant<uint64_t, NoNewRows, Error> find_new_rows(Run& run, const io::Entry& file,
                                                       const Leftover& leftover);

// Whether the text in the first `stored_bytes` is more than a header can be.
bool has_several_lines(Run& run, const io::Entry& file, uint64_t stored_bytes);

}  // namespace cleave::engine
