#pragma once

#include "analyzer/job/job.hpp"

/// Wording about whole jobs that every format for people shares. Nothing here is escaped.
namespace whywait::report {

/// The program, and how many ranks and hosts it had.
std::string job_title(const job::Job& job);
/// What is wrong with the job as a whole: missing ranks, unreadable traces, a mixture of runs.
std::vector<std::string> job_warnings(const job::Job& job);
/// The members' own errors, warnings or limits, each said once with those that it concerns.
std::vector<std::string> member_errors(const job::Job& job);
std::vector<std::string> member_warnings(const job::Job& job);
std::vector<std::string> member_limits(const job::Job& job);
/// What weakens the conclusions about the job as a whole.
std::vector<std::string> job_limits(const job::Job& job);
/// "MPI_Sendrecv (halo.cu:61)".
std::string collective_title(const job::Collective& collective);
/// "+4.2%", "-37%".
std::string signed_percent_text(double share);
/// A share that may not be known.
std::string percent_or_dash(std::optional<double> share);

}  // namespace whywait::report
