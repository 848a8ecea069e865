#include "daemon/store/job_record.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "engine/base/text.h"

namespace duet {
namespace {

constexpr auto kStateNames =
    std::to_array<std::string_view>({"WAITING", "QUEUED", "RUNNING", "SUCCEEDED", "FAILED", "CANCELLED"});

// A result is this byte, and then each output's header, name and rows.
constexpr std::uint8_t kResultFormat = 3;
// It has no texts or timestamps, and its headers end before `mark`.
constexpr std::uint8_t kOldestResultFormat = 2;
// A result with views is this byte, and then what EncodeViews gives.
constexpr std::uint8_t kViewsResultFormat = 4;

struct OutputHeader {
  std::uint64_t name_size = 0;
  std::uint64_t width = 0;
  std::uint64_t is_array = 0;
  std::uint64_t rows = 0;
  std::uint64_t kind = 0;
  std::uint64_t notation = 0;
  std::uint64_t places = 0;
  std::uint64_t share = 0;  // One more than its half, if it is one.
  decltype(ShareLabel::tag) tag{};
  std::uint64_t mark = 0;  // One more than its share of a mark, if it has one.
};

Bytes TakeBytes(Bytes& bytes, std::uint64_t size) {
  if (size > bytes.size()) throw SystemError("a stored result is cut short");
  return std::exchange(bytes, bytes.subspan(size)).first(size);
}

}  // namespace

std::string_view StateName(JobState state) { return kStateNames.at(static_cast<std::size_t>(state)); }

std::optional<JobState> ParseState(std::string_view name) {
  const auto* found = std::ranges::find(kStateNames, name);
  if (found == kStateNames.end()) return std::nullopt;
  return static_cast<JobState>(found - kStateNames.begin());
}

SecretBytes EncodeOutputs(const Outputs& outputs) {
  std::size_t size = 1;
  for (const auto& [name, value] : outputs) size += sizeof(OutputHeader) + name.size() + value.bytes().size();
  SecretBytes bytes(1, kResultFormat);
  bytes.reserve(size);
  for (const auto& [name, value] : outputs) {
    OutputHeader header{name.size(),
                        value.width(),
                        value.is_array() ? 1U : 0U,
                        value.rows(),
                        static_cast<std::uint64_t>(value.type().kind),
                        static_cast<std::uint64_t>(value.format().notation),
                        value.format().places};
    if (const std::optional<ShareLabel>& share = value.share()) {
      header.share = share->half + 1;
      header.tag = share->tag;
      header.mark = share->mark ? *share->mark + 1 : 0;
    }
    for (const Bytes part : {AsBytes(std::span(&header, 1)), AsBytes(name), value.bytes()}) {
      bytes.insert(bytes.end(), part.begin(), part.end());
    }
  }
  return bytes;
}

Outputs DecodeOutputs(Bytes bytes) {
  const std::uint8_t format = TakeBytes(bytes, 1).front();
  if (format > kResultFormat) throw SystemError("a stored result has format {}, from a newer release", format);
  if (format < kOldestResultFormat) throw SystemError("a stored result has format {}, which no release wrote", format);
  const std::size_t header_size = format == kOldestResultFormat ? offsetof(OutputHeader, mark) : sizeof(OutputHeader);
  Outputs outputs;
  while (!bytes.empty()) {
    OutputHeader header;
    std::ranges::copy(TakeBytes(bytes, header_size), AsMutableBytes(std::span(&header, 1)).begin());
    const std::string name(AsText(TakeBytes(bytes, header.name_size)));
    const auto width = static_cast<std::uint32_t>(header.width);
    const Bytes rows = TakeBytes(bytes, header.rows * StrideOf(width));
    const Format written{static_cast<Format::Notation>(header.notation), static_cast<std::uint32_t>(header.places)};
    outputs.push_back(
        {name, Column({static_cast<TypeKind>(header.kind), width}, written, header.is_array != 0, header.rows)});
    std::ranges::copy(rows, outputs.back().value.bytes().begin());
    if (header.share == 0) continue;
    ShareLabel label{header.tag, static_cast<std::uint8_t>(header.share - 1)};
    if (header.mark > 0) label.mark = static_cast<std::uint8_t>(header.mark - 1);
    outputs.back().value.set_share(label);
  }
  return outputs;
}

SecretBytes EncodeResult(const JobResult& result, std::uint64_t least_bytes) {
  if (result.views.empty()) return EncodeOutputs(result.outputs);
  const SecretBytes views = EncodeViews(result.views);
  if (views.size() >= kMaxValueBytes)
    throw LimitPassed("the views take more than the limit of {}", FormatSize(kMaxValueBytes));
  std::uint64_t size = std::max<std::uint64_t>(least_bytes, 1);
  while (size <= views.size()) size *= 2;
  SecretBytes bytes(std::min(size, kMaxValueBytes));
  bytes.front() = kViewsResultFormat;
  std::ranges::copy(views, bytes.begin() + 1);
  return bytes;
}

JobResult DecodeResult(Bytes bytes) {
  if (!bytes.empty() && bytes.front() == kViewsResultFormat) return {.views = DecodeViews(bytes.subspan(1))};
  return {.outputs = DecodeOutputs(bytes)};
}

}  // namespace duet
