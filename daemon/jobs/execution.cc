#include "daemon/jobs/execution.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/scope_exit.h"
#include "engine/planner/job_memory.h"
#include "engine/values/marks.h"

namespace duet {
namespace {

// A peer that cancels or fails a job breaks its lane, and says why on the control connection, which may be slower.
constexpr Milliseconds kWaitForPeersReason(1000);
// A peer that holds a job up for longer may be waiting for this side to give up.
constexpr std::chrono::seconds kProgressOfHonestPeer(5);

Cost CostOf(const Choice& choice, const Submission& submission, bool has_inputs) {
  Cost cost = choice.Price(submission.party);
  if (!has_inputs && !submission.chosen.empty()) cost.memory += BytesOf(*submission.inputs);  // AllInputs makes a copy.
  return cost;
}

// The stored form has a header for each output. A cell of a view has a flag, and may be a text.
std::uint64_t MostResultBytes(const Computation& computation, Party party) {
  constexpr std::uint64_t kBytesOfHeader = 256;
  constexpr std::uint64_t kBytesOfCell = 33;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; const OutputPort& port : computation.signature.outputs) {
    const std::uint64_t rows = computation.graph[computation.outputs[i++]].rows;
    if (Includes(port.audience, party))
      bytes += kBytesOfHeader + rows * (DivideRoundingUp(port.type.width, 8) + (port.part_of_view ? kBytesOfCell : 0));
  }
  return bytes;
}

// Clears the marks that this side has learned, and returns the error of the first output that had one.
std::optional<Error> TakeMarks(const Signature& signature, Values& values) {
  const std::optional<MarkOnOutput> first = FirstMarked(signature, values);
  for (std::size_t i = 0; std::optional<Column> & value : values) {
    if (signature.outputs[i++].mark_of && value && !value->share()) value->bytes()[0] = 0;
  }
  return first ? std::optional(MarkedOutput(signature, *first)) : std::nullopt;
}

Outputs NamedOutputsOf(const Signature& signature, Values values, bool msb_first) {
  values = WithoutMarks(signature, std::move(values));
  if (msb_first) ReverseBits(values);
  Outputs outputs;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::optional<Column>& value = values[i]) outputs.push_back({signature.outputs[i].name, std::move(*value)});
  }
  return outputs;
}

// What the views would take if they had every row that was opened, and short texts. It follows from the plan alone, so
// the peer learns nothing from how long a write of this size delays its other jobs.
std::uint64_t RoomFor(const Views& views, const Computation& computation) {
  constexpr std::uint64_t kBytesOfNames = 256;
  constexpr std::uint64_t kBytesOfText = 32;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; const OutputPort& port : computation.signature.outputs) {
    const std::uint64_t rows = computation.graph[computation.outputs[i++]].rows;
    if (!port.part_of_view || port.part_of_view->kind != ViewPart::Kind::kRows || port.mark_of) continue;
    const auto view =
        std::ranges::find(views, computation.signature.views[port.part_of_view->view].name, &ViewRows::name);
    if (view == views.end()) continue;
    bytes += kBytesOfNames;
    for (const ViewCells& cells : view->columns)
      bytes += kBytesOfNames + rows * (1 + (cells.is_text() ? kBytesOfText : cells.values.stride()));
  }
  return bytes;
}

}  // namespace

Execution::Execution(ExecutionOwner& owner, const JobStore& store, std::shared_ptr<Job> job,
                     std::shared_ptr<const Submission> submission, PlannedJob planned, const Network& network,
                     wire::JobOrder order)
    : owner_(owner),
      store_(store),
      job_(std::move(job)),
      submission_(std::move(submission)),
      inputs_(std::move(planned.inputs)),
      choice_(std::move(planned.choice)),
      cost_(CostOf(choice_, *submission_, inputs_ != nullptr)),
      memory_(MemoryToRun(choice_, cost_)),
      size_(static_cast<double>(TimeOn(network, cost_))),
      result_bytes_(MostResultBytes(*choice_.plan.computation, submission_->party)),
      order_(std::move(order)) {
  store_.CheckRoomFor(result_bytes_);
  order_.set_plan_hash(PlanHash(choice_));
}

bool Execution::Learns(Party party) const {
  return std::ranges::any_of(submission_->signature.outputs,
                             [&](const OutputPort& port) { return Includes(port.audience, party); });
}

void Execution::NoteQueueReason(QueueReason reason) {
  constexpr std::array<const char*, kQueueReasonCount> kTexts = {
      "a free lane", "memory that other work holds here", "memory that other work holds at the peer", "new keys"};
  job_->SetWaitingFor(kTexts.at(static_cast<std::size_t>(reason)));
}

void Execution::Stop(const Error& reason, EndedBy by) {
  const Lock lock(mutex_);
  if (!stop_reason_) stopped_here_ = by == EndedBy::kThisSide && Clock::now() < last_progress_ + kProgressOfHonestPeer;
  if (!stop_reason_) stop_reason_ = reason;
  if (lane_ != nullptr) lane_->InterruptAfterCheck();
  changed_.notify_all();
}

bool Execution::Start() {
  start_time_ = Clock::now();
  return owner_.Start(*this, [weak = weak_from_this()](const std::optional<Error>& failure) {
    const std::shared_ptr<Execution> self = weak.lock();
    if (!self) return;
    if (failure) self->Stop(SystemError("the job could not be recorded: {}", failure->what()));
    const Lock lock(self->mutex_);
    self->recorded_ = true;
    self->changed_.notify_all();
  });
}

void Execution::Occupy(Lane& lane) {
  const Lock lock(mutex_);
  lane_ = &lane;
  if (stop_reason_) lane.InterruptAfterCheck();
}

void Execution::LeaveLane() {
  const Lock lock(mutex_);
  lane_ = nullptr;
}

void Execution::Begin() {
  room_ = store_.SecureRoomFor(result_bytes_);
  Lock lock(mutex_);
  changed_.wait(lock, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return recorded_ || stop_reason_; });
  if (stop_reason_) throw Error(*stop_reason_);
}

void Execution::Run(const JobMeans& means) {
  Lane& lane = means.lane;
  const ScopeExit leave_lane([&] { LeaveLane(); });
  Begin();
  const std::shared_ptr<const Values> inputs = inputs_ ? inputs_ : submission_->AllInputs();
  Values values = choice_.protocol->Run(choice_.plan, *inputs,
                                        {.party = submission_->party,
                                         .task = means.task,
                                         .peer = lane,
                                         .supply = means.supply,
                                         .observer = *this,
                                         .threads = means.threads,
                                         .shard_lanes = means.shard_lanes});
  lane.SendEnd();
  // A party with outputs in hand need not wait a round trip. For one without, success means that the peer has finished.
  const bool learns = Learns(submission_->party);
  if (!learns) lane.ReceiveEnd();
  const JobStats stats = TakeStats(means);
  if (submission_->signature.is_query()) {
    // The time to pick out and sort the rows of a view shows how many it has.
    owner_.FinishOffLane(*this, [self = shared_from_this(), values = std::move(values), stats]() mutable {
      return self->CompleteQuery(std::move(values), stats);
    });
  } else {
    owner_.Finish(*this, Complete(std::move(values), stats));
  }
  finished_ = true;
  if (learns) lane.ReceiveEnd();
  owner_.Leave();
}

JobStats Execution::TakeStats(const JobMeans& means) const {
  Traffic traffic = means.lane.TakeTraffic();
  traffic += means.supply.traffic_elsewhere();
  if (means.shard_lanes != nullptr) traffic += means.shard_lanes->TakeTraffic();
  return {cost_.and_gates, traffic.bytes_sent, traffic.bytes_received, traffic.round_trips(), Seconds()};
}

// The peer can time when the lane is free and when the state is final. So a job with a marked output takes every step
// that a success does, and stores a result of the same size, which nobody can read.
Outcome Execution::Complete(Values values, const JobStats& stats) {
  const Signature& signature = choice_.plan.signature();
  const std::optional<Error> failure = TakeMarks(signature, values);
  const auto result = std::make_shared<JobResult>();
  if (signature.is_query()) {
    result->views =
        submission_->program->ViewsOf(*choice_.plan.computation, values, *submission_->inputs, submission_->party);
  } else {
    result->outputs = NamedOutputsOf(signature, std::move(values), submission_->msb_first);
  }
  return {.error = failure,
          .peer_may_have_output = Learns(Other(submission_->party)),
          .stats = stats,
          .result = result,
          .sealed = store_.Seal(job_->view().record.key, *result, RoomFor(result->views, *choice_.plan.computation)),
          .room = std::move(room_)};
}

Outcome Execution::CompleteQuery(Values values, const JobStats& stats) {
  try {
    return Complete(std::move(values), stats);
  } catch (const std::exception& exception) {
    return {.error = AsError(exception), .peer_may_have_output = Learns(Other(submission_->party)), .stats = stats};
  }
}

void Execution::Fail(const Error& cause) {
  LeaveLane();
  const ScopeExit leave([&] { owner_.Leave(); });
  if (finished_) return;
  room_.reset();
  Outcome outcome{.peer_may_have_output = released_, .stats = {.seconds = Seconds()}};
  {
    Lock lock(mutex_);
    if (cause.code() == Code::kLinkLost || cause.code() == Code::kBrokenOff)
      changed_.wait_for(lock, kWaitForPeersReason,
                        [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return stop_reason_.has_value(); });
    outcome.error = cause.code() == Code::kCheating ? cause : stop_reason_.value_or(cause);
  }
  if (cause.code() == Code::kBrokenOff) {
    outcome.error = Error(
        Code::kBrokenOff,
        "the job broke off when the peer was to open its copies, so covert jobs with it are suspended; the cause: {}",
        outcome.error->what());
  }
  owner_.Finish(*this, std::move(outcome));
}

void Execution::Progress(std::uint64_t work) {
  const Lock lock(mutex_);
  if (stop_reason_) throw Error(*stop_reason_);
  last_progress_ = Clock::now();
  job_->SetProgress(static_cast<double>(work) / static_cast<double>(std::max<std::uint64_t>(cost_.work, 1)));
}

void Execution::Releasing() {
  CheckStop();
  released_ = Learns(Other(submission_->party));
}

bool Execution::StoppedHere() {
  const Lock lock(mutex_);
  return stopped_here_;
}

void Execution::CheckStop() {
  const Lock lock(mutex_);
  if (stop_reason_) throw Error(*stop_reason_);
}

}  // namespace duet
