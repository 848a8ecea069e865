#include "daemon/jobs/admission.h"

#include "engine/base/text.h"

namespace duet {

std::optional<Error> Admission::RefusalOf(const std::string& client, const std::string& program,
                                          std::optional<Security> security) const {
  if (!policy_.submitters.contains(client)) return Refused("client {} may no longer submit to {}", client, peer_);
  if (!policy_.Approves(program)) return Refused("the program {} is not among peers.{}.programs", program, peer_);
  if (!security || *security >= policy_.min_security) return std::nullopt;
  return Refused("peers.{0}.min_security is {1}, and the job asks only for {2}; both sides must give --security {1}",
                 peer_, SecurityName(policy_.min_security), SecurityName(*security));
}

// A client on TCP gets half of the room, so that one which floods leaves some for the others.
void Admission::Reserve(const Submission& submission) {
  if (closed_) throw Error(*closed_);
  if (const auto refusal = RefusalOf(submission.client, submission.program->digest(), submission.method.security))
    throw Error(*refusal);
  const std::uint64_t bytes = BytesOf(*submission.inputs);
  const auto check = [&](const Load& load, std::uint64_t parts, std::string_view whose,
                         std::string_view share) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) {
    if (load.jobs >= DivideRoundingUp(policy_.waiting_jobs, parts))
      throw LimitPassed("{} jobs{} are already waiting for {} ({}limits.waiting_jobs)", load.jobs, whose, peer_, share);
    if (load.input_bytes + bytes > policy_.waiting_inputs / parts) {
      throw LimitPassed("the inputs of the jobs{} that wait for {} would pass {} ({}limits.waiting_inputs)", whose,
                        peer_, FormatSize(policy_.waiting_inputs / parts), share);
    }
  };
  check(load_, 1, "", "");
  if (submission.client != kLocalClient) check(client_loads_[submission.client], 2, " of this client's", "half of ");
  for (Load* load : {&load_, &client_loads_[submission.client]}) {
    ++load->jobs;
    load->input_bytes += bytes;
  }
}

void Admission::Release(const Submission& submission) {
  for (Load* load : {&load_, &client_loads_.at(submission.client)}) {
    --load->jobs;
    load->input_bytes -= BytesOf(*submission.inputs);
  }
}

}  // namespace duet
