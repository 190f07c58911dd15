#pragma once

#include "analyzer/analysis/fixes/fix.hpp"

/// What the fixes for host code share.
namespace whywait::analysis {

/// One activity over the steady part, untraced.
double total_chores(const Evidence& evidence, Activity activity);

/// Adds an instance for each chore of the activity.
void edit_chores(Proposal& out, Activity activity, const std::function<void(Edit&, const Chore&)>& verbs);

/// A fix that applies one remedy to each chore of an activity. Nothing is added if there is none.
void propose_remedy(const Evidence& evidence, std::vector<Fix>& fixes, Activity activity, Remedy remedy, Fix fix);

/// "1.20 ms an iteration, 35% of the time", of the time that the GPU waited for the parts.
std::string word_exposure(const Evidence& evidence, std::span<const Part> parts);
/// "at train.py:12", "between a.cu:3 and a.cu:9" or "in" a profiler's range.
std::string word_place(const Part& part);
/// " LEAD resize (images.py:301), with 87%.", for the lead thread's time in the deeds that count; may be empty.
std::string word_slowest(const Evidence& evidence, const std::function<bool(const Deed&)>& counts,
                         std::string_view lead);

}  // namespace whywait::analysis
