// What every step of one running job shares.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "cleave/job.hpp"
#include "cleave/report.hpp"
#include "io/context.h"
#include "io/source.h"
#include "simd/scan.h"
#include "tally.h"

namespace cleave::engine {

// Not for users: tests shrink blocks to put their edges everywhere, and inject faults.
struct Harness {
  size_t block_bytes = 512 * io::KiB;
  io::Faults* faults = nullptr;
};

class Run {
 public:
  Run(Job job, const Harness& harness);

  const Job& job() const { return job_; }
  const Harness& harness() const { return harness_; }
  io::Context& io() { return io_; }
  unsigned threads() const { return io_.settings().threads; }
  simd::ScanFunction scan() const { return kernel_.scan; }
  Tally& tally() { return tally_; }

  // Adds how the job ran, and what it left out.
  void describe(Report& report) const;

  // Where it is set, the stored bytes of tables pass through the source that it returns.
  std::function<std::unique_ptr<io::Source>(std::span<const io::Entry>, std::unique_ptr<io::Source>)>
      wrap_sources;

 private:
  Job job_;
  Harness harness_;
  simd::Kernel kernel_;
  io::Context io_;
  Tally tally_;
};

}  // namespace cleave::engine
