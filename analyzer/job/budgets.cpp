#include "analyzer/job/budgets.hpp"

#include <cmath>
#include <cstdlib>

#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::job {
namespace {

using analysis::Cause;
using analysis::Pairing;

constexpr std::array kOverlapKeys{"copy_compute", "h2d_d2h", "collective_compute", "compute_compute"};
constexpr std::array<std::pair<std::string_view, double>, 4> kTimeUnits{
    {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}}};

// What --init proposes. Only the causes that an edit brings in get a budget: the others follow the machine's speed.
constexpr std::array kBudgetedCauses{Cause::HostSync, Cause::PageableCopy, Cause::Allocation, Cause::DefaultStream};
constexpr double kStallGrowth = 1.5, kStallRoom = 0.05;
constexpr double kOverlapWorthKeeping = 0.3, kOverlapKept = 2.0 / 3;

struct Quantity {
  double number = 0;
  std::string unit;
};

std::optional<Quantity> parse_quantity(std::string_view text) {
  const std::string digits(text.substr(0, text.find_first_not_of("0123456789.")));
  char* end = nullptr;
  const double number = std::strtod(digits.c_str(), &end);
  if (digits.empty() || *end != '\0' || !std::isfinite(number)) return std::nullopt;
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ', digits.size())));
  return Quantity{number, std::string(text)};
}

std::optional<double> as_share(const std::optional<Quantity>& quantity) {
  if (!quantity || (quantity->unit != "%" && !quantity->unit.empty())) return std::nullopt;
  const double share = quantity->unit.empty() ? quantity->number : quantity->number / 100;
  return share <= 1 ? std::optional(share) : std::nullopt;
}

}  // namespace

Budgets propose_budgets(const Job& job) {
  Budgets budgets{.range = job.members.front().result.scope.range,
                  .phase = job.members.front().result.scope.phase,
                  .processes = job.members.size(),
                  .baseline = time_job(job),
                  .blocking_sites = accept_sites(job)};
  for (const Member& member : job.members) {
    for (const analysis::DeviceResult& device : member.result.devices) {
      for (const Pairing pairing : {Pairing::CopyCompute, Pairing::H2dD2h, Pairing::CollectiveCompute}) {
        if (const auto achieved = device.steady.overlap[pairing].achieved) {
          double& least = budgets.min_overlap.try_emplace(pairing, 1).first->second;
          least = std::min(least, *achieved);
        }
      }
      for (const Cause cause : kBudgetedCauses) {
        double& most = budgets.max_stall[cause].value;
        double share = stall_share(member, device, cause);
        // A pageable upload ends about when its call returns, so a microsecond decides which of the two is charged.
        if (cause == Cause::PageableCopy && share > 0) share += stall_share(member, device, Cause::Copying);
        most = std::max(most, std::ceil(100 * (kStallGrowth * share + kStallRoom)) / 100);
      }
    }
  }
  std::erase_if(budgets.min_overlap, [](const auto& budget) { return budget.second < kOverlapWorthKeeping; });
  std::erase_if(budgets.max_stall, [](const auto& budget) { return budget.second.value >= 1; });
  for (auto& [pairing, least] : budgets.min_overlap) least = std::floor(100 * kOverlapKept * least) / 100;
  return budgets;
}

double parse_share(std::string_view text, std::string_view what) {
  if (const auto share = as_share(parse_quantity(text))) return *share;
  throw model::InputError(format("{} is \"{}\", but takes a share from 0% to 100%", what, text));
}

void set_min_overlap(Budgets& budgets, std::string_view pairing, std::string_view share) {
  std::string known;
  for (const Pairing each : analysis::kPairings) {
    known += format("{}{}", known.empty() ? "" : ", ", overlap_key(each));
    if (overlap_key(each) != pairing) continue;
    budgets.min_overlap[each] = parse_share(share, format("the least overlap of {}", pairing));
    return;
  }
  throw model::InputError(format("there is no overlap \"{}\"; there are {}", pairing, known));
}

void set_max_stall(Budgets& budgets, std::string_view cause, std::string_view limit) {
  const auto known_cause = analysis::cause_from_key(cause);
  if (!known_cause) {
    std::string known;
    for (const Cause each : analysis::kAllCauses) known += format("{}{}", known.empty() ? "" : ", ", cause_key(each));
    throw model::InputError(format("there is no cause \"{}\"; there are {}", cause, known));
  }
  const auto quantity = parse_quantity(limit);
  std::optional<StallLimit> parsed;
  if (const auto share = as_share(quantity)) parsed = {*share, true};
  for (const auto& [unit, nanoseconds] : kTimeUnits) {
    if (quantity && quantity->unit == unit) parsed = {quantity->number * nanoseconds, false};
  }
  if (!parsed) {
    throw model::InputError(format(
        "the most stall time for {} is \"{}\", but takes a share such as 5% or a time such as 200us", cause, limit));
  }
  budgets.max_stall[*known_cause] = *parsed;
}

std::string share_setting(double share) {
  std::string digits = format("{:.6f}", 100 * share);
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return digits + "%";
}

std::string limit_setting(const StallLimit& limit) {
  if (limit.is_share) return share_setting(limit.value);
  return std::fmod(limit.value, 1000) == 0 ? format("{:.0f}us", limit.value / 1000) : format("{:.0f}ns", limit.value);
}

std::string_view overlap_key(Pairing pairing) { return kOverlapKeys[static_cast<std::size_t>(pairing)]; }

}  // namespace whywait::job
