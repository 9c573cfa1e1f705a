// The place step gives each chunk its part and offset, and the write step stores it there.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/sink.h"
#include "loop/parts/cutter.h"

namespace cleave::engine {

struct WrittenPart {
  std::string name;  // below the destination
  Amount amount;
  uint64_t stored_bytes = 0;
  uint64_t last_record_bytes = 0;
  uint64_t checksum = 0;  // XXH3-64 of the stored bytes, if it was asked for
};

// What all the parts of a table have in common.
struct PartForm {
  io::Encoder* encoder = nullptr;
  std::string prefix;  // the BOM and the header
  io::Encoded encoded_prefix;
  std::string opening;  // all that is stored before the first row
  uint64_t closing_bytes = 0;
  uint64_t most_bytes = UINT64_MAX;  // as stored
  bool checksums = false;
  bool many_open = false;
  bool at_once = false;  // as in io::PartHint
};

class SharedSink;

struct Write {
  std::shared_ptr<SharedSink> sink;
  uint64_t offset = 0;
  std::string_view opening;
  io::OutputBytes body;
  io::Buffer encoded;  // what `body` lies in, if not in the block
  std::vector<Records> more_records;
  std::string closing;
};

// Whichever write to a part ends last seals it.
void write(Write& placed);

class Placer {
 public:
  // Gives the name of a lane's nth part.
  using Namer = std::function<std::string(std::string_view folder, uint64_t index)>;
  // The error for a record that fits no part, even compressed.
  using Refusal = std::function<Error(const Records& record)>;

  Placer(io::Destination& destination, const PartForm& form, Namer namer);
  ~Placer();

  void place(Chunk& chunk, std::vector<Write>& writes, const Refusal& refusal);

  // Opens a part that has only the header.
  void place_empty_part(std::vector<Write>& writes);

  std::vector<WrittenPart>& parts() { return parts_; }

 private:
  struct Lane;

  Lane& lane_of(const Chunk& chunk);
  uint64_t room_in(const Lane& lane) const;
  void fit_in_pieces(Lane& lane, Chunk& chunk, std::vector<Write>& writes, const Refusal& refusal);
  void begin_part(Lane& lane, const Chunk& chunk);
  void add(Lane& lane, Chunk& chunk, const Records& records, std::vector<Write>& writes);
  void end_part(Lane& lane, std::vector<Write>& writes);

  io::Destination& destination_;
  const PartForm& form_;
  Namer namer_;
  std::vector<Lane> lanes_;
  std::vector<WrittenPart> parts_;
};

}  // namespace cleave::engine
