// What names an index between two daemons, and what is shown of it.
#pragma once

#include <string>

#include "daemon/link/handshake.h"
#include "daemon/store/store.h"
#include "engine/indexes/indexable_lookups.h"

namespace duet {

// An index is sent, stored and hashed in pieces of this size.
inline constexpr std::uint64_t kIndexPieceBytes = 48 * kKiB;
// Of one offer, at one level of security.
inline constexpr int kMaxIndexesOfOffer = 4;

IndexShape IndexShapeIn(const wire::Index& description);
Block SeedIn(const wire::Index& description);
// Throws PeerMisbehaved unless each could be that of an index.
void CheckDescriptions(const google::protobuf::RepeatedPtrField<wire::Index>& descriptions);
bool Describes(const wire::Index& description, const IndexedTable& table);
// 32 hex digits.
std::string IdOf(const wire::Index& description);

inline std::uint64_t PiecesOf(const IndexShape& shape) { return DivideRoundingUp(shape.bytes(), kIndexPieceBytes); }
auto PieceOf(auto& index, std::uint64_t piece) {
  const auto rest = index.bytes().subspan(piece * kIndexPieceBytes);
  return rest.first(std::min<std::size_t>(rest.size(), kIndexPieceBytes));
}

wire::Index DescribeIndex(const IndexedTable& table, const TableIndex& index, Timestamp offer_made);
// Whether the bytes are those that the description names.
bool IsWhole(const wire::Index& description, const TableIndex& index);

enum class IndexState : std::uint8_t { kBuilding, kNone, kFetching, kStored, kReady };
inline constexpr std::array kIndexStates = {IndexState::kBuilding, IndexState::kNone, IndexState::kFetching,
                                            IndexState::kStored, IndexState::kReady};
std::string_view StateName(IndexState state);

// Its fields are those of Index in the API.
struct IndexStatus {
  std::string id;
  std::string program;
  IndexState state;
  bool is_checked = false;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint64_t held_bytes = 0;
  std::optional<Timestamp> created;
  std::string problem;
};

// With all its bytes held.
IndexStatus StatusOfIndex(const wire::Index& description, std::string program, IndexState state);

}  // namespace duet
