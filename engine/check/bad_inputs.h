// After one input has failed a job: finds all that cannot be part of the table.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "loop/loop.h"

namespace cleave::engine {

// Fits a table to the output, if there is one, and says what its rows must keep to. Called for several
// tables.
using Admission = std::function<RecordLimits(Table& table)>;

// Whether a job that reads without this input might succeed.
bool blames_an_input(const Error& error, const Inputs& inputs);

// One error for each bad input, in their order. The table has the columns that most inputs have, among those
// that `admit` accepts.
std::vector<Error> find_bad_inputs(Run& run, const Inputs& inputs, const Admission& admit);

// The first of the errors, which brings the others along.
Error as_one_error(std::vector<Error> errors);

// Runs `work` on the table. If that fails for one bad input among several, the error names them all.
Report with_table(Run& run, Inputs inputs, const std::function<Report(Table&)>& work,
                  const Admission& admit = {});

}  // namespace cleave::engine
