#include "job/dry_run.h"

namespace cleave::engine {
namespace {

class DrySink final : public io::Sink {
 public:
  void write(uint64_t, std::span<const io::OutputBytes>) override {}
  void seal(uint64_t) override {}
};

class DryRun final : public io::Destination {
 public:
  std::unique_ptr<io::Sink> create(const std::string&, const io::PartHint&) override {
    return std::make_unique<DrySink>();
  }
  std::vector<io::Receipt> finish() override { return {}; }
  void publish(std::span<const io::Receipt>, std::span<const std::string>) override {}
  void discard() override {}
  std::string_view emit() const override { return "none"; }
};

}  // namespace

std::unique_ptr<io::Destination> open_dry_run() { return std::make_unique<DryRun>(); }

}  // namespace cleave::engine
