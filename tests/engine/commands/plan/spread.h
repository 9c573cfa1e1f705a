// Runs a split alone, or as a plan's steps.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "cleave/cleave.hpp"
#include "commands/commands.h"
#include "support/scratch.h"

namespace cleave::test {

using Words = std::vector<std::string>;

class Spread : public Scratch {
 public:
  // A flag reads "name=value", or "name".
  Job split_job(const std::string& output, const Words& flags) const {
    Job job{.inputs = inputs, .output = path(output), .sync = false};
    job.tuning.threads = 2;
    for (const std::string& flag : flags) {
      const size_t equals = flag.find('=');
      set_option(job, flag.substr(0, equals), equals == std::string::npos ? "" : flag.substr(equals + 1));
    }
    return job;
  }

  void add_input(const std::string& name, std::string_view bytes) { inputs.push_back(put(name, bytes)); }

  Report alone(const Words& flags) const { return engine::run_job(split_job("alone", flags), harness); }

  std::vector<Round> plan(const Words& flags, uint64_t tasks) const {
    Job job = split_job("out", flags);
    job.plan = path("plan");
    job.tasks = tasks;
    return engine::run_job(job, harness).rounds;
  }

  Report task(uint64_t number) const { return step(Command::task, {path("plan"), std::to_string(number)}); }
  Report commit() const { return step(Command::commit, {path("plan")}); }

  void run_tasks(const std::vector<Round>& rounds) const {
    for (uint64_t number = 0; number < rounds.back().first_task + rounds.back().tasks; ++number) task(number);
  }

  Report together(const Words& flags, uint64_t tasks) const {
    run_tasks(plan(flags, tasks));
    return commit();
  }

  Words inputs;
  engine::Harness harness{.block_bytes = 256};

 private:
  Report step(Command command, const Words& arguments) const {
    Job job{.command = command, .inputs = arguments};
    job.tuning.threads = 2;
    return engine::run_job(job, harness);
  }
};

template <class Action>
Error error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return {Code::internal, "", "it did not fail"};
}

}  // namespace cleave::test
