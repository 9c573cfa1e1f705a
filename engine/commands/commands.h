// One function for each command.
#pragma once

#include "cleave/pieces.hpp"
#include "cleave/report.hpp"
#include "run.h"

namespace cleave::engine {

// cleave::run and cleave::write_pieces, with the knobs that tests turn.
Report run_job(const Job& job, const Harness& harness);
void run_piece_job(const PieceJob& job, const Harness& harness);

Report split(Run& run);
Report merge(Run& run);
Report compact(Run& run);
Report watch(Run& run);
Report count(Run& run);
Report gen(Run& run);
Report inspect(Run& run);
Report verify_against(Run& run);
Report verify_manifest(Run& run);

Report make_plan(Run& run);  // split --plan
Report task(Run& run);
Report commit(Run& run);

}  // namespace cleave::engine
