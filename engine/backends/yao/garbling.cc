#include "engine/backends/yao/garbling.h"

#include <algorithm>
#include <utility>

namespace duet {
namespace {

// A multiple of every batch's rows, so that a piece ends between two gates.
constexpr std::size_t kTablesPerPiece = 1024;
static_assert(kTablesPerPiece % (1 << kMaxRowBits) == 0);

std::size_t PieceBlocks(const Scheme& scheme) {
  return kTablesPerPiece * scheme.table_bytes() / sizeof(Block) + kTableSlack;
}

SecretVector<Block> ConstantWires(const Garbling::Setting& setting) {
  if (setting.offset == nullptr) return {{}, {}};
  if (setting.scheme.free_xor) return {{}, *setting.offset};
  return {{}, *setting.offset, *setting.offset, *setting.offset};
}

}  // namespace

std::uint64_t BytesOfPiece(const Scheme& scheme) { return PieceBlocks(scheme) * sizeof(Block); }

std::uint64_t GarblingMemory(const Plan& plan, const Scheme& scheme) {
  return MemoryOfWires(plan, kGarbledBatching, scheme.free_xor ? 1 : 2) + 2 * BytesOfPiece(scheme);
}

Garbling::Garbling(const Plan& plan, Setting setting)
    : BlockMachine(plan, ConstantWires(setting), [this] { setting_.report(tables_done_); }),
      setting_(std::move(setting)),
      piece_(PieceBlocks(setting_.scheme)) {
  std::ranges::fill(piece_, Block{});
}

void Garbling::Begin(const WiredCircuit& part, std::uint64_t rows) {
  BlockMachine::Begin(part, rows);
  batch_end_ = tables_done_ + setting_.scheme.Tables(part.circuit->and_gates, part.circuit->xor_gates()) * rows;
}

void Garbling::Xor(std::span<const SlotGate> gates) {
  if (setting_.scheme.free_xor) return BlockMachine::Xor(gates);
  RunWithTables(GateKind::kXor, gates);
}

void Garbling::RunWithTables(GateKind kind, std::span<const SlotGate> gates) {
  const Scheme& scheme = setting_.scheme;
  const bool garbles = setting_.offset != nullptr;
  const MutableBytes bytes = AsMutableBytes(piece_);
  while (!gates.empty()) {
    if (piece_used_ == piece_size_) {
      piece_size_ = std::min<std::uint64_t>(kTablesPerPiece, batch_end_ - tables_done_);
      piece_used_ = 0;
      if (!garbles) setting_.pass_tables(bytes.first(piece_size_ * scheme.table_bytes()));
    }
    GateRun run = RunOf(gates);
    run.count = std::min(run.count, (piece_size_ - piece_used_) >> run.row_bits);
    const TableRun tables{
        setting_.hash_key, tables_done_, &piece_[scheme.table_blocks * piece_used_],
        bytes.data() + scheme.table_blocks * sizeof(Block) * piece_size_ + (scheme.has_colour_byte ? piece_used_ : 0)};
    garbles ? scheme.garble(kind, run, tables, *setting_.offset) : scheme.evaluate(kind, run, tables);
    piece_used_ += run.count << run.row_bits;
    tables_done_ += run.count << run.row_bits;
    if (garbles && piece_used_ == piece_size_) setting_.pass_tables(bytes.first(piece_size_ * scheme.table_bytes()));
    gates = gates.subspan(run.count);
    CountWork(run.count);
  }
}

}  // namespace duet
