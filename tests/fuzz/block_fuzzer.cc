// An input is a series of 32-bit numbers. They choose a kind, a block's size and a run to read, and then each three are
// a way to damage the file, a place and an amount. The same bytes are also unpacked as the kind's units.
#include <cstring>
#include <fstream>

#include "daemon/pools/block_file.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

enum class Damage : std::uint8_t { kFlip, kZero, kCut, kErase, kInsert, kCopy, kCopyPart, kGraftPart, kDelete, kCount };

// Of blocks, in halves of a sealed part. One unit is added to each. The last takes more than one read.
constexpr std::array kHalfParts = {0, 2, 5, 9};

class NumberReader {
 public:
  explicit NumberReader(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  std::uint64_t Below(std::uint64_t bound) {
    std::uint32_t number = 0;
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&number), sizeof number));
    return number % bound;
  }

 private:
  std::string_view rest_;
};

std::uint64_t PartUnits(const KindInfo& kind) {
  std::uint64_t units = 1;
  while (BlockFile::SizeOf(kind.kind, 2 * units) == BlockFile::SizeOf(kind.kind, units) + units * kind.unit_bytes)
    units *= 2;
  return units;
}

struct WrittenBlock {
  std::string plain;
  std::string file;
};

// `other` is a sound block of the same size, under another name.
void Harm(std::optional<std::string>& file, const KindInfo& kind, const std::string& other, NumberReader& numbers) {
  const auto damage = static_cast<Damage>(numbers.Below(static_cast<std::uint64_t>(Damage::kCount)));
  const std::size_t at = numbers.Below(file->size() + 1);
  const std::size_t amount = numbers.Below(file->size() + 1);
  const std::size_t header = BlockFile::SizeOf(kind.kind, 0);
  const std::size_t part = BlockFile::SizeOf(kind.kind, PartUnits(kind)) - header;
  const auto part_of = [&](const std::string& bytes, std::size_t place) {
    return std::min(bytes.size(), header + place / part * part);
  };
  const auto overwrite = [&](std::size_t place, const std::string& bytes) {
    file->replace(place, bytes.size(), bytes);
  };
  switch (damage) {
    case Damage::kFlip:
      return overwrite(at, {static_cast<char>((*file)[at] ^ (1 << amount % 8))});
    case Damage::kZero:
      return overwrite(at, std::string(amount, '\0'));
    case Damage::kCut:
      return file->resize(at);
    case Damage::kErase:
      file->erase(at, amount);
      return;
    case Damage::kInsert:
      file->insert(at, amount % part, '\0');
      return;
    case Damage::kCopy:
      return overwrite(at, file->substr(amount, Vault::kOverhead));
    case Damage::kCopyPart:
      return overwrite(part_of(*file, at), file->substr(part_of(*file, amount), part));
    case Damage::kGraftPart:
      return overwrite(part_of(*file, at), other.substr(part_of(other, at), part));
    default:
      file.reset();
  }
}

// Every unit of a sender's VOLEs starts with the one delta of its block.
void RepeatDelta(const KindInfo& kind, MutableBytes units) {
  for (std::size_t at = kind.unit_bytes; !kind.voles.field && kind.voles.sent > 0 && at < units.size();
       at += kind.unit_bytes)
    std::copy_n(units.begin(), sizeof(Block), &units[at]);
}

// The buffers are of exactly the units' size, so that a sanitizer sees any access past them.
void UnpackAnything(const KindInfo& kind, std::string_view bytes, std::uint64_t items) {
  std::vector<std::uint8_t> units(kind.Units(items) * kind.unit_bytes);
  for (std::size_t at = 0; at < units.size() && !bytes.empty(); at += bytes.size())
    std::memcpy(&units[at], bytes.data(), std::min(bytes.size(), units.size() - at));
  RepeatDelta(kind, units);
  kind.unpack(units, items);
  std::vector<std::uint8_t> again(units.size());
  kind.pack(kind.unpack(units, kind.Units(items) * kind.unit_items), again);
  Require(again == units, "packing undoes unpacking");
}

class BlockFuzzer final : public Fuzzer {
 public:
  BlockFuzzer() {
    Vault::CreateKeyFile(folder_.path() / "key");
    vault_.emplace(folder_.path() / "key");
    Dice dice(1);
    for (std::uint32_t kind = 0; kind < kKindCount; ++kind) {
      for (const std::uint32_t damages : {0, 1, 2}) {
        std::vector<std::uint32_t> numbers = {kind};
        while (numbers.size() < 4 + 3 * damages) numbers.push_back(dice());
        seeds_.emplace_back(AsText(AsBytes(numbers)));
      }
    }
  }

  const std::vector<std::string>& seeds() const override { return seeds_; }

  void Mutate(std::string& input, Dice& dice) const override {
    const std::array number = {static_cast<std::uint32_t>(Roll(dice, 2) == 0 ? dice() : EdgyNumber(dice))};
    input.replace(sizeof number * Roll(dice, input.size() / sizeof number + 1), sizeof number, AsText(AsBytes(number)));
  }

  bool Run(const std::string& input) override {
    NumberReader numbers(input);
    const KindInfo& kind = Kinds()[numbers.Below(kKindCount)];
    const std::uint64_t units = kHalfParts.at(numbers.Below(kHalfParts.size())) * PartUnits(kind) / 2 + 1;
    UnitRun run{numbers.Below(units)};
    run.units = 1 + numbers.Below(units - run.first);
    UnpackAnything(kind, input, 1 + (run.first + run.units) % (3 * kind.unit_items + 2));

    const WrittenBlock& block = Written("ours", kind, units);
    std::optional<std::string> bytes = block.file;
    for (int damages = 0; damages < 8 && bytes && !numbers.done(); ++damages)
      Harm(bytes, kind, Written("another", kind, units).file, numbers);
    std::filesystem::remove(path_);
    if (bytes) std::ofstream(path_) << *bytes;

    const BlockFile file(*vault_, path_, "ours", kind.kind, units);
    std::vector<std::uint8_t> read(run.units * kind.unit_bytes);
    const bool verifies = Passes({Code::kSystem}, [&] { file.Verify(run); });
    const bool reads = Passes({Code::kSystem}, [&] { file.Read(run, read); });
    ++tally()[bytes == block.file ? "sound" : reads ? "read beside damage" : "refused"];
    Require(!reads || AsText(read) == std::string_view(block.plain).substr(run.first * kind.unit_bytes, read.size()),
            "what is read is what was written");
    Require(reads || !verifies, "a run that verifies can be read");
    Require(verifies || bytes != block.file, "a sound file verifies");
    if (run.units == units)
      Require(verifies == (bytes && bytes->starts_with(block.file)), "verifying a whole block finds all damage");
    return true;
  }

 private:
  const WrittenBlock& Written(const std::string& name, const KindInfo& kind, std::uint64_t units) {
    WrittenBlock& block = written_[fmt::format("{} {} {}", name, kind.name, units)];
    if (!block.file.empty()) return block;
    std::filesystem::remove(path_);
    BlockFile(*vault_, path_, name, kind.kind, units).Write([&](std::size_t count) {
      const std::size_t size = kind.Units(count) * kind.unit_bytes;
      std::vector<Block> random = SeededBlocks(DivideRoundingUp(size, sizeof(Block)), ++steps_written_);
      RepeatDelta(kind, AsMutableBytes(random).first(size));
      block.plain += AsText(AsBytes(random).first(size));
      return kind.unpack(AsBytes(random).first(size), count);
    });
    block.file = ReadFile(path_, kMiB);
    Require(block.file.size() == BlockFile::SizeOf(kind.kind, units), "a file has the size that was foretold");
    return block;
  }

  TemporaryFolder folder_;
  Path path_ = folder_.path() / "block";
  std::optional<Vault> vault_;
  std::map<std::string, WrittenBlock> written_;
  std::uint64_t steps_written_ = 0;
  std::vector<std::string> seeds_;
};

}  // namespace

std::unique_ptr<Fuzzer> MakeBlockFuzzer() { return std::make_unique<BlockFuzzer>(); }

}  // namespace duet
