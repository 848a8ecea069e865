#include "daemon/jobs/job_planner.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/indexes/index_choice.h"

namespace duet {
namespace {

std::size_t PlaceOfIndex(std::span<const wire::Index> indexes, const IndexedTable& table) {
  return std::ranges::find_if(indexes, [&](const wire::Index& index) { return Describes(index, table); }) -
         indexes.begin();
}

// Nothing if the job does not unroll so.
std::optional<IndexedComputation> ThroughIndexes(const Submission& ours, const Agreed& agreed) {
  Shape shape = agreed.shape;
  shape.indexer = agreed.indexer;
  try {
    return WithIndexes(
        ours.program->Unroll(ours.signature, shape, *ours.PublicInputs()),
        [&](const IndexedTable& table) { return PlaceOfIndex(agreed.indexes, table) < agreed.indexes.size(); });
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<PlannedJob> JobPlanner::Plan(const std::shared_ptr<const Submission>& submission, const Agreed& agreed,
                                           const FetchedIndexes::Done& again) {
  const Submission& ours = *submission;
  std::optional<Choice> plain;
  const auto without = [&]() -> const Choice& {
    if (!plain) plain = PlanJob(ours, agreed, circuits_);
    return *plain;
  };
  if (agreed.unkept_index_bytes > 0 && agreed.indexer != ours.party) {
    no_room_log_.Write(
        Severity::kWarning,
        fmt::format("job {} passes over the offer's whole table, since its indexes take {}, which is more "
                    "than limits.indexes",
                    ours.id, FormatSize(agreed.unkept_index_bytes)),
        {peer_, ours.id});
  }
  const std::optional<IndexedComputation> job = agreed.indexes.empty() ? std::nullopt : ThroughIndexes(ours, agreed);
  std::optional<Choice> choice =
      job ? ChooseWithIndexes(*job, agreed.method, agreed.network, circuits_, without) : std::nullopt;
  if (!choice) {
    without();
    return PlannedJob{.choice = *std::move(plain)};
  }
  CheckPeersBits(ours, job->computation);
  std::vector<wire::Index> used;
  for (const IndexUse& use : job->uses)
    used.push_back(agreed.indexes.at(PlaceOfIndex(agreed.indexes, use.lookup.table)));
  std::optional<Values> inputs =
      ours.party == job->owner ? InputsAtOwner(submission, *job, used, again) : InputsAtCaller(ours, *job, used, again);
  if (!inputs) return std::nullopt;
  auto shared = std::make_shared<const Values>(*std::move(inputs));
  return PlannedJob{.choice = *std::move(choice), .inputs = std::move(shared)};
}

std::optional<Values> JobPlanner::InputsAtOwner(const std::shared_ptr<const Submission>& submission,
                                                const IndexedComputation& job, std::span<const wire::Index> used,
                                                const FetchedIndexes::Done& again) {
  const Submission& ours = *submission;
  if (!served_.PeerHolds(used, submission, [again] { again(std::nullopt); })) return std::nullopt;
  return InputsOfOwner(job, ours.FindInput(), [&](const IndexedTable& table) -> std::span<const Block> {
    return (*std::ranges::find_if(ours.indexes, [&](const auto& own) { return Describes(own->description, table); }))
        ->built.keys;
  });
}

std::optional<Values> JobPlanner::InputsAtCaller(const Submission& ours, const IndexedComputation& job,
                                                 std::span<const wire::Index> used, const FetchedIndexes::Done& again) {
  std::vector<std::shared_ptr<const TableIndex>> held;
  for (const wire::Index& index : used) {
    if (held.emplace_back(fetched_.Use(index))) continue;
    fetched_.Fetch(ours.program->digest(), index, again);
    return std::nullopt;
  }
  return InputsOfCaller(job, ours.FindInput(), [&](const IndexedTable& table) -> const TableIndex& {
    return *held.at(PlaceOfIndex(used, table));
  });
}

}  // namespace duet
