// After one input has failed a job: finds all that cannot be part of the table.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "loop/loop.h"

namespace cleave::engine {

// Conforms a table to earlier parts and returns its row limits. Throws if it does not fit. Stages nothing.
using TableValidator = std::function<RecordLimits(Table& table)>;

// Whether a job that reads without this input might succeed.
bool blames_an_input(const Error& error, const Inputs& inputs);

// One error for each bad input, in their order. The table has the columns that most inputs have, among those
// that `validate` accepts.
std::vector<Error> find_bad_inputs(Run& run, const Inputs& inputs, const TableValidator& validate);

// The first of the errors, which brings the others along.
Error as_one_error(std::vector<Error> errors);

// Runs `work` on the table. If that fails for one bad input among several, the error names them all.
Report with_table(Run& run, Inputs inputs, const std::function<Report(Table&)>& work,
                  const TableValidator& validate = {});

}  // namespace cleave::engine
