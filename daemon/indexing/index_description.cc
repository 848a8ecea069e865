#include "daemon/indexing/index_description.h"

#include <cstring>

#include "engine/base/text.h"

namespace duet {
namespace {

std::string DigestOfIndex(const wire::Index& description, const TableIndex& index) {
  Hasher hasher("duet index 1");
  hasher.Add(description.table()).Add(description.rows()).Add(description.payload_bits());
  hasher.Add(description.is_checked() ? 1 : 0).Add(description.seed()).Add(index.bytes());
  return std::string(AsText(hasher.Finish()));
}

}  // namespace

IndexShape IndexShapeIn(const wire::Index& description) {
  return {
      .rows = description.rows(), .payload_bits = description.payload_bits(), .is_checked = description.is_checked()};
}

Block SeedIn(const wire::Index& description) {
  Block seed{};
  std::memcpy(&seed, description.seed().data(), std::min(sizeof(seed), description.seed().size()));
  return seed;
}

void CheckDescriptions(const google::protobuf::RepeatedPtrField<wire::Index>& descriptions) {
  constexpr std::int64_t kLastMillisecond = 253'402'300'799'999;  // Of the year 9999.
  const auto is_possible = [](const wire::Index& each) {
    return IndexShapeIn(each).is_valid() && each.table().size() == sizeof(Digest) &&
           each.digest().size() == sizeof(Digest) && each.seed().size() == sizeof(Block) && each.create_ms() >= 0 &&
           each.create_ms() <= kLastMillisecond;
  };
  if (descriptions.size() > kMaxIndexesOfOffer || !std::ranges::all_of(descriptions, is_possible))
    throw PeerMisbehaved("the peer described an impossible index, or too many");
}

bool Describes(const wire::Index& description, const IndexedTable& table) {
  return description.table() == AsText(table.name) && IndexShapeIn(description) == table.shape;
}

std::string IdOf(const wire::Index& description) { return ToHex(AsBytes(description.digest()).first(sizeof(Block))); }

wire::Index DescribeIndex(const IndexedTable& table, const TableIndex& index, Timestamp offer_made) {
  wire::Index description;
  description.set_table(std::string(AsText(table.name)));
  description.set_rows(table.shape.rows);
  description.set_payload_bits(table.shape.payload_bits);
  description.set_is_checked(table.shape.is_checked);
  description.set_seed(std::string(AsText(AsBytes(std::span(&index.seed(), 1)))));
  description.set_digest(DigestOfIndex(description, index));
  description.set_create_ms(StoredTime(offer_made));
  return description;
}

bool IsWhole(const wire::Index& description, const TableIndex& index) {
  return DigestOfIndex(description, index) == description.digest();
}

std::string_view StateName(IndexState state) {
  constexpr std::array<std::string_view, kIndexStates.size()> kNames = {"building", "none", "fetching", "stored",
                                                                        "ready"};
  return kNames.at(static_cast<std::size_t>(state));
}

IndexStatus StatusOfIndex(const wire::Index& description, std::string program, IndexState state) {
  const std::uint64_t bytes = IndexShapeIn(description).bytes();
  return {.id = IdOf(description),
          .program = std::move(program),
          .state = state,
          .is_checked = description.is_checked(),
          .rows = description.rows(),
          .bytes = bytes,
          .held_bytes = bytes,
          .created = Timestamp(Milliseconds(description.create_ms()))};
}

}  // namespace duet
